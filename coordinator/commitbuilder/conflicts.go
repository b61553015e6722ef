package commitbuilder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/muster/muster/shared/conflictmarker"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/truncate"
)

const (
	// maxExcerptBytes limits the excerpt of one file. No further excerpt is added after maxTotalExcerptBytes.
	maxExcerptBytes      = 8 << 10
	maxTotalExcerptBytes = 24 << 10
	// excerptContextLines is the number of merged lines that precede a conflict in an excerpt.
	excerptContextLines = 3
)

// conflictDescriber collects both sides of the conflicts of one rebase.
type conflictDescriber struct {
	builder *Builder
	// baseTree is the tree that both sides changed, and branchDeltas are the branch's changes to it.
	baseTree     string
	branchDeltas []git.Delta
	// mergedTree has the branch's entry for each conflicting path.
	mergedTree string

	conflicts []job.Conflict
	// markedEdits write the files that have conflict markers.
	markedEdits  []git.Edit
	excerptBytes int
}

// addConflict describes the conflict of delta, which is one of the agent's changes to baseTree.
func (d *conflictDescriber) addConflict(ctx context.Context, delta git.Delta) error {
	conflict := job.Conflict{Path: delta.Path}
	for _, rule := range d.builder.config.Settings.Regenerate {
		if pathset.Match(rule.Files, delta.Path) {
			conflict.RegenerateCommand = rule.Run
			d.conflicts = append(d.conflicts, conflict)
			return nil
		}
	}
	hunks, err := d.mergeLines(ctx, delta)
	if err != nil {
		return err
	}
	if len(hunks) > 0 {
		conflict = d.markConflicts(delta, hunks)
	} else if d.excerptBytes < maxTotalExcerptBytes {
		conflict.Excerpt, err = d.formatPatches(ctx, delta)
	}
	conflict.Excerpt = truncate.Middle(conflict.Excerpt, maxExcerptBytes)
	if d.excerptBytes >= maxTotalExcerptBytes {
		conflict.Excerpt = ""
	}
	d.excerptBytes += len(conflict.Excerpt)
	d.conflicts = append(d.conflicts, conflict)
	return err
}

// mergeLines returns no hunks unless both sides are text files.
func (d *conflictDescriber) mergeLines(ctx context.Context, delta git.Delta) ([]store.Hunk, error) {
	branchEntry, _, err := d.builder.store.LookupPath(d.mergedTree, delta.Path)
	if err != nil || !branchEntry.Mode.IsFile() || !delta.New.Mode.IsFile() {
		return nil, err
	}
	var contents [3][]byte
	for i, entry := range []git.Entry{branchEntry, delta.Old, delta.New} {
		contents[i], err = d.builder.readEntry(entry)
		if _, isPointer := git.ParsePointer(contents[i]); err != nil || isPointer {
			return nil, err
		}
	}
	hunks, err := d.builder.store.MergeText(ctx, contents[0], contents[1], contents[2])
	if errors.Is(err, store.ErrBinary) || err == nil && !slices.ContainsFunc(hunks, store.Hunk.HasConflict) {
		return nil, nil
	}
	return hunks, err
}

func (d *conflictDescriber) markConflicts(delta git.Delta, hunks []store.Hunk) job.Conflict {
	conflict := job.Conflict{Path: delta.Path, HasMarkers: true}
	var content strings.Builder
	var excerpts []string
	for _, h := range hunks {
		content.WriteString(strings.Join(h.Merged, ""))
		conflict.MarkerLikeLineCount += conflictmarker.CountAll([]byte(strings.Join(slices.Concat(h.Merged, h.Ours, h.Theirs), "")))
		if h.HasConflict() {
			marked := conflictmarker.Format(h.Ours, h.Base, h.Theirs)
			content.WriteString(marked)
			excerpts = append(excerpts, strings.Join(h.Merged[max(len(h.Merged)-excerptContextLines, 0):], "")+marked)
		}
	}
	conflict.Excerpt = strings.Join(excerpts, "[...]\n")
	d.markedEdits = append(d.markedEdits, git.Edit{Path: delta.Path, Mode: delta.New.Mode, Content: []byte(content.String())})
	return conflict
}

// formatPatches shows a conflict that markers cannot, such as an edit to a deleted file, as one patch for each side.
func (d *conflictDescriber) formatPatches(ctx context.Context, delta git.Delta) (string, error) {
	isRelated := func(other git.Delta) bool {
		return strings.HasPrefix(other.Path+"/", delta.Path+"/") || strings.HasPrefix(delta.Path, other.Path+"/")
	}
	var related []git.Delta
	for _, other := range d.branchDeltas {
		if isRelated(other) {
			related = append(related, other)
		}
	}
	branchPatch, err := d.formatPatch(ctx, related)
	if err != nil {
		return "", err
	}
	agentPatch, err := d.formatPatch(ctx, []git.Delta{delta})
	return "The branch's change:\n" + branchPatch + "\nYour change:\n" + agentPatch, err
}

func (d *conflictDescriber) formatPatch(ctx context.Context, deltas []git.Delta) (string, error) {
	tree, err := d.builder.store.PatchTree(d.baseTree, deltas)
	if err != nil {
		return "", err
	}
	patch, err := d.builder.store.DiffText(ctx, d.baseTree, tree)
	return truncate.Middle(patch, maxExcerptBytes/2), err
}

// checkConflictMarkers rejects deltas that add a marker which RebaseEdits wrote, in any file.
func (b *Builder) checkConflictMarkers(deltas []git.Delta) error {
	for _, delta := range deltas {
		content, err := b.readEntry(delta.New)
		if err != nil {
			return err
		}
		markerCount := conflictmarker.CountLabelled(content)
		if markerCount == 0 {
			continue
		}
		previousContent, err := b.readEntry(delta.Old)
		if err != nil {
			return err
		}
		if markerCount > conflictmarker.CountLabelled(previousContent) {
			return newRefusal("%s has unresolved conflict markers", delta.Path)
		}
	}
	return nil
}
