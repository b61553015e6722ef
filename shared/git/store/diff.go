package store

import (
	"cmp"
	"context"
	"path"

	"github.com/muster/muster/shared/git"
)

// DiffTrees lists the paths that differ between two trees, in git's order. It reads only the subtrees that differ.
func (s *Store) DiffTrees(oldTree, newTree string) ([]git.Delta, error) {
	return s.appendDeltas(nil, "", oldTree, newTree)
}

func (s *Store) appendDeltas(deltas []git.Delta, prefix, oldID, newID string) ([]git.Delta, error) {
	if oldID == newID {
		return deltas, nil
	}
	oldItems, err := s.readTree(oldID)
	if err != nil {
		return nil, err
	}
	newItems, err := s.readTree(newID)
	for err == nil && len(oldItems)+len(newItems) > 0 {
		var before, after treeItem
		switch {
		case len(oldItems) > 0 && len(newItems) > 0 && oldItems[0] == newItems[0]:
			oldItems = oldItems[1:]
			newItems = newItems[1:]
			continue
		case len(newItems) == 0 || len(oldItems) > 0 && oldItems[0].compare(newItems[0]) < 0:
			before = oldItems[0]
			oldItems = oldItems[1:]
		case len(oldItems) == 0 || oldItems[0].compare(newItems[0]) > 0:
			after = newItems[0]
			newItems = newItems[1:]
		default:
			before = oldItems[0]
			after = newItems[0]
			oldItems = oldItems[1:]
			newItems = newItems[1:]
		}
		path := prefix + cmp.Or(before.name, after.name)
		if before.Mode == git.ModeDirectory || after.Mode == git.ModeDirectory {
			deltas, err = s.appendDeltas(deltas, path+"/", before.ID, after.ID)
		} else {
			deltas = append(deltas, git.Delta{Path: path, Old: before.Entry, New: after.Entry})
		}
	}
	return deltas, err
}

// DiffCommits is [Store.DiffTrees] for the trees of two commits.
func (s *Store) DiffCommits(from, to string) ([]git.Delta, error) {
	before, err := s.ReadCommit(from)
	if err != nil {
		return nil, err
	}
	after, err := s.ReadCommit(to)
	if err != nil {
		return nil, err
	}
	return s.DiffTrees(before.Tree, after.Tree)
}

// ListDeletedFiles lists the files that are deleted, and not renamed, between two trees or commits.
func (s *Store) ListDeletedFiles(ctx context.Context, from, to string) ([]string, error) {
	return s.runner.ReadList(ctx, "diff-tree", "-r", "-z", "--name-only", "--find-renames", "--diff-filter=D", from, to, "--")
}

// DiffText returns the difference between two trees or commits as a patch.
func (s *Store) DiffText(ctx context.Context, from, to string) (string, error) {
	return s.DiffTextInDirectory(ctx, "", from, to)
}

// DiffTextInDirectory is [Store.DiffText] with dir, which may be empty, before each path.
func (s *Store) DiffTextInDirectory(ctx context.Context, dir, from, to string) (string, error) {
	return s.runner.RunWithInput(ctx, "", "-c", "core.quotepath=false", "diff-tree", "-r", "--patch", "--find-renames",
		"--src-prefix="+path.Join("a", dir)+"/", "--dst-prefix="+path.Join("b", dir)+"/", from, to, "--")
}
