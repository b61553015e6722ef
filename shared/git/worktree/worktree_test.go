package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

func TestOversizedChangeIsRejectedBeforeReading(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, base)
	gittest.RequireNoError(t, os.Truncate(filepath.Join(w.dir, "a"), git.MaxChangeBytes+1))
	if _, err := w.CollectEdits(t.Context()); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("CollectEdits returned %v, expected the change to be rejected", err)
	}
}

func TestResetNeverWritesThroughSymlink(t *testing.T) {
	objects, base := newStore(t, "sha1")
	tree, err := objects.ApplyEdits(base, []git.Edit{{Path: "ignored/a", Mode: git.ModeRegular, Content: []byte("tracked")}})
	gittest.RequireNoError(t, err)
	commit, err := objects.WriteCommit(store.Commit{Tree: tree, Parent: base}, store.Signature{}, "m\n")
	gittest.RequireNoError(t, err)
	w := New(objects, t.TempDir(), filepath.Join(t.TempDir(), "index"))
	outside := t.TempDir()
	gittest.RequireNoError(t, w.Reset(t.Context(), commit))
	gittest.RunShell(t, w.dir, "echo theirs > "+outside+"/a; rm -r ignored; ln -s "+outside+" ignored")
	gittest.RequireNoError(t, w.Reset(t.Context(), commit))
	if actual := gittest.RunShell(t, w.dir, "cat "+outside+"/a ignored/a"); actual != "theirs\ntracked" {
		t.Errorf("the outside file and the tracked file contain %q", actual)
	}
}

func TestSubmoduleEditIsRejectedAndDirectoryPermissionsAreRestored(t *testing.T) {
	objects, base := newStore(t, "sha1")
	start, err := objects.ReadCommit(base)
	gittest.RequireNoError(t, err)
	tree, err := objects.PatchTree(start.Tree, []git.Delta{{Path: "lib", New: git.Entry{Mode: git.ModeSubmodule, ID: base}}})
	gittest.RequireNoError(t, err)
	commit, err := objects.WriteCommit(store.Commit{Tree: tree, Parent: base}, store.Signature{}, "m\n")
	gittest.RequireNoError(t, err)
	w := newWorktree(t, objects, commit)
	gittest.RunShell(t, w.dir, "touch lib/new; chmod 555 d")
	if _, err := w.CollectEdits(t.Context()); err == nil || !strings.Contains(err.Error(), "lib is a submodule") {
		t.Errorf("CollectEdits returned %v, expected the change to be rejected", err)
	}
	gittest.RequireNoError(t, w.Reset(t.Context(), commit))
	if actual := gittest.RunShell(t, w.dir, "ls lib; find d -type d -perm -700"); actual != "d" {
		t.Errorf("after a reset: %q", actual)
	}
}

func TestReusedWorktreeEqualsNewWorktree(t *testing.T) {
	objects, base := newStore(t, "sha1")
	gittest.RequireNoError(t, objects.MarkBase(base))
	start, err := objects.ReadCommit(base)
	gittest.RequireNoError(t, err)
	tree, err := objects.PatchTree(start.Tree, []git.Delta{{Path: "lib", New: git.Entry{Mode: git.ModeSubmodule, ID: base}}})
	gittest.RequireNoError(t, err)
	nested, err := objects.WriteCommit(store.Commit{Tree: tree, Parent: base}, store.Signature{}, "m\n")
	gittest.RequireNoError(t, err)
	crlf := commitEdits(t, objects, base, git.Edit{Path: ".gitattributes", Mode: git.ModeRegular, Content: []byte("* text eol=crlf\n")})
	flattened := commitEdits(t, objects, nested, git.Edit{Path: "lib/a", Mode: git.ModeRegular, Content: []byte("own")})

	const listFilesScript = `find . ! -name . -exec ls -ld {} + | awk '{print $1, $NF}' | sort; find . -type f -exec cksum {} + | sort`
	for _, c := range []struct{ from, script, to string }{
		{base, "chmod a-w a; chmod 600 b; chmod 000 d/a", base},
		{base, "echo x >> a; chmod a-w a b; touch new", base},
		{crlf, "chmod a-w a", crlf},
		{base, "true", crlf},
		{crlf, "true", base},
		{nested, "chmod a-w lib/a; echo x > lib/b; touch lib/new; rm -r lib/d", nested},
		{nested, "rm -r lib; ln -s d lib", nested},
		{nested, "true", base},
		{nested, "true", flattened},
		{flattened, "true", nested},
	} {
		fresh := newWorktree(t, objects, c.to)
		expected := gittest.RunShell(t, fresh.dir, listFilesScript)
		for _, restart := range []bool{false, true} {
			w := newWorktree(t, objects, c.from)
			gittest.RunShell(t, w.dir, c.script)
			w.InvalidateStatus()
			if restart {
				w = New(objects, w.dir, w.indexPath)
			}
			gittest.RequireNoError(t, w.Reset(t.Context(), c.to))
			if actual := gittest.RunShell(t, w.dir, listFilesScript); actual != expected {
				t.Errorf("after %q (restart: %v):\n%s\nexpected:\n%s", c.script, restart, actual, expected)
			}
		}
	}
}

