package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

const addOrigin = "git remote add origin https://example.com/me/old.git"

// Each case runs prepare, then starts missions, and then runs change. That leaves the checkout at dir.
var identityCases = []struct{ name, prepare, change, dir string }{
	{"origin added", "", addOrigin, "repo"},
	{"origin changed", addOrigin, "git remote set-url origin https://example.com/me/new.git", "repo"},
	{"origin removed", addOrigin, "git remote remove origin", "repo"},
	{"moved", "", "mv ../repo ../moved", "moved"},
	{"moved and origin changed", addOrigin, "git remote set-url origin https://example.com/me/new.git; mv ../repo ../moved", "moved"},
}

func TestMissionsAndLessonsFollowTheCheckout(t *testing.T) {
	t.Parallel()
	for _, c := range identityCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t, "a", "a\n")
			h.runScript(c.prepare)
			file := h.writeMission("{task_id: A, run: touch b}")
			h.runMuster(0, "lessons", "add", "Tests need TZ=UTC")
			// The mission has not run, so the checkout has no ref of it.
			id := strings.TrimSpace(h.runMuster(0, "submit", "--key", "nightly", "-f", file))
			h.runScript(c.change)
			h.repo = filepath.Join(h.dir, c.dir)

			requireNoError(t, checkContains(h.runMuster(0, "list"), id))
			requireNoError(t, checkContains(h.runMuster(0, "lessons", "list"), "TZ=UTC"))
			requireNoError(t, checkContains(h.runMuster(0, "run", "--key", "nightly", "-f", file), id))
			requireNoError(t, checkContains(h.runMuster(0, "stats"), "1 mission "))
			h.runMuster(0, "merge")
			h.runScript("test -e b")
		})
	}
}

func TestLessonsFollowAnOriginThatChangesBack(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "a\n")
	h.runScript(addOrigin + `
		muster lessons add "First lesson"
		git remote set-url origin https://example.com/me/new.git
		muster lessons add "Second lesson"
		git remote set-url origin https://example.com/me/old.git
		test $(muster lessons list | grep -c ' lesson$') = 2`)
}

func TestOtherRepositoriesDoNotInheritMissions(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "a\n")
	h.runScript(addOrigin + `
		muster lessons add "Tests need TZ=UTC"; muster submit -f ` + h.writeMission("{task_id: A, run: touch b}") + `
		expect_empty() { test -z "$(muster list)$(muster lessons list)"; }
		git clone -q . ../fork; (cd ../fork; git remote set-url origin https://example.com/other/fork.git; expect_empty)
		rm -rf .git; git init -q; git commit -q --allow-empty -m unrelated; expect_empty`)
}

// A released version recorded no checkouts, so its missions are recognized by their refs.
func TestReleasedMissionsFollowAChangedOrigin(t *testing.T) {
	runWithFixture(t, "format2", func(t *testing.T, h *testHarness) {
		ended, _, _ := strings.Cut(h.runShell("muster list --all | grep ' ended '"), " ")
		h.runScript("git remote set-url origin https://example.com/renamed.git")
		h.runMuster(0, "fetch", ended)
		requireNoError(t, checkContains(h.runMuster(0, "list"), ended))
		requireNoError(t, checkContains(h.runMuster(0, "lessons", "list"), "The suite needs its setup first"))
	})
}
