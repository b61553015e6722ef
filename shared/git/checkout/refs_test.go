package checkout

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

func TestEscapedRefComponentsAreValidAndDistinct(t *testing.T) {
	seen := map[string]string{}
	for _, id := range []string{"a/b", "a.b", "a:b", "a%2Fb", "a b", "..", ".a", "a.", "a.lock", "@", "a@{1}", "é", "a\\b", strings.Repeat("/", 128), strings.Repeat("/", 127) + ":"} {
		component := EscapeRefComponent(id)
		if other, taken := seen[component]; taken || len(component) > 200 || exec.Command("git", "check-ref-format", "refs/muster/m/"+component).Run() != nil {
			t.Errorf("%q is escaped as %q, which is invalid or also the encoding of %q", id, component, other)
		}
		seen[component] = id
	}
}

func TestUpdateRefsIsAtomic(t *testing.T) {
	c, base := newCheckout(t)
	side := commitOnSideBranch(t, c, "touch side")
	gittest.RequireNoError(t, c.UpdateRefs(t.Context(), "test", []RefUpdate{{Name: "refs/muster/a", New: base}}))
	err := c.UpdateRefs(t.Context(), "test", []RefUpdate{{Name: "refs/muster/b", New: base}, {Name: "refs/muster/a", Old: side, New: side}})
	gittest.AssertErrorContains(t, err, "refs/muster/a")
	refs, err := c.ReadRefs(t.Context(), "refs/muster")
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, refs, map[string]string{"refs/muster/a": base})

	gittest.RequireNoError(t, c.DeleteRefs(t.Context(), refs))
	gittest.AssertEqual(t, gittest.RunShell(t, c.Root, "git for-each-ref refs/muster"), "")
}
