package worktree

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

//go:embed lfs-filter.sh
var lfsFilter []byte

const lfsConfig = "[filter \"lfs\"]\n\tclean = sh .git/lfs-filter clean\n\tsmudge = sh .git/lfs-filter smudge\n\trequired = true\n"

// dotGitState identifies the content of a .git directory after WriteDotGit.
type dotGitState struct {
	base    string
	history *git.History
	stamps  []fileStamp
}

// WriteDotGit creates a clean .git in the worktree, for commands that run git. It exposes the history and refs that
// w.Exchange has for base; if there are none, it is shallow at base. Muster never reads it.
func (w *Worktree) WriteDotGit(base string) error {
	for _, submodule := range w.submodules {
		if err := submodule.WriteDotGit(submodule.commit); err != nil {
			return err
		}
	}
	var history *git.History
	if w.Exchange != nil {
		history = w.Exchange.GetHistory(base)
	}
	dir := filepath.Join(w.dir, ".git")
	previous := w.dotGit
	w.dotGit = dotGitState{}
	if previous.base != base || previous.history != history || !slices.Equal(previous.stamps, readStamps(dir)) {
		if err := w.recreateDotGit(dir, cmp.Or(history, &git.History{Shallow: []string{base}})); err != nil {
			return err
		}
	}
	if w.usesLFS {
		// If git-lfs is installed, it replaces the filter, and looks for objects next to the alternate object
		// directory.
		_ = os.Symlink(filepath.Join("objects", "lfs"), filepath.Join(w.objects.Dir(), "lfs"))
	}
	if err := errors.Join(
		git.OverwriteFile(filepath.Join(dir, "HEAD"), []byte(w.commit+"\n")),
		git.CopyFile(w.indexPath, filepath.Join(dir, "index")),
	); err != nil {
		return err
	}
	w.dotGit = dotGitState{base, history, readStamps(dir)}
	return nil
}

func (w *Worktree) recreateDotGit(dir string, history *git.History) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	alternates := []string{w.objects.ObjectsDir()}
	for _, layer := range history.Layers {
		alternates = append(alternates, w.objects.GetLayerDir(layer.ID))
	}
	return errors.Join(
		git.InitRepository(dir, w.objects.Format(), w.commit, lfsConfig),
		git.WriteAlternates(dir, alternates),
		git.WriteShallow(dir, history.Shallow),
		writeRefs(dir, history),
		os.WriteFile(filepath.Join(dir, "lfs-filter"), lfsFilter, 0o600),
	)
}

func writeRefs(gitDir string, history *git.History) error {
	err := os.WriteFile(filepath.Join(gitDir, "packed-refs"), history.PackedRefs, 0o600)
	if err != nil || history.OriginHead == "" {
		return err
	}
	if err := os.MkdirAll(filepath.Join(gitDir, git.OriginPrefix), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, git.OriginHeadRef), []byte("ref: "+history.OriginHead+"\n"), 0o600)
}

// fileStamp changes whenever a file or directory is modified.
type fileStamp struct {
	inode      uint64
	size       int64
	changeTime unix.Timespec
}

// dotGitPaths lists every file and directory that WriteDotGit may create.
var dotGitPaths = []string{
	".", "HEAD", "config", "index", "shallow", "lfs-filter", "objects", "objects/info", "objects/info/alternates",
	"packed-refs", "refs", "refs/remotes", git.OriginPrefix, git.OriginHeadRef,
}

func readStamps(dotGit string) []fileStamp {
	var all []fileStamp
	for _, name := range dotGitPaths {
		var stat unix.Stat_t
		_ = unix.Lstat(filepath.Join(dotGit, name), &stat) // a missing file has the zero stamp
		all = append(all, fileStamp{stat.Ino, stat.Size, stat.Ctim})
	}
	return all
}
