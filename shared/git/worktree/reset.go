package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/shared/git"
)

// Reset makes the directory match commit. Ignored files remain.
func (w *Worktree) Reset(ctx context.Context, commit string) error {
	isNew := false
	if w.commit == "" {
		err := w.loadIndex()
		isNew = errors.Is(err, fs.ErrNotExist)
		if err != nil && !isNew {
			return err
		}
	}
	if err := w.restoreDirectoryPermissions(); err != nil {
		return err
	}
	if !isNew && !w.statusCurrent {
		_, _, _ = w.refreshStatus(ctx) // after an error, onlyFileEdits remains false
	}
	from := w.commit
	statusCurrent := w.statusCurrent
	onlyFileEdits := w.onlyFileEdits && w.commit != ""
	if onlyFileEdits {
		onlyFileEdits = w.removeFiles(w.added)
	}
	w.statusCurrent = false
	w.onlyFileEdits = false
	w.commit = ""
	resetInPlace := false
	if onlyFileEdits {
		deltas, err := w.objects.DiffCommits(from, commit)
		if err != nil {
			return err
		}
		// Changed ignore rules can turn ignored files into untracked files.
		onlyFileEdits = !slices.ContainsFunc(deltas, func(d git.Delta) bool { return path.Base(d.Path) == ".gitignore" })
		if onlyFileEdits {
			resetInPlace = w.resetInPlace(commit, deltas) == nil
		}
	}
	if !resetInPlace {
		w.removeEdited(statusCurrent)
		if err := w.resetWithGit(ctx, commit, isNew, onlyFileEdits || isNew); err != nil {
			return err
		}
	}
	if err := w.resetSubmodules(ctx); err != nil {
		return err
	}
	w.commit = commit
	return nil
}

// removeEdited deletes the edited files, which git might consider unchanged, so that it rewrites them. If statusCurrent
// is true, all other files have been verified, so it also updates the index's mtime: git then does not treat LFS files
// as racily clean.
func (w *Worktree) removeEdited(statusCurrent bool) {
	allRemoved := w.removeFiles(w.edited)
	if allRemoved && statusCurrent && w.usesLFS {
		_ = os.Chtimes(w.indexPath, time.Time{}, time.Now())
	}
}

// removeFiles deletes paths, and reports whether it succeeded for all.
func (w *Worktree) removeFiles(paths []string) bool {
	allRemoved := true
	for _, p := range paths {
		if !w.hasNonDirectoryAncestor(p) {
			err := os.Remove(filepath.Join(w.dir, p))
			allRemoved = allRemoved && (err == nil || errors.Is(err, fs.ErrNotExist))
		}
	}
	return allRemoved
}

// resetWithGit is the general reset, with git read-tree and, unless skipClean is true, git clean.
func (w *Worktree) resetWithGit(ctx context.Context, commit string, isNew, skipClean bool) error {
	before := w.layout
	if err := w.readTree(ctx, "-u", commit); err != nil {
		return err
	}
	dropped, err := w.removeStaleSubmodules(before.submodules)
	// Git does not rewrite a file if only its attributes change, but a new worktree would have it converted.
	if err == nil && (dropped || !isNew && !slices.Equal(before.attributes, w.layout.attributes)) {
		skipClean = false
		err = cmp.Or(os.Remove(w.indexPath), w.readTree(ctx, "-u", commit))
	}
	// git clean may remove a .gitignore that hid other untracked files, or a symlink that replaced a directory.
	for err == nil && !skipClean {
		var removed string
		removed, err = w.runner.ReadOutput(ctx, "clean", "-ffd")
		if removed != "" && err == nil {
			err = w.readTree(ctx, "-u", commit)
		}
		skipClean = !strings.Contains(removed, ".gitignore")
	}
	if err != nil {
		return err
	}
	return w.replaceLFSPointers(ctx)
}

func (w *Worktree) readTree(ctx context.Context, args ...string) error {
	if _, err := w.runner.ReadOutput(ctx, append([]string{"read-tree", "--reset"}, args...)...); err != nil {
		return err
	}
	return w.loadIndex()
}

// restoreDirectoryPermissions restores the owner's access to tracked directories, which git neither detects nor
// repairs.
func (w *Worktree) restoreDirectoryPermissions() error {
	directories := slices.Clip(w.layout.directories)
	for _, s := range w.layout.submodules {
		directories = append(directories, s.Path)
	}
	for _, directory := range directories {
		name := filepath.Join(w.dir, directory)
		if info, err := os.Lstat(name); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 && !w.hasNonDirectoryAncestor(directory) {
			if err := os.Chmod(name, 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}
