package checkout

import (
	"os"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

// readState returns HEAD, the status of the working tree, and the files that a merge creates in the git directory.
func readState(t *testing.T, c *Checkout) string {
	t.Helper()
	return gittest.RunShell(t, c.Root, "git rev-parse HEAD; git status --porcelain; find .git -name '*.lock' -o -name '*muster*'")
}

func TestListOverwrittenFiles(t *testing.T) {
	c, base := newCheckout(t)
	target := commitOnSideBranch(t, c, "echo new > a && mkdir dir && touch ignored dir/file")
	gittest.RunShell(t, c.Root, "echo local > a; echo local > b; touch ignored dir")
	actual, err := c.ListOverwrittenFiles(t.Context(), base, target)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, actual, []string{"a", "dir", "ignored"})
}

func TestAdvanceBranchKeepsUnrelatedEdits(t *testing.T) {
	c, base := newCheckout(t)
	target := commitOnSideBranch(t, c, "echo new > a && rm c")
	gittest.RunShell(t, c.Root, "echo local > b")
	gittest.RequireNoError(t, c.AdvanceBranch(t.Context(), "main", base, target, "test"))
	gittest.AssertEqual(t, readState(t, c), target+"\n M b")
}

func TestAdvanceBranchChangesNothingIfPreconditionFails(t *testing.T) {
	for script, expectedError := range map[string]string{
		"touch .git/index.lock":              "index.lock exists",
		"git checkout -qb other":             "main is no longer checked out",
		"git commit -qm moved --allow-empty": "could not be locked",
		"echo local > a":                     "rolled back",
	} {
		c, base := newCheckout(t)
		target := commitOnSideBranch(t, c, "echo new > a")
		gittest.RunShell(t, c.Root, script)
		expectedState := readState(t, c)
		gittest.AssertErrorContains(t, c.AdvanceBranch(t.Context(), "main", base, target, "test"), expectedError)
		gittest.AssertEqual(t, readState(t, c), expectedState)
	}
}

func TestRecoverMergeRestoresOnlyMergeOutput(t *testing.T) {
	c, base := newCheckout(t)
	target := commitOnSideBranch(t, c, "for f in a b c; do echo new > $f; done && rm d- && mkdir dir && echo new > dir/file")
	paths, err := c.getMergePaths(t.Context())
	gittest.RequireNoError(t, err)
	journal, err := lockMergeJournal(t.Context(), paths, os.O_CREATE)
	gittest.RequireNoError(t, err)
	gittest.RequireNoError(t, journal.writeRecord(mergeRecord{Branch: "main", From: base, To: target}))
	gittest.RequireNoError(t, journal.lockIndex())
	gittest.RequireNoError(t, journal.file.Close())
	// The killed merge wrote a and dir/file, truncated b and removed d-. The user then edited c.
	gittest.RunShell(t, c.Root, "echo new > a; : > b; rm d-; mkdir dir; echo new > dir/file; echo local > c")

	for _, expected := range []bool{true, false} {
		rolledBack, err := c.RecoverMerge(t.Context())
		gittest.RequireNoError(t, err)
		gittest.AssertEqual(t, rolledBack, expected)
		gittest.AssertEqual(t, readState(t, c), base+"\n M c")
	}
}
