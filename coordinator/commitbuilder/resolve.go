package commitbuilder

import (
	"context"
	"path"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
)

// Resolving entries without building commits.
//
// A change is the difference from its start commit, which is usually a speculative merge that was later discarded,
// as were up to 256 of its ancestors. Rebuilding those for every change would rebuild most merges in the log. But a
// merge needs only the start commit's entries for the paths that the change edits, and a commit differs from its
// parent only in its change's Files. So an entry is found by walking the recipes back to the last commit that
// touched the path, and merging only that path. Where that would not be exact, the commit is built instead.

// commitPath identifies a tree entry of a commit.
type commitPath struct{ commit, path string }

// resolver computes tree entries from recipes. It runs under its rebuilder's lock.
type resolver struct {
	rebuilder *rebuilder
	// builder merges the files.
	builder *Builder
	// mergedEntries has the entries that were computed for merge commits without writing them.
	mergedEntries map[commitPath]git.Entry
}

// buildMerge writes the commit that inputs describe, whose parent must be in the store.
func (r *resolver) buildMerge(ctx context.Context, inputs *mergeRecipe) (string, error) {
	deltas, err := r.resolveDeltas(ctx, inputs.change)
	if err != nil {
		return "", err
	}
	merged, err := r.builder.applyDeltas(ctx, inputs.onto, deltas)
	if err != nil {
		return "", err
	}
	return r.builder.writeTaskCommit(store.Commit{Tree: merged.tree, Parent: inputs.onto}, inputs.change.Time, inputs.task)
}

// resolveDeltas returns what store.Store.DiffCommits would for change.Start and change.Commit.
func (r *resolver) resolveDeltas(ctx context.Context, change *mission.Change) ([]git.Delta, error) {
	deltas := make([]git.Delta, len(change.Files))
	for i, file := range change.Files {
		var err error
		deltas[i], err = r.resolveDelta(ctx, change, file)
		if err != nil {
			return nil, err
		}
	}
	return deltas, nil
}

func (r *resolver) resolveDelta(ctx context.Context, change *mission.Change, file string) (git.Delta, error) {
	oldEntry, err := r.resolveEntry(ctx, change.Start, file)
	if err != nil {
		return git.Delta{}, err
	}
	newEntry, err := r.resolveEntry(ctx, change.Commit, file)
	return git.Delta{Path: file, Old: oldEntry, New: newEntry}, err
}

// resolveEntry returns the entry of file in commit. As in a git.Delta, a directory counts as no entry.
func (r *resolver) resolveEntry(ctx context.Context, commit, file string) (git.Entry, error) {
	commit, inputs := r.rebuilder.index.findLastEdit(commit, file)
	switch inputs := inputs.(type) {
	case *changeRecipe:
		return r.resolveEditedEntry(ctx, inputs, file)
	case *mergeRecipe:
		return r.resolveMergedEntry(ctx, commitPath{commit, file}, inputs)
	}
	return r.readEntry(ctx, commit, file)
}

// readEntry is resolveEntry by building commit.
func (r *resolver) readEntry(ctx context.Context, commit, file string) (git.Entry, error) {
	if err := r.rebuilder.ensureCommit(ctx, commit); err != nil {
		return git.Entry{}, err
	}
	stored, err := r.builder.store.ReadCommit(commit)
	if err != nil {
		return git.Entry{}, err
	}
	entry, _, err := r.builder.store.LookupPath(stored.Tree, file)
	if entry.Mode == git.ModeDirectory {
		return git.Entry{}, err
	}
	return entry, err
}

func (r *resolver) resolveEditedEntry(ctx context.Context, inputs *changeRecipe, file string) (git.Entry, error) {
	entries, err := r.loadEditedEntries(ctx, inputs)
	if err != nil {
		return git.Entry{}, err
	}
	entry, isEdited := entries[file]
	if isEdited && !isUnderFile(entries, file) {
		return entry, nil
	}
	// The path changed implicitly: in the partial merge of a regeneration, or as a file replaced a directory or vice versa.
	return r.readEntry(ctx, inputs.change.Commit, file)
}

// isUnderFile reports whether entries put a file in the place of a parent directory of file.
func isUnderFile(entries map[string]git.Entry, file string) bool {
	for directory := path.Dir(file); directory != "."; directory = path.Dir(directory) {
		if entries[directory].Mode != 0 {
			return true
		}
	}
	return false
}

// loadEditedEntries writes the blobs of a change's edits, and returns their entries by path.
func (r *resolver) loadEditedEntries(ctx context.Context, inputs *changeRecipe) (map[string]git.Entry, error) {
	if entries := r.rebuilder.editedEntries[inputs]; entries != nil {
		return entries, nil
	}
	edits, err := r.rebuilder.loadEdits(ctx, inputs.edits)
	if err != nil {
		return nil, err
	}
	entries := map[string]git.Entry{}
	for _, edit := range edits {
		entry := git.Entry{Mode: edit.Mode}
		if edit.Mode != 0 {
			entry.ID, err = r.builder.store.WriteBlob(edit.Content)
		}
		if err != nil {
			return nil, err
		}
		entries[edit.Path] = entry
	}
	r.rebuilder.editedEntries[inputs] = entries
	return entries, nil
}

func (r *resolver) resolveMergedEntry(ctx context.Context, key commitPath, inputs *mergeRecipe) (git.Entry, error) {
	// Whether a path conflicts can depend on the directories around it.
	if inputs.hasConflicts {
		return r.readEntry(ctx, key.commit, key.path)
	}
	if entry, cached := r.mergedEntries[key]; cached {
		return entry, nil
	}
	delta, err := r.resolveDelta(ctx, inputs.change, key.path)
	if err != nil {
		return git.Entry{}, err
	}
	ours, err := r.resolveEntry(ctx, inputs.onto, key.path)
	if err != nil {
		return git.Entry{}, err
	}
	entry, isClean, err := r.builder.mergeEntry(ctx, ours, delta)
	if err != nil {
		return git.Entry{}, err
	}
	if !isClean { // the log says otherwise, so building the commit reports the mismatch
		return r.readEntry(ctx, key.commit, key.path)
	}
	r.mergedEntries[key] = entry
	return entry, nil
}
