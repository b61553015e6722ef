// Package store reads and writes the objects of a bare repository that Muster owns.
package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/shared/git"
)

// Store is a bare repository that contains base commits, without their history, and the commits built on them.
//
// Starting git takes longer than merging a change, so objects are read through one long-lived git process and written
// directly, as loose objects. A Store is safe for concurrent use, and several processes may share its directory.
type Store struct {
	runner git.Runner
	// OpenExchange, if set, downloads the LFS objects of a mission's base, and returns the mission's Exchange.
	OpenExchange func(ctx context.Context, mission, base string) (git.Exchange, error)

	dir     string
	format  git.ObjectFormat
	trees   *lru.Cache[string, tree]
	commits *lru.Cache[string, Commit]
	// blobs caches small blobs, because every workspace is updated with the same ones.
	blobs *lru.Cache[string, []byte]

	// cachedItemCount is the total number of entries in trees.
	cachedItemCount atomic.Int64

	mu     sync.Mutex
	reader *objectReader
}

// Open opens the store in dir, and creates it if necessary. sampleCommit is the ID of any commit of the repository, and
// determines the object format.
func Open(dir, sampleCommit string) (*Store, error) {
	s := &Store{runner: git.NewIsolatedRunner(dir, "GIT_DIR="+dir), dir: dir, format: git.DetectObjectFormat(sampleCommit)}
	s.trees, _ = lru.NewWithEvict(256, func(_ string, t tree) { s.cachedItemCount.Add(-int64(len(t))) })
	s.blobs, _ = lru.New[string, []byte](1024)
	s.commits, _ = lru.New[string, Commit](4096)
	if _, err := os.Stat(filepath.Join(dir, "HEAD")); err == nil {
		return s, nil
	}
	return s, git.InitBareRepository(s.dir, s.format)
}

// Dir returns the store's git directory.
func (s *Store) Dir() string { return s.dir }

// Format returns the hash algorithm of the store's object IDs.
func (s *Store) Format() git.ObjectFormat { return s.format }

// NewWorktreeRunner returns a runner for the store with the working tree dir and the index file indexPath.
func (s *Store) NewWorktreeRunner(dir, indexPath string) git.Runner {
	return git.NewIsolatedRunner(dir, "GIT_DIR="+s.dir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+indexPath)
}

// ObjectsDir returns the store's object directory.
func (s *Store) ObjectsDir() string { return filepath.Join(s.dir, "objects") }

// Close stops the store's git process.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeReader()
}

// Reinitialize deletes everything in the store's directory, and leaves an empty repository.
// Every Store that is open on the directory then has stale caches, and must be opened again.
func (s *Store) Reinitialize() error {
	// The refs are deleted first, because they mark base commits as complete.
	if err := os.RemoveAll(filepath.Join(s.dir, "refs")); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
	}
	return errors.Join(err, git.InitBareRepository(s.dir, s.format))
}
