package model

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
)

// waitRecorder is an Account that only counts the reported waits.
type waitRecorder struct {
	Account
	waitCount atomic.Int64
}

func (r *waitRecorder) SetWaitReason(reason string, _ time.Time) {
	if reason != "" {
		r.waitCount.Add(1)
	}
}

// simulateCalls has 32 agents make 20 calls of one second each, to a provider that allows getLimit() at once.
func simulateCalls(t *testing.T, getLimit func() int64) (rejectedCount, waitCount int64) {
	var limiter concurrencyLimiter
	var account waitRecorder
	var acceptedCount, rejections atomic.Int64
	var agents sync.WaitGroup
	for range 32 {
		agents.Go(func() {
			for completedCount := 0; completedCount < 20; {
				slot, _ := limiter.acquireSlot(t.Context(), "model", &account)
				if acceptedCount.Add(1) > getLimit() {
					acceptedCount.Add(-1)
					rejections.Add(1)
					time.Sleep(10 * time.Millisecond)
					slot.release(&unavailableError{isRateLimit: true})
					continue
				}
				time.Sleep(time.Second)
				acceptedCount.Add(-1)
				slot.release(nil)
				completedCount++
			}
		})
	}
	agents.Wait()
	return rejections.Load(), account.waitCount.Load()
}

func TestConcurrencyFollowsTheRateLimit(t *testing.T) {
	for name, test := range map[string]struct {
		// The provider allows initialLimit calls for 2 seconds, and then finalLimit.
		initialLimit, finalLimit int64
		maxRejections            int64
		maxDuration              time.Duration
	}{
		"no limit":          {32, 32, 0, 20 * time.Second},
		"8 calls at a time": {8, 8, 80, 100 * time.Second},
		"a temporary limit": {1, 32, 40, 45 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			startTime := time.Now()
			rejectedCount, waitCount := simulateCalls(t, func() int64 {
				if time.Since(startTime) < 2*time.Second {
					return test.initialLimit
				}
				return test.finalLimit
			})
			if rejectedCount > test.maxRejections || time.Since(startTime) > test.maxDuration || (waitCount > 0) != (rejectedCount > 0) {
				t.Errorf("%s: %d rejections and %d reported waits in %v, expected at most %d rejections in %v",
					name, rejectedCount, waitCount, time.Since(startTime), test.maxRejections, test.maxDuration)
			}
		})
	}
}

func TestCanceledWaitHoldsNoSlot(t *testing.T) {
	limiter := concurrencyLimiter{limit: 1}
	first, _ := limiter.acquireSlot(t.Context(), "model", &waitRecorder{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := limiter.acquireSlot(ctx, "model", &waitRecorder{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v, expected context.Canceled", err)
	}
	first.release(nil)
	if limiter.inFlightCount != 0 || len(limiter.waiters) != 0 {
		t.Errorf("%d calls are in flight and %d wait, expected none", limiter.inFlightCount, len(limiter.waiters))
	}
}

func TestCallersSettleAtTheProvidersConcurrencyLimit(t *testing.T) {
	forEachFormatWithFakeClock(t, func(t *testing.T, format ms.Format) {
		const callerCount = 32
		const callsPerCaller = 5
		var inFlightCount atomic.Int64
		h := newInMemoryHarness(t, func(ms.Request) ms.Reply {
			defer inFlightCount.Add(-1)
			if inFlightCount.Add(1) > 8 {
				return ms.Reply{Status: 429, RetryAfter: time.Second}
			}
			time.Sleep(3 * time.Second)
			return ms.ReplyText("Done.")
		})
		startTime := time.Now()
		var callers sync.WaitGroup
		for range callerCount {
			callers.Go(func() {
				for range callsPerCaller {
					if _, err := (testHarness{h.Server, newFakeAccount(t), h.providers}).sendChat(format); err != nil {
						t.Error(err)
					}
				}
			})
		}
		callers.Wait()
		// At exactly 8 concurrent calls, they take 60 s.
		if rejectedCount := h.RequestCount() - callerCount*callsPerCaller; rejectedCount > 40 || time.Since(startTime) > 100*time.Second {
			t.Errorf("%d calls were rejected in %v, expected at most 40 in 100s", rejectedCount, time.Since(startTime))
		}
	})
}
