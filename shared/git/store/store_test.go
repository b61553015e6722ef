package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

func newStore(t *testing.T, objectFormat string) (objects *Store, base string) {
	t.Helper()
	dir, base := gittest.NewRepository(t, objectFormat)
	objects, err := Open(filepath.Join(dir, ".git"), base)
	gittest.RequireNoError(t, err)
	t.Cleanup(objects.Close)
	return objects, base
}

func TestFS(t *testing.T) {
	objects, base := newStore(t, "sha1")
	files, err := objects.OpenFS(base)
	gittest.RequireNoError(t, err)
	gittest.RequireNoError(t, fstest.TestFS(files, "a", "d/b", "d.x/a"))
}

func TestPackedBaseAndCommitCanBeUnpackedInEmptyStore(t *testing.T) {
	source, base := newStore(t, "sha1")
	tree, err := source.ApplyEdits(base, []git.Edit{{Path: "new", Mode: git.ModeRegular, Content: []byte("added")}})
	gittest.RequireNoError(t, err)
	tip, err := source.WriteCommit(Commit{Tree: tree, Parent: base}, Signature{Name: "A <b>\n", Time: time.Unix(0, 0)}, "m\n")
	gittest.RequireNoError(t, err)
	var basePack, tipPack bytes.Buffer
	gittest.RequireNoError(t, source.runner.WritePack(t.Context(), &basePack, []string{base}))
	gittest.RequireNoError(t, source.WritePack(t.Context(), &tipPack, tip, base, nil))

	destination, err := Open(t.TempDir(), base)
	gittest.RequireNoError(t, err)
	t.Cleanup(destination.Close)
	if err := destination.MarkBase(base); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("MarkBase returned %v for a missing commit, expected %v", err, fs.ErrNotExist)
	}
	gittest.RequireNoError(t, destination.Unpack(t.Context(), &basePack))
	gittest.RequireNoError(t, destination.MarkBase(base))
	gittest.RequireNoError(t, destination.Unpack(t.Context(), &tipPack))
	gittest.RequireNoError(t, Check(t.Context(), destination.dir))
	found, err := destination.FindTexts(t.Context(), tree, []string{"added", "text of d/a", "added\nmore"})
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, found, map[string]bool{"added": true, "text of d/a": true, "added\nmore": false})

	gittest.RequireNoError(t, destination.Reinitialize())
	gittest.AssertEqual(t, destination.HasBase(base), false)
}

func TestEmptyLooseObjectIsRewritten(t *testing.T) {
	objects, _ := newStore(t, "sha1")
	id, err := objects.WriteBlob([]byte("content"))
	gittest.RequireNoError(t, err)
	gittest.RequireNoError(t, os.Truncate(objects.getLoosePath(id), 0))
	_, err = objects.WriteBlob([]byte("content"))
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, gittest.RunShell(t, objects.dir, "git cat-file blob "+id), "content")
}

func TestCheckPathsRejectsGitDirectory(t *testing.T) {
	objects, base := newStore(t, "sha1")
	tree, err := objects.ApplyEdits(base, []git.Edit{{Path: ".GIT/config", Mode: git.ModeRegular}})
	gittest.RequireNoError(t, err)
	err = objects.CheckPaths(t.Context(), tree)
	if _, ok := errors.AsType[*git.InvalidChangeError](err); !ok {
		t.Errorf("CheckPaths returned %v, expected an InvalidChangeError", err)
	}
}