func TestFileWithEncryptionFilterIsRejected(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, commitEdits(t, objects, base, git.Edit{Path: ".gitattributes", Mode: git.ModeRegular, Content: []byte("*.key filter=git-crypt\n")}))
	gittest.RunShell(t, w.dir, "echo plain > new.key")
	if _, err := w.CollectEdits(t.Context()); err == nil || !strings.Contains(err.Error(), "new.key would be committed unencrypted") {
		t.Errorf("CollectEdits returned %v, expected the change to be rejected", err)
	}
}

func TestListUntrackedAndUnignored(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, base)
	excludesFile := filepath.Join(t.TempDir(), "excludes")
	gittest.RequireNoError(t, os.WriteFile(excludesFile, []byte(FormatIgnoreRule("d/[x] *")), 0o600))
	w.SetExcludesFile(excludesFile)
	gittest.RunShell(t, w.dir, "mkdir empty new; touch ignored new/file 'd/[x] *' 'd/x y'")
	untracked, err := w.ListUntracked()
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, untracked, []string{"empty", "ignored", "new", "d/[x] *", "d/x y"})
	unignored, err := w.ListUnignored(t.Context())
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, unignored, []string{"d/x y", "new"})
	for path, expected := range map[string]bool{"a": true, "d": true, "d/a": true, "d.": false, "new": false} {
		if actual := w.IsTracked(path); actual != expected {
			t.Errorf("IsTracked(%q) = %t, expected %t", path, actual, expected)
		}
	}
}

func TestRevertToAndRestoreEditsReproduceSnapshot(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, base)
	gittest.RunShell(t, w.dir, "echo edited > a; rm b; echo added > new; ln -s a link")
	snapshot, err := w.CollectEdits(t.Context())
	gittest.RequireNoError(t, err)
	gittest.RunShell(t, w.dir, "echo later > a; echo later > c; rm new; mkdir hidden; echo '*' > hidden/.gitignore; touch extra ignored")
	w.InvalidateStatus()
	gittest.RequireNoError(t, w.RevertTo(t.Context(), snapshot))
	gittest.RunShell(t, w.dir, "test -e ignored")

	restored := newWorktree(t, objects, base)
	gittest.RequireNoError(t, restored.RestoreEdits(t.Context(), snapshot))
	for _, worktree := range []*Worktree{w, restored} {
		actual, err := worktree.CollectEdits(t.Context())
		gittest.RequireNoError(t, err)
		gittest.AssertEqual(t, actual, snapshot)
	}
}

func TestLFSFileIsCollectedAsPointerAndStoredLocally(t *testing.T) {
	objects, base := newStore(t, "sha1")
	attributes := git.Edit{Path: ".gitattributes", Mode: git.ModeRegular, Content: []byte("*.bin filter=lfs\n")}
	w := newWorktree(t, objects, commitEdits(t, objects, base, attributes))
	gittest.RunShell(t, w.dir, "printf content > new.bin")
	edits, err := w.CollectEdits(t.Context())
	gittest.RequireNoError(t, err)
	pointer, err := git.ComputePointer(strings.NewReader("content"))
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, edits, []git.Edit{{Path: "new.bin", Mode: git.ModeRegular, Content: pointer.Encode(), Pointer: pointer}})
	gittest.RequireNoError(t, objects.LFSDirectory().Verify(pointer))
}
