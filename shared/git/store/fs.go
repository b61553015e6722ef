package store

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/muster/muster/shared/git"
)

// OpenFS returns a read-only file system with the files of commit and its submodules. It does not follow symlinks.
func (s *Store) OpenFS(commit string) (fs.FS, error) {
	c, err := s.ReadCommit(commit)
	return treeFS{s, c.Tree}, err
}

type treeFS struct {
	store *Store
	root  string
}

func (t treeFS) Open(name string) (fs.File, error) {
	entry := git.Entry{Mode: git.ModeDirectory, ID: t.root}
	var err error
	if !fs.ValidPath(name) {
		err = fs.ErrInvalid
	} else if name != "." {
		entry, err = t.store.lookupThroughSubmodules(t.root, name)
	}
	if err == nil && entry.Mode == 0 {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	f := &treeFile{treeInfo: treeInfo{t.store, treeItem{path.Base(name), entry}}}
	if entry.Mode == git.ModeDirectory {
		f.unread, err = t.store.readTree(entry.ID)
	}
	return f, err
}

// treeFile loads its content on the first Read, so that a caller can check the size first.
type treeFile struct {
	treeInfo
	content *bytes.Reader
	unread  tree
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.treeInfo, nil }
func (f *treeFile) Close() error               { return nil }

func (f *treeFile) Read(p []byte) (int, error) {
	if f.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: f.Name(), Err: fs.ErrInvalid}
	}
	if f.content == nil {
		content, err := f.store.ReadBlob(f.item.ID)
		if err != nil {
			return 0, err
		}
		f.content = bytes.NewReader(content)
	}
	return f.content.Read(p)
}

func (f *treeFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i, item := range f.unread[:n] {
		entries[i] = fs.FileInfoToDirEntry(treeInfo{f.store, item})
	}
	f.unread = f.unread[n:]
	return entries, nil
}

type treeInfo struct {
	store *Store
	item  treeItem
}

func (i treeInfo) Name() string       { return i.item.name }
func (i treeInfo) ModTime() time.Time { return time.Time{} }
func (i treeInfo) IsDir() bool {
	return i.item.Mode == git.ModeDirectory || i.item.Mode == git.ModeSubmodule
}
func (i treeInfo) Sys() any { return nil }

func (i treeInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	_, size, _ := i.store.queryObject(i.item.ID, false) // Read reports the error
	return size
}

func (i treeInfo) Mode() fs.FileMode {
	switch {
	case i.IsDir():
		return fs.ModeDir | 0o755
	case i.item.Mode == git.ModeSymlink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(i.item.Mode & 0o777)
}

// lookupThroughSubmodules is LookupPath, except that it treats each submodule whose commit is in the store as a
// directory.
func (s *Store) lookupThroughSubmodules(treeID, name string) (git.Entry, error) {
	entry := git.Entry{Mode: git.ModeDirectory, ID: treeID}
	for component := range strings.SplitSeq(name, "/") {
		if entry.Mode != git.ModeDirectory {
			return git.Entry{}, nil
		}
		var err error
		entry, _, err = s.LookupPath(entry.ID, component)
		if err != nil {
			return git.Entry{}, err
		}
		if entry.Mode == git.ModeSubmodule && s.HasBase(entry.ID) {
			commit, err := s.ReadCommit(entry.ID)
			if err != nil {
				return git.Entry{}, err
			}
			entry = git.Entry{Mode: git.ModeDirectory, ID: commit.Tree}
		}
	}
	return entry, nil
}
