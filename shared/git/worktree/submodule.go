package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// A submodule's commit is an additional base in the store, and its directory is a nested Worktree. If the store lacks
// the commit, the directory is empty. Submodules are read-only.

func (w *Worktree) getSubmoduleIndexPath(directory string) string {
	return w.indexPath + "." + git.ComputeDigest(directory)
}

// removeStaleSubmodules clears the submodules in previous that are no longer in the index, because git does not.
func (w *Worktree) removeStaleSubmodules(previous []git.Delta) (dropped bool, err error) {
	for _, s := range previous {
		if e := w.entries.findEntry(s.Path); e == nil || e.mode() != git.ModeSubmodule {
			dropped = true
			err = errors.Join(err, w.clearSubmodule(s.Path))
		}
	}
	return dropped, err
}

func (w *Worktree) clearSubmodule(directory string) error {
	delete(w.submodules, directory)
	_ = os.Remove(w.getSubmoduleIndexPath(directory)) // it may not exist
	if w.hasNonDirectoryAncestor(directory + "/.git") {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(w.dir, directory)) // the directory may not exist
	var err error
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.dir, directory, entry.Name())))
	}
	return err
}

func (w *Worktree) resetSubmodules(ctx context.Context) error {
	for _, s := range w.layout.submodules {
		if err := w.resetSubmodule(ctx, s.Path, s.New.ID); err != nil {
			return fmt.Errorf("check out the submodule %s: %w", s.Path, err)
		}
	}
	return nil
}

func (w *Worktree) resetSubmodule(ctx context.Context, directory, commit string) error {
	if w.hasNonDirectoryAncestor(directory + "/.git") {
		return errors.New("its directory or an ancestor is a symlink or a file")
	}
	_, err := os.Stat(w.getSubmoduleIndexPath(directory))
	if stored := w.objects.HasBase(commit); err != nil || !stored {
		if err := w.clearSubmodule(directory); err != nil || !stored {
			return err
		}
	}
	if w.submodules[directory] == nil {
		w.submodules[directory] = New(w.objects, filepath.Join(w.dir, directory), w.getSubmoduleIndexPath(directory))
	}
	submodule := w.submodules[directory]
	submodule.Exchange = w.Exchange
	return submodule.Reset(ctx, commit)
}

// checkSubmodules rejects edits in submodules, because no commit of this repository could contain them. A new file is
// allowed if the submodule or this repository ignores it.
func (w *Worktree) checkSubmodules(ctx context.Context) error {
	changed, added, err := w.listSubmoduleChanges(ctx)
	if err == nil && len(changed) == 0 && len(added) > 0 {
		changed, err = w.excludeIgnored(ctx, added)
	}
	if err != nil || len(changed) == 0 {
		return err
	}
	i := slices.IndexFunc(w.layout.submodules, func(s git.Delta) bool { return strings.HasPrefix(changed[0]+"/", s.Path+"/") })
	return newSubmoduleError(w.layout.submodules[i].Path, changed[0])
}

func newSubmoduleError(directory, changed string) error {
	return &git.InvalidChangeError{Err: fmt.Errorf("%s was changed, but %s is a submodule, whose files cannot be part of a change: do not modify it, or run a mission in that repository", changed, directory)}
}

func (w *Worktree) listSubmoduleChanges(ctx context.Context) (changed, added []string, err error) {
	for _, s := range w.layout.submodules {
		submoduleChanged, submoduleAdded, err := w.listChangesInSubmodule(ctx, s.Path)
		if err != nil {
			return nil, nil, err
		}
		changed = append(changed, prefixPaths(s.Path, submoduleChanged)...)
		added = append(added, prefixPaths(s.Path, submoduleAdded)...)
	}
	return changed, added, nil
}

// listChangesInSubmodule returns paths relative to directory. "." means that directory itself was removed or replaced.
func (w *Worktree) listChangesInSubmodule(ctx context.Context, directory string) (changed, added []string, err error) {
	info, statErr := os.Lstat(filepath.Join(w.dir, directory))
	isDirectory := statErr == nil && info.IsDir() && !w.hasNonDirectoryAncestor(directory)
	if !isDirectory {
		return []string{"."}, nil, nil
	}
	if submodule := w.submodules[directory]; submodule != nil {
		return submodule.listChangesRecursively(ctx)
	}
	entries, _ := os.ReadDir(filepath.Join(w.dir, directory))
	for _, entry := range entries {
		changed = append(changed, entry.Name())
	}
	return changed, nil, nil
}

// listChangesRecursively lists the changed tracked files and the untracked files, including those in submodules.
func (w *Worktree) listChangesRecursively(ctx context.Context) (changed, added []string, err error) {
	changed, added, err = w.listSubmoduleChanges(ctx)
	if err != nil {
		return nil, nil, err
	}
	modified, untracked, err := w.listChangedPaths(ctx)
	if err != nil {
		return nil, nil, err
	}
	edits, err := w.readEdits(ctx, modified)
	for _, e := range edits {
		changed = append(changed, e.Path)
	}
	return changed, append(added, untracked...), err
}

func prefixPaths(directory string, names []string) []string {
	for i, name := range names {
		names[i] = path.Join(directory, name)
	}
	return names
}

func (w *Worktree) excludeIgnored(ctx context.Context, paths []string) ([]string, error) {
	ignored, err := w.runner.MatchIgnoreRules(ctx, paths)
	return slices.DeleteFunc(paths, func(name string) bool { return ignored[name] }), err
}
