package commitbuilder

import (
	"context"
	"slices"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
)

// maxReportedFiles limits job.RebaseReport.ChangedFiles.
const maxReportedFiles = 30

// RebaseEdits converts an archive of edits that apply to the commit from into one that applies to the commit onto. A
// conflicting text file gets conflict markers, and any other conflicting path stays as it is in onto.
func (b *Builder) RebaseEdits(ctx context.Context, from, onto string, archive []byte) (rebased []byte, report job.RebaseReport, err error) {
	editedTree, err := b.ApplyEdits(ctx, from, archive)
	if err != nil {
		return nil, report, err
	}
	if err := b.EnsureCommit(ctx, onto); err != nil {
		return nil, report, err
	}
	previousStart, err := b.store.ReadCommit(from)
	if err != nil {
		return nil, report, err
	}
	deltas, err := b.store.DiffTrees(previousStart.Tree, editedTree)
	if err != nil {
		return nil, report, err
	}
	branchDeltas, err := b.store.DiffCommits(from, onto)
	if err != nil {
		return nil, report, err
	}
	merged, err := b.applyDeltas(ctx, onto, deltas)
	if err != nil {
		return nil, report, err
	}
	edits, err := b.convertToEdits(merged.deltas, archive)
	if err != nil {
		return nil, report, err
	}
	describer := conflictDescriber{builder: b, baseTree: previousStart.Tree, mergedTree: merged.tree, branchDeltas: branchDeltas}
	for _, delta := range deltas {
		if _, isConflicting := slices.BinarySearch(merged.conflicts, delta.Path); !isConflicting {
			continue
		}
		if err := describer.addConflict(ctx, delta); err != nil {
			return nil, report, err
		}
	}
	report.Conflicts = describer.conflicts
	for _, delta := range branchDeltas[:min(len(branchDeltas), maxReportedFiles)] {
		report.ChangedFiles = append(report.ChangedFiles, delta.Path)
	}
	report.OmittedFileCount = len(branchDeltas) - len(report.ChangedFiles)
	rebased, err = git.EncodeEdits(append(edits, describer.markedEdits...))
	return rebased, report, err
}

// convertToEdits returns the edits that have the effect of deltas. An edit that is an LFS pointer in originalArchive
// remains one.
func (b *Builder) convertToEdits(deltas []git.Delta, originalArchive []byte) ([]git.Edit, error) {
	originals, err := git.DecodeEdits(originalArchive)
	if err != nil {
		return nil, err
	}
	pointers := map[string]git.LFSPointer{}
	for _, original := range originals {
		pointers[original.Path] = original.Pointer
	}
	edits := make([]git.Edit, len(deltas))
	for i, delta := range deltas {
		content, err := b.readEntry(delta.New)
		if err != nil {
			return nil, err
		}
		edits[i] = git.Edit{Path: delta.Path, Mode: delta.New.Mode, Content: content, Pointer: pointers[delta.Path]}
	}
	return edits, nil
}

// readEntry returns the content of a file or a symlink, and nil for any other entry.
func (b *Builder) readEntry(entry git.Entry) ([]byte, error) {
	if !entry.Mode.IsFile() && entry.Mode != git.ModeSymlink {
		return nil, nil
	}
	return b.store.ReadBlob(entry.ID)
}
