package model

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"
)

// decreaseFactor is the share of the concurrent calls that remains allowed after a rate limit error.
const decreaseFactor = 0.75

// rateLimitWindow is the period over which providers count requests and tokens.
const rateLimitWindow = time.Minute

// concurrencyLimiter adapts the number of concurrent calls of one model to its provider's rate limit, as TCP's
// congestion control does. The zero value has no limit. A rate limit error lowers the limit to at most the calls that
// the provider has accepted. Each success then raises it: by one below slowStartThreshold or after a rateLimitWindow
// without an error, and otherwise by one for each full round of calls.
type concurrencyLimiter struct {
	mu            sync.Mutex
	inFlightCount int
	// limit is 0 until the first rate limit error.
	limit, slowStartThreshold float64
	// decreaseCount numbers the multiplicative decreases, so that the errors of one burst cause only one.
	decreaseCount     int
	lastRejectionTime time.Time
	waiters           []*callSlot
}

// callSlot is the right to have one call in flight.
type callSlot struct {
	limiter *concurrencyLimiter
	granted chan struct{}
	// decreaseCount is that of the limiter when the slot was granted.
	decreaseCount int
}

// acquireSlot blocks until another call of model may start, in the order of the requests. The caller must release the slot.
func (l *concurrencyLimiter) acquireSlot(ctx context.Context, model string, account Account) (*callSlot, error) {
	slot := &callSlot{limiter: l, granted: make(chan struct{})}
	l.mu.Lock()
	l.waiters = append(l.waiters, slot)
	l.grantSlots()
	isGranted := len(l.waiters) == 0
	l.mu.Unlock()
	if isGranted {
		return slot, nil
	}
	account.SetWaitReason("other calls of "+model+" to end, since its provider has reported a rate limit", time.Time{})
	defer account.SetWaitReason("", time.Time{})
	select {
	case <-slot.granted:
		return slot, nil
	case <-ctx.Done():
		slot.release(context.Cause(ctx))
		return nil, context.Cause(ctx)
	}
}

func (l *concurrencyLimiter) grantSlots() {
	for len(l.waiters) > 0 && (l.limit == 0 || l.inFlightCount < int(l.limit)) {
		l.inFlightCount++
		l.waiters[0].decreaseCount = l.decreaseCount
		close(l.waiters[0].granted)
		l.waiters = l.waiters[1:]
	}
}

// release ends the slot's call, or its wait. outcome is nil if the call succeeded.
func (s *callSlot) release(outcome error) {
	l := s.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	if index := slices.Index(l.waiters, s); index >= 0 {
		l.waiters = slices.Delete(l.waiters, index, index+1)
		return
	}
	if unavailable, ok := errors.AsType[*unavailableError](outcome); ok && unavailable.isRateLimit {
		l.decreaseLimit(s)
	} else if outcome == nil && len(l.waiters) > 0 { // a limit that is not reached has not been tested
		l.increaseLimit()
	}
	l.inFlightCount--
	l.grantSlots()
}

func (l *concurrencyLimiter) decreaseLimit(rejected *callSlot) {
	if rejected.decreaseCount == l.decreaseCount {
		l.decreaseCount++
		l.limit = decreaseFactor * float64(l.inFlightCount)
		l.slowStartThreshold = math.Floor(l.limit / 2)
	}
	l.lastRejectionTime = time.Now()
	l.limit = max(1, min(l.limit, float64(l.inFlightCount-1)))
}

func (l *concurrencyLimiter) increaseLimit() {
	if l.limit < l.slowStartThreshold || time.Since(l.lastRejectionTime) > rateLimitWindow {
		l.limit++
	} else {
		l.limit += 1 / l.limit
	}
}
