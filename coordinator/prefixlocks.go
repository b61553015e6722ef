package coordinator

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

const (
	// prefixTTL is just below the shortest time for which a provider keeps an unused cache entry.
	prefixTTL = 290 * time.Second
	// prefixPollTimeout is how long one request waits for a lock. It is below the bus's request timeout.
	prefixPollTimeout = 2 * time.Second
)

// prefixLocks lets one call of a mission write each prompt prefix to the provider's cache, while the others wait. It is
// not stored, since losing it costs only one more wait.
type prefixLocks struct {
	mu    sync.Mutex
	byKey map[string]*prefixLock
}

type prefixLock struct {
	writerID job.ID
	usedAt   time.Time
	// writing is done once the writer has unlocked the prefix or reached job.PrefixLockTimeout.
	writing     context.Context
	stopWriting context.CancelFunc
}

func newPrefixLocks() *prefixLocks { return &prefixLocks{byKey: map[string]*prefixLock{}} }

func (locks *prefixLocks) registerRoutes(routes bus.Routes) {
	bus.AddRoute(routes, job.LockPrefix, locks.handleLock)
	bus.AddRoute(routes, job.UnlockPrefix, locks.handleUnlock)
}

func (locks *prefixLocks) handleLock(_ context.Context, request job.PrefixRequest) (job.PrefixStatus, error) {
	timeout := time.After(prefixPollTimeout)
	for {
		status, unlocked := locks.tryLock(request)
		if status != job.PrefixBusy {
			return status, nil
		}
		select {
		case <-unlocked:
		case <-timeout:
			return status, nil
		}
	}
}

// tryLock returns the prefix's status. With job.PrefixBusy, unlocked is closed when that changes.
func (locks *prefixLocks) tryLock(request job.PrefixRequest) (status job.PrefixStatus, unlocked <-chan struct{}) {
	locks.mu.Lock()
	defer locks.mu.Unlock()
	maps.DeleteFunc(locks.byKey, func(_ string, lock *prefixLock) bool { return time.Since(lock.usedAt) > prefixTTL })
	lock := locks.byKey[request.Key]
	if lock == nil {
		lock = &prefixLock{writerID: request.JobID}
		lock.writing, lock.stopWriting = context.WithTimeout(context.Background(), job.PrefixLockTimeout)
		locks.byKey[request.Key] = lock
	}
	lock.usedAt = time.Now()
	switch {
	case lock.writing.Err() != nil:
		return job.PrefixReady, nil
	case lock.writerID == request.JobID:
		return job.PrefixGranted, nil
	}
	return job.PrefixBusy, lock.writing.Done()
}

func (locks *prefixLocks) handleUnlock(_ context.Context, request job.PrefixRequest) (job.Empty, error) {
	locks.mu.Lock()
	defer locks.mu.Unlock()
	if lock := locks.byKey[request.Key]; lock != nil && lock.writerID == request.JobID {
		lock.stopWriting()
		if !request.IsCached {
			delete(locks.byKey, request.Key)
		}
	}
	return job.Empty{}, nil
}
