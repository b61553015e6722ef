package jobrunner

import (
	"log/slog"
	"sync"
	"time"

	"github.com/muster/muster/shared/job"
)

// failureBackoff suspends claims after a job fails with job.CauseWorkerLost. Otherwise one faulty machine would
// claim every task and exhaust its retries.
type failureBackoff struct {
	mu    sync.Mutex
	delay time.Duration
	until time.Time
}

const (
	minFailureBackoff = 500 * time.Millisecond
	maxFailureBackoff = 30 * time.Second
)

func (b *failureBackoff) recordResult(failure *job.Failure) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case failure == nil || failure.Cause == job.CauseTaskFailed:
		b.delay = 0
	case failure.Cause == job.CauseWorkerLost && time.Now().After(b.until):
		b.delay = min(max(2*b.delay, minFailureBackoff), maxFailureBackoff)
		b.until = time.Now().Add(b.delay)
		slog.Warn("this worker failed a job, so it backs off before the next claim", "cause", failure.Reason, "for", b.delay)
	}
}

// getEndChannel returns a channel that receives when the current backoff ends, or nil if there is none.
func (b *failureBackoff) getEndChannel() <-chan time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	if remaining := time.Until(b.until); remaining > 0 {
		return time.After(remaining)
	}
	return nil
}
