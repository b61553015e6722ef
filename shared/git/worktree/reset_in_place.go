package worktree

import (
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

var errNeedsGitReset = errors.New("the reset requires git read-tree")

// resetInPlace is the fast path for a reset in which only the content of regular files differs. Git would read every
// tree and stat every file; this writes only the changed files, and patches their index entries. After an error,
// resetWithGit repairs any partial result.
func (w *Worktree) resetInPlace(commit string, deltas []git.Delta) error {
	target, err := w.objects.ReadCommit(commit)
	if err != nil {
		return err
	}
	paths := slices.Clone(w.edited)
	for _, d := range deltas {
		if !d.Old.Mode.IsFile() || d.Old.Mode != d.New.Mode {
			return errNeedsGitReset
		}
		paths = append(paths, d.Path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if slices.ContainsFunc(paths, w.hasAttributes) || slices.ContainsFunc(paths, w.hasNonDirectoryAncestor) {
		return errNeedsGitReset
	}
	for _, p := range paths {
		entry, _, err := w.objects.LookupPath(target.Tree, p)
		if err != nil {
			return err
		}
		stat, err := w.overwriteTrackedFile(p, entry)
		if err == nil {
			err = w.entries.updateEntry(p, entry, stat)
		}
		if err != nil {
			return err
		}
	}
	return git.OverwriteFile(w.indexPath, w.entries.encode(w.objects.Format()))
}

// overwriteTrackedFile reuses the inode, because creating a file is far more expensive.
func (w *Worktree) overwriteTrackedFile(name string, entry git.Entry) (*unix.Stat_t, error) {
	name = filepath.Join(w.dir, name)
	var stat unix.Stat_t
	if err := unix.Lstat(name, &stat); err != nil {
		return nil, err
	}
	if !git.Mode(stat.Mode).IsFile() || stat.Nlink != 1 || !entry.Mode.IsFile() {
		return nil, errNeedsGitReset
	}
	if expected := getPermissions(entry.Mode); int64(stat.Mode)&0o7777 != expected {
		if err := unix.Chmod(name, uint32(expected)); err != nil {
			return nil, err
		}
	}
	content, err := w.objects.ReadBlob(entry.ID)
	if err != nil {
		return nil, err
	}
	if err := git.OverwriteFile(name, content); err != nil {
		return nil, err
	}
	return &stat, unix.Lstat(name, &stat)
}
