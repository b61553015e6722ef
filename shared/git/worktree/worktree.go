package worktree

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
)

// Worktree is a directory that is checked out from a store, and that untrusted commands may write to.
//
// Its index and repository are outside the directory, and no git command here reads a .git inside it. Therefore no file
// in the directory can make git run a hook or a filter.
type Worktree struct {
	runner git.Runner
	// Exchange provides the mission's LFS objects and history. If it is nil, LFS files stay pointers and .git is shallow.
	Exchange git.Exchange
	// IsSensitive, if set, selects content that CollectEdits must not write to the store. It is returned unconverted.
	IsSensitive func(content []byte) bool

	objects   *store.Store
	dir       string
	indexPath string
	// commit is the commit that the last Reset checked out.
	commit string
	// statusCurrent is true if no command has run since refreshStatus.
	statusCurrent bool
	// onlyFileEdits is true if the directory differs from commit only in ignored files and in the regular files in
	// edited and added. edited lists tracked files, including those with only new stat data.
	onlyFileEdits bool
	edited, added []string
	// entries is the parsed index file, and layout is derived from it.
	entries index
	layout  indexLayout
	usesLFS bool
	// submodules maps the path of each checked-out submodule to its worktree.
	submodules map[string]*Worktree
	dotGit     dotGitState
}

// New returns the Worktree in dir, which must exist. Its index file is indexPath, and its objects are in objects.
func New(objects *store.Store, dir, indexPath string) *Worktree {
	return &Worktree{
		runner: objects.NewWorktreeRunner(dir, indexPath), objects: objects, dir: dir, indexPath: indexPath,
		submodules: map[string]*Worktree{},
	}
}

// hasNonDirectoryAncestor reports whether an ancestor of name is a symlink or a file. Git treats such a path as
// missing.
func (w *Worktree) hasNonDirectoryAncestor(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(w.dir, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// openFile follows no symlink out of the worktree, and does not block on a FIFO.
func (w *Worktree) openFile(name string) (*os.File, error) {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

func (w *Worktree) loadIndex() error {
	data, err := os.ReadFile(w.indexPath)
	if err != nil {
		return err
	}
	w.entries, err = parseIndex(data, w.objects.Format().NewHash().Size())
	w.layout = w.entries.computeLayout()
	w.usesLFS = slices.ContainsFunc(w.layout.attributes, func(d git.Delta) bool {
		content, _ := w.objects.ReadBlob(d.New.ID) // git reports a missing blob
		return git.HasLFSFilter(content)
	})
	return err
}
