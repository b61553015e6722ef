package worktree

import (
	"path/filepath"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

func newStore(t *testing.T, objectFormat string) (objects *store.Store, base string) {
	t.Helper()
	dir, base := gittest.NewRepository(t, objectFormat)
	objects, err := store.Open(filepath.Join(dir, ".git"), base)
	gittest.RequireNoError(t, err)
	t.Cleanup(objects.Close)
	return objects, base
}

// commitEdits writes a child of parent with edits applied, and returns its ID.
func commitEdits(t *testing.T, objects *store.Store, parent string, edits ...git.Edit) string {
	t.Helper()
	tree, err := objects.ApplyEdits(parent, edits)
	gittest.RequireNoError(t, err)
	commit, err := objects.WriteCommit(store.Commit{Tree: tree, Parent: parent}, store.Signature{}, "m\n")
	gittest.RequireNoError(t, err)
	return commit
}

// newWorktree returns a worktree in a new directory, reset to commit.
func newWorktree(t testing.TB, objects *store.Store, commit string) *Worktree {
	t.Helper()
	w := New(objects, t.TempDir(), filepath.Join(t.TempDir(), "index"))
	gittest.RequireNoError(t, w.Reset(t.Context(), commit))
	return w
}
