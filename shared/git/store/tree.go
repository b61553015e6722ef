package store

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
)

// tree is the entries of a tree object in git's order. A cached tree is immutable.
type tree []treeItem

type treeItem struct {
	name string
	git.Entry
}

// compare implements git's order, in which a directory sorts as if its name ended with a slash.
func (a treeItem) compare(b treeItem) int {
	n := min(len(a.name), len(b.name))
	return cmp.Or(strings.Compare(a.name[:n], b.name[:n]), cmp.Compare(a.byteAt(n), b.byteAt(n)))
}

func (a treeItem) byteAt(i int) byte {
	switch {
	case i < len(a.name):
		return a.name[i]
	case a.Mode == git.ModeDirectory:
		return '/'
	}
	return 0
}

func (t tree) findItem(name string) (int, bool) {
	if i, found := slices.BinarySearchFunc(t, treeItem{name: name}, treeItem.compare); found {
		return i, true
	}
	return slices.BinarySearchFunc(t, treeItem{name, git.Entry{Mode: git.ModeDirectory}}, treeItem.compare)
}

// readTree returns the entries of the tree id, or none if id is empty.
func (s *Store) readTree(id string) (tree, error) {
	if t, ok := s.trees.Get(id); ok || id == "" {
		return t, nil
	}
	data, err := s.ReadBlob(id)
	if err != nil {
		return nil, err
	}
	var t tree
	for idSize := len(id) / 2; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		modeText, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil || len(rest) < idSize {
			return nil, fmt.Errorf("git object %s is not a tree", id)
		}
		t = append(t, treeItem{name, git.Entry{Mode: git.Mode(mode), ID: hex.EncodeToString(rest[:idSize])}})
		data = rest[idSize:]
	}
	s.cacheTree(id, t)
	return t, nil
}

// maxCachedItems bounds the cache's memory for very large directories, of which each change creates a new version.
const maxCachedItems = 400_000

func (s *Store) cacheTree(id string, t tree) {
	if cached, _ := s.trees.ContainsOrAdd(id, t); cached {
		return
	}
	s.cachedItemCount.Add(int64(len(t)))
	// Keep a minimum number of trees: a diff reads two versions of a directory, and a merge three.
	for s.cachedItemCount.Load() > maxCachedItems && s.trees.Len() > 16 {
		s.trees.RemoveOldest()
	}
}

func (s *Store) writeTree(t tree) (string, error) {
	data := make([]byte, 0, 48*len(t))
	for _, item := range t {
		data = strconv.AppendUint(data, uint64(item.Mode), 8)
		data = append(data, ' ')
		data = append(data, item.name...)
		data = append(data, 0)
		data, _ = hex.AppendDecode(data, []byte(item.ID))
	}
	id, err := s.writeObject("tree", data)
	if err == nil {
		s.cacheTree(id, t)
	}
	return id, err
}

// LookupPath returns the entry at path, or the zero entry if there is none. It does not follow symlinks. blocked is
// true if an ancestor of path is not a directory.
func (s *Store) LookupPath(treeID, path string) (entry git.Entry, blocked bool, err error) {
	entry = git.Entry{Mode: git.ModeDirectory, ID: treeID}
	for name := range strings.SplitSeq(path, "/") {
		if entry.Mode != git.ModeDirectory {
			return git.Entry{}, true, nil
		}
		t, err := s.readTree(entry.ID)
		i, found := t.findItem(name)
		if err != nil || !found {
			return git.Entry{}, false, err
		}
		entry = t[i].Entry
	}
	return entry, false, nil
}
