package checkout

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
)

// ListDeltas lists the paths that differ between two trees or commits.
func (c *Checkout) ListDeltas(ctx context.Context, from, to string) ([]git.Delta, error) {
	items, err := c.getRootRunner().ReadList(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	var deltas []git.Delta
	for pair := range slices.Chunk(items, 2) {
		d := git.Delta{Path: pair[1]}
		if _, err := fmt.Sscanf(pair[0], ":%o %o %s %s", &d.Old.Mode, &d.New.Mode, &d.Old.ID, &d.New.ID); err != nil {
			return nil, fmt.Errorf("parse the output of git diff-tree: %w", err)
		}
		deltas = append(deltas, d)
	}
	return deltas, nil
}

// ReadEdits returns the edits that turn the tree from into the tree to.
func (c *Checkout) ReadEdits(ctx context.Context, from, to string) ([]git.Edit, error) {
	deltas, err := c.ListDeltas(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var blobIDs strings.Builder
	for _, d := range deltas {
		if d.New.Mode != 0 {
			blobIDs.WriteString(d.New.ID + "\n")
		}
	}
	rest, err := c.runner.RunWithInput(ctx, blobIDs.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	edits := make([]git.Edit, len(deltas))
	total := 0
	for i, d := range deltas {
		edits[i] = git.Edit{Path: d.Path, Mode: d.New.Mode}
		if d.New.Mode == 0 {
			continue
		}
		header, content, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(content) {
			return nil, fmt.Errorf("read %s from git: %s", d.Path, header)
		}
		total += size
		if total > git.MaxChangeBytes {
			return nil, git.ErrTooLarge
		}
		edits[i].Content = []byte(content[:size])
		rest = content[size+1:]
	}
	return edits, nil
}
