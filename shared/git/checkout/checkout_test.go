package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

// newCheckout returns a repository with one commit, opened without the user's git configuration.
func newCheckout(t *testing.T) (c *Checkout, base string) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, base := gittest.NewRepository(t, "sha1")
	gittest.RunShell(t, dir, "git config user.name User && git config user.email user@example.com")
	c, err := Find(t.Context(), filepath.Join(dir, "d"))
	gittest.RequireNoError(t, err)
	return c, base
}

// commitOnSideBranch commits the changes that script makes on top of main, and then checks out main again.
func commitOnSideBranch(t *testing.T, c *Checkout, script string) string {
	t.Helper()
	return gittest.RunShell(t, c.Root, "git checkout -q --detach && "+script+" && git add -Af && git commit -qm side && git rev-parse HEAD && git checkout -q main")
}

func TestFindRejectsDirectoriesWithoutWorkingTree(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err := Find(t.Context(), dir)
	gittest.AssertErrorContains(t, err, "not in a git repository")
	gittest.RunShell(t, dir, "git init -q --bare")
	_, err = Find(t.Context(), dir)
	gittest.AssertErrorContains(t, err, "bare repository")
}

func TestQueriesUsePathsFromRoot(t *testing.T) {
	c, base := newCheckout(t)
	files, err := c.ListFiles(t.Context(), base)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, files, []string{".gitignore", "a", "b", "c", "d-", "d.x/a", "d/a", "d/b"})
	content, err := c.ReadFile(t.Context(), base, "a")
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, content, "text of a\n")
	found, err := c.FindTexts(t.Context(), base, []string{"text of c", "text", "absent"})
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, found, map[string]bool{"text of c": true, "text": true, "absent": false})

	gittest.RunShell(t, c.Root, "touch ignored new")
	ignored, err := c.FilterIgnored(t.Context(), []string{"a", "ignored", "new"})
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, ignored, []string{"ignored"})
	isDirty, err := c.IsDirty(t.Context(), "new")
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, isDirty, false)
}

func TestReplayChangesFollowsRenamesAndReportsConflicts(t *testing.T) {
	c, base := newCheckout(t)
	change := commitOnSideBranch(t, c, "echo edited >> a")
	renamedTree, err := c.GetTreeID(t.Context(), commitOnSideBranch(t, c, "mv a renamed"))
	gittest.RequireNoError(t, err)
	replayed, _, err := c.ReplayChanges(t.Context(), renamedTree, base, change)
	gittest.RequireNoError(t, err)
	edits, err := c.ReadEdits(t.Context(), base, replayed)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, edits, []git.Edit{{Path: "a"}, {Path: "renamed", Mode: git.ModeRegular, Content: []byte("text of a\nedited\n")}})

	conflictingTree, err := c.GetTreeID(t.Context(), commitOnSideBranch(t, c, "echo other >> a"))
	gittest.RequireNoError(t, err)
	_, conflicts, err := c.ReplayChanges(t.Context(), conflictingTree, base, change)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, conflicts, []string{"a"})
}

func TestFindDependenciesReportsMissingSources(t *testing.T) {
	c, base := newCheckout(t)
	pointer := git.LFSPointer{OID: strings.Repeat("ab", 32), Size: 7}
	gittest.RequireNoError(t, os.WriteFile(filepath.Join(c.Root, "data.bin"), pointer.Encode(), 0o600))
	commit := gittest.RunShell(t, c.Root, "echo '*.bin filter=lfs' > .gitattributes && git add -A && git update-index --add --cacheinfo 160000,"+base+
		",lib && git commit -qm dependencies && git rev-parse HEAD")
	actual, err := c.FindDependencies(t.Context(), commit)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, actual, &Dependencies{
		Submodules: []SubmoduleDependency{{Path: "lib", Commit: base}},
		LFSFiles:   []LFSDependency{{Path: "data.bin", LFSPointer: pointer}},
	})
}

func TestHistoryOmitsUnrelatedBranches(t *testing.T) {
	c, base := newCheckout(t)
	side := commitOnSideBranch(t, c, "touch side")
	gittest.RunShell(t, c.Root, "git branch private "+side+" && git branch develop "+side+" && git tag v1 "+side)
	source, err := c.ReadHistory(t.Context(), base)
	gittest.RequireNoError(t, err)
	expected := fmt.Sprintf("# pack-refs with: sorted \n%[1]s refs/heads/develop\n%[2]s refs/heads/main\n%[1]s refs/tags/v1\n", side, base)
	gittest.AssertEqual(t, string(source.PackedRefs), expected)
}

func TestPushToLocalRemote(t *testing.T) {
	c, base := newCheckout(t)
	remoteDir := t.TempDir()
	gittest.RunShell(t, c.Root, "git init -q --bare "+remoteDir+" && git remote add origin "+remoteDir)
	remote, err := c.FindRemote(t.Context(), "origin")
	gittest.RequireNoError(t, err)
	side := commitOnSideBranch(t, c, "touch side")
	gittest.RequireNoError(t, remote.Push(t.Context(), side, "result"))
	gittest.RequireNoError(t, remote.CheckPushAccess(t.Context(), base, "result"))
	gittest.AssertErrorContains(t, remote.Push(t.Context(), base, "result"), "non-fast-forward")
	branches, err := remote.ListBranches(t.Context())
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, branches, map[string]string{"result": side})
}
