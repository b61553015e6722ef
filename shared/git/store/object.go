package store

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"fmt"
	"hash"
	"os"
	"path/filepath"

	"github.com/muster/muster/shared/atomicfile"
)

const maxCachedBlobBytes = 16 << 10

// ReadBlob returns the content of the object id. The caller must not modify it, because it may be cached.
func (s *Store) ReadBlob(id string) ([]byte, error) {
	if content, ok := s.blobs.Get(id); ok {
		return content, nil
	}
	content, _, err := s.queryObject(id, true)
	if err == nil && len(content) <= maxCachedBlobBytes {
		s.blobs.Add(id, content)
	}
	return content, err
}

// HasObject reports whether the store contains the object id.
func (s *Store) HasObject(id string) bool {
	if s.commits.Contains(id) || s.isLoose(id) {
		return true
	}
	_, _, err := s.queryObject(id, false)
	return err == nil
}

func (s *Store) getLoosePath(id string) string { return filepath.Join(s.ObjectsDir(), id[:2], id[2:]) }

// isLoose reports whether id is a loose object, without starting git. An empty file, which a power failure can leave,
// does not count.
func (s *Store) isLoose(id string) bool {
	if !s.isID(id) {
		return false
	}
	info, err := os.Stat(s.getLoosePath(id))
	return err == nil && info.Size() > 0
}

func (s *Store) isID(id string) bool {
	raw, err := hex.DecodeString(id)
	return err == nil && len(raw) == s.format.NewHash().Size()
}

// WriteBlob stores content as a blob, and returns its ID.
func (s *Store) WriteBlob(content []byte) (string, error) { return s.writeObject("blob", content) }

func formatObjectHeader(kind string, size int64) []byte {
	return fmt.Appendf(nil, "%s %d\x00", kind, size)
}

// NewObjectHasher returns a hash whose sum is an object's ID once the object's content has been written to it.
func (s *Store) NewObjectHasher(kind string, size int64) hash.Hash {
	h := s.format.NewHash()
	h.Write(formatObjectHeader(kind, size))
	return h
}

// ComputeObjectID returns the ID of an object without storing it.
func (s *Store) ComputeObjectID(kind string, content []byte) string {
	h := s.NewObjectHasher(kind, int64(len(content)))
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}

// writeObject stores a loose object. It skips fsync, because every such object can be rebuilt from the event log.
func (s *Store) writeObject(kind string, content []byte) (string, error) {
	id := s.ComputeObjectID(kind, content)
	if s.isLoose(id) {
		return id, nil
	}

	pool := blobCompressors
	if kind == "tree" {
		pool = treeCompressors
	}
	compressor := pool.acquire()
	defer pool.release(compressor)
	return id, atomicfile.WriteWithoutSync(s.getLoosePath(id), func(file *os.File) error {
		buffered := bufio.NewWriterSize(file, min(len(content)+128, 256<<10))
		compressor.Reset(buffered)
		// Close and Flush report an error of these writes.
		_, _ = compressor.Write(formatObjectHeader(kind, int64(len(content))))
		_, _ = compressor.Write(content)
		return cmp.Or(compressor.Close(), buffered.Flush())
	})
}
