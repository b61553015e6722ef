// Package mirror transfers git objects over the bus, so that no role needs a git remote or a shared disk.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// packStore is the part of *bus.Bus that holds base commits and history layers.
type packStore interface {
	FindPack(ctx context.Context, repo, commit string) (bus.Pack, error)
	ReadPack(ctx context.Context, pack bus.Pack, consume func(context.Context, io.Reader) error) error
}

// Set holds this machine's copy of each repository. The roles of one process share it.
type Set struct {
	bus   *bus.Bus
	packs packStore
	dir   string

	mu      sync.Mutex
	mirrors map[string]*mirror
}

type mirror struct {
	*store.Store
	lock *flock.Flock
	// rebuiltAt is the modification time that rebuiltFile had when the mirror was opened.
	rebuiltAt time.Time
	// mu is held while a base is unpacked, and fetchMu while other commits are, since a commit may be written before
	// its files. They are separate so that a coordinator never waits for a worker in this process that waits for it.
	mu, fetchMu sync.Mutex
	// historyMu is held while history layers are downloaded, so that concurrent jobs share one download.
	historyMu sync.Mutex
	// recentCommits are the last commits that were fetched. The next pack can omit their objects.
	recentCommits []string
	// exchanges has an entry for each recent mission. downloadLocks serialize the downloads of one LFS object.
	exchanges     *lru.Cache[string, *missionExchange]
	downloadLocks [64]sync.Mutex
}

// NewSet returns a set whose mirrors are under stateDirectory.
func NewSet(b *bus.Bus, stateDirectory string) *Set {
	return &Set{bus: b, packs: b, dir: filepath.Join(stateDirectory, "mirrors"), mirrors: map[string]*mirror{}}
}

// Close stops the mirrors' git processes, and releases their locks.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.mirrors {
		m.Close()
		_ = m.lock.Close()
	}
}

func (s *Set) openMirror(repo, base string) (*mirror, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !job.IsValidID(repo) || !job.IsValidID(base) {
		return nil, fmt.Errorf("%q at %q does not name a repository", repo, base)
	}
	rebuiltAt := s.readTimestamp(repo, rebuiltFile)
	if m := s.mirrors[repo]; m != nil {
		if m.rebuiltAt.Equal(rebuiltAt) {
			return m, nil
		}
		// The mirror was emptied, so its caches describe objects that no longer exist.
		delete(s.mirrors, repo)
		m.Close()
		defer m.lock.Close()
	}
	lock, err := acquireSharedLock(filepath.Join(s.dir, repo))
	if err != nil {
		return nil, err
	}
	gitStore, err := store.Open(filepath.Join(s.dir, repo), base)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	m := &mirror{Store: gitStore, lock: lock, rebuiltAt: rebuiltAt}
	m.exchanges, _ = lru.New[string, *missionExchange](64)
	gitStore.OpenExchange = func(ctx context.Context, mission, base string) (git.Exchange, error) {
		exchange, err := s.getExchange(ctx, m, repo, mission, base)
		if err != nil {
			return nil, err
		}
		if err := s.fetchHistory(ctx, exchange, repo, mission, base); err != nil {
			return nil, err
		}
		return exchange, exchange.fetchBase(ctx)
	}
	s.mirrors[repo] = m
	return m, nil
}

// getExchange fetches the submodules of base once for each mission, since a later submitter may have initialized more of them.
func (s *Set) getExchange(ctx context.Context, m *mirror, repo, mission, base string) (*missionExchange, error) {
	key := mission + "/" + base // a mission with a key has the same id after gc has removed it
	if exchange, cached := m.exchanges.Get(key); cached {
		return exchange, nil
	}
	parts, err := s.bus.GetParts(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	for submodulePath, commit := range parts.Submodules {
		if _, err := s.Open(ctx, repo, commit); err != nil {
			return nil, fmt.Errorf("the submodule %s: %w", submodulePath, err)
		}
	}
	exchange := &missionExchange{mirror: m, parts: parts, repoLFS: s.bus.RepoLFSStore(repo), missionLFS: s.bus.MissionLFSStore(mission)}
	m.exchanges.Add(key, exchange)
	return exchange, nil
}

// Open returns a repository's store, after downloading the commit base if the store lacks it.
func (s *Set) Open(ctx context.Context, repo, base string) (*store.Store, error) {
	m, err := s.openMirror(repo, base)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Store, s.downloadBase(ctx, m, repo, base, 0)
}

// maxPackChainLength bounds the packs that a new mirror needs for one base.
const maxPackChainLength = 20

func (s *Set) downloadBase(ctx context.Context, m *mirror, repo, base string, depth int) error {
	if base == "" || m.HasBase(base) {
		return nil
	}
	pack, err := s.packs.FindPack(ctx, repo, base)
	if err == nil && depth > 2*maxPackChainLength {
		err = errors.New("its chain of packs has a cycle")
	}
	if err != nil {
		return fmt.Errorf("find the base commit %s: %w", base, err)
	}
	if err := s.downloadBase(ctx, m, repo, pack.After, depth+1); err != nil {
		return err
	}
	if err := s.packs.ReadPack(ctx, pack, m.Unpack); err != nil {
		return fmt.Errorf("fetch the base commit %s: %w", base, err)
	}
	return m.MarkBase(base)
}

// Fetch returns the store of the assignment's repository, after fetching those of commits that it lacks.
func (s *Set) Fetch(ctx context.Context, assignment *job.Assignment, commits ...string) (*store.Store, error) {
	if _, err := s.Open(ctx, assignment.Repo, assignment.Base); err != nil {
		return nil, err
	}
	m, err := s.openMirror(assignment.Repo, assignment.Base)
	if err != nil {
		return nil, err
	}
	if _, err := s.getExchange(ctx, m, assignment.Repo, assignment.MissionID, assignment.Base); err != nil {
		return nil, err
	}
	m.fetchMu.Lock()
	defer m.fetchMu.Unlock()
	for _, commit := range commits {
		if m.HasObject(commit) {
			continue
		}
		if err := FetchPack(ctx, s.bus, assignment.MissionID, job.PackRequest{Repo: assignment.Repo, Want: commit, Have: m.recentCommits}, m.Unpack); err != nil {
			return nil, fmt.Errorf("fetch commit %s: %w", commit, err)
		}
		m.recentCommits = append(m.recentCommits[max(0, len(m.recentCommits)-7):], commit)
	}
	return m.Store, nil
}

// acquireSharedLock prevents gc and doctor from removing a mirror until the lock is closed, and updates its time of last use.
func acquireSharedLock(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.RLock(); err != nil {
		return nil, err
	}
	_ = os.Chtimes(lock.Path(), time.Time{}, time.Now()) // after an error, gc may remove the mirror sooner
	return lock, nil
}
