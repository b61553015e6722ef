package store

import (
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// PatchTree writes a tree in which the path of each delta has its New entry, and returns its ID. A file replaces a
// directory at the same path, and vice versa. Directories that become empty are removed.
func (s *Store) PatchTree(treeID string, deltas []git.Delta) (string, error) {
	id, err := s.patchSubtree(treeID, deltas)
	if err == nil && id == "" {
		return s.writeTree(nil)
	}
	return id, err
}

// patchSubtree returns "" if the resulting tree is empty.
func (s *Store) patchSubtree(treeID string, deltas []git.Delta) (string, error) {
	old, err := s.readTree(treeID)
	if err != nil {
		return "", err
	}
	files := map[string]git.Entry{}
	directories := map[string][]git.Delta{}
	for _, d := range deltas {
		if name, rest, nested := strings.Cut(d.Path, "/"); nested {
			directories[name] = append(directories[name], git.Delta{Path: rest, New: d.New})
		} else {
			files[name] = d.New
		}
	}
	for name, nestedDeltas := range directories {
		var before git.Entry
		if i, found := old.findItem(name); found {
			before = old[i].Entry
		}
		if before.Mode != git.ModeDirectory {
			before.ID = ""
		}
		id, err := s.patchSubtree(before.ID, nestedDeltas)
		switch _, replaced := files[name]; {
		case err != nil:
			return "", err
		case id != "" && files[name].Mode == 0:
			files[name] = git.Entry{Mode: git.ModeDirectory, ID: id}
		case id == "" && !replaced && before.Mode == git.ModeDirectory:
			files[name] = git.Entry{}
		}
	}
	t := old.withEntries(files)
	if len(t) == 0 {
		return "", nil
	}
	return s.writeTree(t)
}

// withEntries returns a copy of the tree in which the named entries are set or, if zero, removed.
func (t tree) withEntries(entries map[string]git.Entry) tree {
	var added tree
	kept := slices.Clone(t)
	for name, entry := range entries {
		i, found := t.findItem(name)
		if found && entry.Mode != 0 && (entry.Mode == git.ModeDirectory) == (t[i].Mode == git.ModeDirectory) {
			kept[i].Entry = entry
			continue
		}
		if found {
			kept[i].Mode = 0
		}
		if entry.Mode != 0 {
			added = append(added, treeItem{name, entry})
		}
	}
	kept = slices.DeleteFunc(kept, func(item treeItem) bool { return item.Mode == 0 })
	if len(added) > 0 {
		kept = append(kept, added...)
		slices.SortFunc(kept, treeItem.compare)
	}
	return kept
}

// ApplyEdits writes the tree of commit with edits applied, and returns its ID.
func (s *Store) ApplyEdits(commit string, edits []git.Edit) (string, error) {
	start, err := s.ReadCommit(commit)
	if err != nil {
		return "", err
	}
	deltas := make([]git.Delta, len(edits))
	for i, e := range edits {
		deltas[i] = git.Delta{Path: e.Path, New: git.Entry{Mode: e.Mode}}
		if e.Mode != 0 {
			deltas[i].New.ID, err = s.WriteBlob(e.Content)
			if err != nil {
				return "", err
			}
		}
	}
	return s.PatchTree(start.Tree, deltas)
}
