package commitbuilder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
)

type mergedTree struct {
	tree string
	// deltas is the difference between the original tree and tree.
	deltas []git.Delta
	// conflicts lists the paths that did not merge, and that keep their original entries.
	conflicts []string
}

// applyDeltas merges deltas into the tree of the commit onto, as a cherry-pick does. Content that the deltas' base
// has and onto lacks is not carried over.
func (b *Builder) applyDeltas(ctx context.Context, onto string, deltas []git.Delta) (mergedTree, error) {
	target, err := b.store.ReadCommit(onto)
	if err != nil {
		return mergedTree{}, err
	}
	var deletions, writes []git.Delta
	for _, delta := range deltas {
		if delta.New.Mode == 0 {
			deletions = append(deletions, delta)
		} else {
			writes = append(writes, delta)
		}
	}
	// Deletions go first, since one may free a path for a directory or a file of the same name.
	result := mergedTree{tree: target.Tree}
	for _, group := range [][]git.Delta{deletions, writes} {
		if err := b.mergeIntoTree(ctx, &result, group); err != nil {
			return result, err
		}
	}
	slices.Sort(result.conflicts)
	return result, nil
}

func (b *Builder) mergeIntoTree(ctx context.Context, result *mergedTree, deltas []git.Delta) error {
	var effective []git.Delta
	for _, delta := range deltas {
		merged, isClean, err := b.mergePath(ctx, result.tree, delta)
		switch {
		case err != nil:
			return err
		case !isClean:
			result.conflicts = append(result.conflicts, delta.Path)
		case merged.Old != merged.New:
			effective = append(effective, merged)
		}
	}
	if len(effective) == 0 {
		return nil
	}
	tree, err := b.store.PatchTree(result.tree, effective)
	result.tree = tree
	result.deltas = append(result.deltas, effective...)
	return err
}

// mergePath returns the effect of delta on its path in tree. isClean is false if there is a conflict.
func (b *Builder) mergePath(ctx context.Context, tree string, delta git.Delta) (merged git.Delta, isClean bool, err error) {
	ours, isBlocked, err := b.store.LookupPath(tree, delta.Path)
	if err != nil || isBlocked && delta.New.Mode != 0 {
		return git.Delta{}, false, err
	}
	entry, isClean, err := b.mergeEntry(ctx, ours, delta)
	return git.Delta{Path: delta.Path, Old: ours, New: entry}, isClean, err
}

// mergeEntry is a three-way merge of ours and delta.New, whose base is delta.Old.
func (b *Builder) mergeEntry(ctx context.Context, ours git.Entry, delta git.Delta) (merged git.Entry, isClean bool, err error) {
	base := delta.Old
	theirs := delta.New
	if ours == base || ours == theirs {
		return theirs, true, nil
	}
	rule, err := b.selectMergeRule(delta.Path)
	if err != nil {
		return git.Entry{}, false, err
	}
	if ours.Mode == 0 && base.Mode.IsFile() && rule >= ruleUnion {
		ours.Mode = base.Mode // the change that created the file was evicted
	}
	hasUsableBase := base.Mode.IsFile() || base.Mode == 0 && rule >= ruleGitUnion
	if !ours.Mode.IsFile() || !theirs.Mode.IsFile() || !hasUsableBase {
		return git.Entry{}, false, nil
	}
	merged.Mode = theirs.Mode
	if theirs.Mode == base.Mode {
		merged.Mode = ours.Mode
	}
	merged.ID, err = b.mergeFile(ctx, fileMerge{ours.ID, base.ID, theirs.ID, rule})
	return merged, merged.ID != "", err
}

// fileMerge has the blob ids of a three-way merge. An empty id is an empty file.
type fileMerge struct {
	ours, base, theirs string
	rule               mergeRule
}

// mergeFile returns the id of the merged content, or "" if there is a conflict.
func (b *Builder) mergeFile(ctx context.Context, m fileMerge) (id string, err error) {
	switch {
	case m.ours == m.base || m.ours == m.theirs:
		return m.theirs, nil
	case m.theirs == m.base:
		return m.ours, nil
	}
	if id, cached := b.mergeCache.Get(m); cached {
		return id, nil
	}
	var contents [3][]byte
	for i, id := range []string{m.ours, m.base, m.theirs} {
		if id != "" && err == nil {
			contents[i], err = b.store.ReadBlob(id)
		}
	}
	if err != nil {
		return "", err
	}
	if b.tryAnchorMerge {
		lines, isClean := mergeAtAnchors(splitLines(contents[0]), splitLines(contents[1]), splitLines(contents[2]))
		if isClean {
			return b.store.WriteBlob([]byte(strings.Join(lines, "")))
		}
	}
	hunks, err := b.store.MergeText(ctx, contents[0], contents[1], contents[2])
	if errors.Is(err, store.ErrBinary) {
		return "", nil
	}
	if err == nil && !slices.ContainsFunc(hunks, m.rule.cannotResolve) {
		id, err = b.store.WriteBlob(joinHunks(hunks, m.rule))
	}
	if err == nil {
		b.mergeCache.Add(m, id)
	}
	return id, err
}
