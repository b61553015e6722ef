package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// RevertTo undoes the changes that commands have made since CollectEdits returned snapshot. Ignored files remain.
func (w *Worktree) RevertTo(ctx context.Context, snapshot []git.Edit) error {
	defer w.InvalidateStatus()
	inSnapshot := make(map[string]bool, len(snapshot))
	for _, e := range snapshot {
		inSnapshot[e.Path] = true
	}
	current, err := w.CollectEdits(ctx)
	_, invalid := errors.AsType[*git.InvalidChangeError](err)
	if err != nil && !invalid {
		return err
	}
	if !invalid && slices.EqualFunc(current, snapshot, equalEdits) {
		return nil
	}
	current = slices.DeleteFunc(current, func(e git.Edit) bool { return !inSnapshot[e.Path] && w.entries.findEntry(e.Path) == nil })
	onlyAdditions := !invalid && slices.EqualFunc(current, snapshot, equalEdits)
	// RestoreEdits writes to the store, which must not receive sensitive content.
	isSensitive := w.IsSensitive != nil && slices.ContainsFunc(snapshot, func(e git.Edit) bool { return w.IsSensitive(e.Content) })
	if !onlyAdditions && !isSensitive {
		w.removeEdited(false)
		if err := w.RestoreEdits(ctx, snapshot); err != nil {
			return err
		}
	}
	return w.removeUntrackedExcept(ctx, inSnapshot)
}

func equalEdits(a, b git.Edit) bool {
	return a.Path == b.Path && a.Mode == b.Mode && bytes.Equal(a.Content, b.Content)
}

// removeUntrackedExcept repeats after it removes a .gitignore, because more files are then untracked.
func (w *Worktree) removeUntrackedExcept(ctx context.Context, keep map[string]bool) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		untracked, err := w.listOtherFiles(ctx)
		if err != nil {
			return &git.InvalidChangeError{Err: err}
		}
		untracked = slices.DeleteFunc(untracked, func(name string) bool { return keep[name] })
		for _, name := range untracked {
			if err := root.RemoveAll(name); err != nil {
				return &git.InvalidChangeError{Err: err}
			}
		}
		if !slices.ContainsFunc(untracked, func(name string) bool { return strings.HasSuffix(name, ".gitignore") }) {
			return nil
		}
	}
}

// RestoreEdits applies saved edits to the directory as uncommitted changes.
func (w *Worktree) RestoreEdits(ctx context.Context, edits []git.Edit) error {
	tree, err := w.objects.ApplyEdits(w.commit, edits)
	if err != nil {
		return err
	}
	if err := w.readTree(ctx, "-u", tree); err != nil {
		return err
	}
	if err := w.replaceLFSPointers(ctx); err != nil {
		return err
	}
	return w.readTree(ctx, w.commit)
}
