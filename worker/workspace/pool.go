package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// Pool manages the workspaces under a state directory, which several processes may share.
type Pool struct {
	stateDirectory string

	mu          sync.Mutex
	idle        map[poolKey][]*Workspace
	lockedRoots map[string]bool
	// peakHeldCount is the maximum number of workspaces that were locked at the same time.
	peakHeldCount int
	closed        chan struct{}
	// sharesCache is true if no job writes a cache directly, so that attempts can read the cache of the gate runs.
	sharesCache bool
	// records holds snapshot records by directory.
	records *lru.Cache[string, *snapshotRecord]
}

const maxCachedRecords = 256

type poolKey struct{ repo, kind string }

// NewPool first cleans up after workers that were killed. With sharesCache, all workspaces of a repository have the same Cache.
func NewPool(stateDirectory string, sharesCache bool) (*Pool, error) {
	p := &Pool{stateDirectory: stateDirectory, idle: map[poolKey][]*Workspace{}, lockedRoots: map[string]bool{}, closed: make(chan struct{}), sharesCache: sharesCache}
	p.records, _ = lru.New[string, *snapshotRecord](maxCachedRecords) // it fails only for a size below 1
	locks, err := fs.Glob(os.DirFS(stateDirectory), "work/*/*.lock")
	for _, name := range locks {
		lock := flock.New(filepath.Join(stateDirectory, name))
		if locked, _ := lock.TryLock(); locked {
			err = errors.Join(err, discardIfUnclean(strings.TrimSuffix(lock.Path(), ".lock")))
		}
		_ = lock.Close()
	}
	if err != nil {
		return nil, err
	}
	go p.trimPeriodically()
	return p, nil
}

// Acquire returns a workspace in which the assignment's start commit is checked out.
func (p *Pool) Acquire(ctx context.Context, gitStore *store.Store, assignment *job.Assignment) (*Workspace, error) {
	k := poolKey{assignment.Repo, string(job.KindAttempt)}
	if assignment.Kind == job.KindGate || assignment.Kind == job.KindReadOnlyCheckout || assignment.Kind == SetupKind {
		k.kind = string(assignment.Kind)
	}
	err := p.CheckDiskSpace()
	if err != nil {
		return nil, fmt.Errorf("no workspace could be created: %w", err)
	}
	var exchange git.Exchange
	if gitStore.OpenExchange != nil {
		exchange, err = gitStore.OpenExchange(ctx, assignment.MissionID, assignment.Base)
		if err != nil {
			return nil, err
		}
	}
	// A command can leave a workspace in a state that git cannot reset. The second attempt does not reuse an idle
	// workspace.
	for try := 0; try < 2 && ctx.Err() == nil; try++ {
		var w *Workspace
		w, err = p.findOrCreateWorkspace(k, gitStore, try == 0)
		if err != nil {
			break
		}
		w.Exchange = exchange
		err = w.checkOutCommit(ctx, assignment.StartCommit, assignment.Base)
		if err == nil {
			return w, nil
		}
		p.Discard(w)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("no workspace could be created: %w", err)
}

// findOrCreateWorkspace prefers the most recently used idle workspace, whose caches are the most current.
func (p *Pool) findOrCreateWorkspace(k poolKey, gitStore *store.Store, reuse bool) (*Workspace, error) {
	p.mu.Lock()
	if idle := p.idle[k]; reuse && len(idle) > 0 {
		defer p.mu.Unlock()
		p.idle[k] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	w, err := p.lockFreeWorkspace(k)
	p.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if err := w.open(gitStore); err != nil {
		p.Discard(w)
		return nil, err
	}
	return w, nil
}

func (p *Pool) lockFreeWorkspace(k poolKey) (*Workspace, error) {
	dir := filepath.Join(p.stateDirectory, "work", k.repo)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for n := 1; ; n++ {
		root := filepath.Join(dir, fmt.Sprintf("%s-%d", k.kind, n))
		if p.lockedRoots[root] {
			continue
		}
		lock := flock.New(root + ".lock")
		locked, err := lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked {
			p.lockedRoots[root] = true
			p.peakHeldCount = max(p.peakHeldCount, len(p.lockedRoots))
			cache := p.GetGateCache(k.repo)
			if k.kind == string(job.KindAttempt) && !p.sharesCache {
				cache = filepath.Join(filepath.Dir(cache), attemptCacheName)
			}
			return &Workspace{key: k, root: root, lock: lock, Cache: cache, cacheLock: flock.New(cache + ".lock"), lastUsed: time.Now()}, nil
		}
	}
}

// The names of a repository's caches are equally long, so that their paths can replace each other.
const (
	gateCacheName    = "gate"
	attemptCacheName = "task"
)

// GetGateCache returns the Cache of a repository's gate runs and setup.
func (p *Pool) GetGateCache(repo string) string {
	return filepath.Join(p.stateDirectory, "cache", repo, gateCacheName)
}

// Release returns w to the pool. No process may be running in it.
func (p *Pool) Release(w *Workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.lastUsed = time.Now()
	p.idle[w.key] = append(p.idle[w.key], w)
}

// Discard releases a workspace that must not be reused. The next process that locks its directory deletes it.
func (p *Pool) Discard(w *Workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unlockWorkspace(w)
}

// unlockWorkspace sets the lock files' modification time to the time of the last use, which ListDirectories reads.
func (p *Pool) unlockWorkspace(w *Workspace) {
	for _, lock := range []*flock.Flock{w.lock, w.cacheLock} {
		_ = os.Chtimes(lock.Path(), time.Time{}, w.lastUsed)
		_ = lock.Close()
	}
	delete(p.lockedRoots, w.root)
}

// Close unlocks the idle workspaces, and keeps their files for the next process.
func (p *Pool) Close() {
	close(p.closed)
	p.unlockIdleWorkspaces(time.Now())
}
