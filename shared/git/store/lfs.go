package store

import (
	"path/filepath"

	"github.com/muster/muster/shared/git"
)

// LFSDirectory returns the directory of the store's LFS objects. It is inside ObjectsDir, so that read access to the
// git objects includes it.
func (s *Store) LFSDirectory() git.LFSDirectory {
	return git.LFSDirectory(filepath.Join(s.ObjectsDir(), "lfs"))
}

// ReadLFSPointer parses the blob id as an LFS pointer. It reads the content only if the size is that of a pointer.
func (s *Store) ReadLFSPointer(id string) (git.LFSPointer, bool) {
	if !s.blobs.Contains(id) {
		if _, size, err := s.queryObject(id, false); err != nil || !git.IsPointerSize(size) {
			return git.LFSPointer{}, false
		}
	}
	content, _ := s.ReadBlob(id)
	return git.ParsePointer(content)
}
