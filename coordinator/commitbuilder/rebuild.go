package commitbuilder

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// rebuilder writes the commits that the log names and the store lacks. A commit is written after its parent, so
// one that is in the store has its ancestors there too.
type rebuilder struct {
	builder *Builder
	index   *RecipeIndex

	// mu serializes rebuilds, and guards the caches.
	mu sync.Mutex
	// editedEntries has the tree entries that each change's edits set, by path.
	editedEntries map[*changeRecipe]map[string]git.Entry
	// exact merges lines with git. heuristic is faster, and is tried first for a commit whose hash is known.
	exact     *resolver
	heuristic *resolver
}

// EnableRebuilds makes the builder rebuild missing commits from index, as it must after a takeover.
func (b *Builder) EnableRebuilds(index *RecipeIndex) {
	heuristicBuilder := New(b.store, b.config)
	heuristicBuilder.tryAnchorMerge = true
	r := &rebuilder{builder: b, index: index, editedEntries: map[*changeRecipe]map[string]git.Entry{}}
	r.exact = &resolver{r, b, map[commitPath]git.Entry{}}
	r.heuristic = &resolver{r, heuristicBuilder, map[commitPath]git.Entry{}}
	b.rebuilder = r
}

// EnsureCommit rebuilds commit and its ancestors if the store lacks them. It ignores a commit that the log does not name.
func (b *Builder) EnsureCommit(ctx context.Context, commit string) error {
	if b.rebuilder == nil || b.hasCommitWithAncestors(commit) {
		return nil
	}
	b.rebuilder.mu.Lock()
	defer b.rebuilder.mu.Unlock()
	return b.rebuilder.ensureCommit(ctx, commit)
}

// EnsureChange makes sure that change can be merged. Unlike EnsureCommit, it does not rebuild the discarded merges
// on which the change was made.
func (b *Builder) EnsureChange(ctx context.Context, change *mission.Change) error {
	if b.rebuilder == nil || b.hasCommitWithAncestors(change.Commit) {
		return nil
	}
	_, err := b.diffChange(ctx, change)
	return err
}

// diffChange returns the difference between change.Start and change.Commit.
func (b *Builder) diffChange(ctx context.Context, change *mission.Change) ([]git.Delta, error) {
	if b.rebuilder == nil || b.hasCommitWithAncestors(change.Commit) {
		return b.store.DiffCommits(change.Start, change.Commit)
	}
	b.rebuilder.mu.Lock()
	defer b.rebuilder.mu.Unlock()
	if _, err := b.rebuilder.index.loadRecipe(ctx, change.Commit); err != nil {
		return nil, err
	}
	return b.rebuilder.exact.resolveDeltas(ctx, change)
}

// hasCommitWithAncestors is false for the base of another mission, which was fetched without its ancestors.
func (b *Builder) hasCommitWithAncestors(commit string) bool {
	return commit == b.config.Base || b.store.HasObject(commit) && !b.store.HasBase(commit)
}

func (r *rebuilder) ensureCommit(ctx context.Context, commit string) error {
	b := r.builder
	if commit == "" || b.hasCommitWithAncestors(commit) {
		return nil
	}
	inputs, err := r.index.loadRecipe(ctx, commit)
	if inputs == nil && err == nil && b.store.HasBase(commit) {
		stored, err := b.store.ReadCommit(commit)
		if err != nil {
			return err
		}
		return r.ensureCommit(ctx, stored.Parent)
	}
	if inputs == nil {
		return err
	}
	if err := r.ensureInputs(ctx, inputs); err != nil {
		return err
	}
	actual, err := r.buildCommit(ctx, commit, inputs)
	if err == nil && actual != commit {
		err = fmt.Errorf("the same inputs produced the commit %q", actual)
	}
	if err != nil {
		return fmt.Errorf("rebuild commit %s of mission %s: %w", commit, b.config.ID, err)
	}
	return nil
}

// ensureInputs rebuilds the commits that buildCommit reads.
func (r *rebuilder) ensureInputs(ctx context.Context, inputs recipe) error {
	switch inputs := inputs.(type) {
	case *changeRecipe:
		if err := r.ensureCommit(ctx, inputs.change.Start); err != nil {
			return err
		}
		return r.ensureCommit(ctx, inputs.editedCommit)
	case *mergeRecipe:
		return r.ensureCommit(ctx, inputs.onto)
	case *revertRecipe:
		return r.ensureCommit(ctx, inputs.onto)
	case *packRecipe:
		return r.ensureCommit(ctx, inputs.onto)
	}
	return nil
}

// buildCommit returns the id of the commit that inputs produce. It checks no policy: the commit was accepted once,
// and today's rules may differ.
func (r *rebuilder) buildCommit(ctx context.Context, expected string, inputs recipe) (string, error) {
	b := r.builder
	switch inputs := inputs.(type) {
	case *changeRecipe:
		return r.buildChange(ctx, inputs)
	case *mergeRecipe:
		commit, err := r.heuristic.buildMerge(ctx, inputs)
		if err != nil || commit == expected {
			return commit, err
		}
		return r.exact.buildMerge(ctx, inputs)
	case *revertRecipe:
		result, err := b.revertTasks(ctx, inputs.onto, inputs.tasks, inputs.timestamp)
		return result.Commit, err
	case *packRecipe:
		pack, err := r.index.blobs.GetBlob(ctx, inputs.pack)
		if err != nil {
			return "", err
		}
		return expected, b.store.Unpack(ctx, bytes.NewReader(pack))
	}
	return "", fmt.Errorf("unknown recipe type %T", inputs)
}

func (r *rebuilder) buildChange(ctx context.Context, inputs *changeRecipe) (string, error) {
	edits, err := r.loadEdits(ctx, inputs.edits)
	if err != nil {
		return "", err
	}
	tree, err := r.builder.store.ApplyEdits(inputs.editedCommit, edits)
	if err != nil {
		return "", err
	}
	return r.builder.writeTaskCommit(store.Commit{Tree: tree, Parent: inputs.change.Start}, inputs.change.Time, inputs.task)
}

func (r *rebuilder) loadEdits(ctx context.Context, blob job.Blob) ([]git.Edit, error) {
	archive, err := r.index.blobs.GetBlob(ctx, blob)
	if err != nil {
		return nil, err
	}
	return git.DecodeEdits(archive)
}
