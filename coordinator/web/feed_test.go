package web

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestFeedIsSharedNonBlockingAndStopsWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var startCount atomic.Int32
		var runningCount atomic.Int32
		numbers := newFeedRegistry(t.Context(), func(ctx context.Context, _ string, publish func(*int)) error {
			startCount.Add(1)
			runningCount.Add(1)
			defer runningCount.Add(-1)
			for n := range 10_000 {
				publish(&n)
			}
			<-ctx.Done()
			return ctx.Err()
		})
		readerCtx, unsubscribe := context.WithCancel(t.Context())
		numbers.subscribe(readerCtx, "key") // this subscriber never reads
		late := numbers.subscribe(readerCtx, "key")
		synctest.Wait()
		if n, err := late.waitForValue(readerCtx); err != nil || *n != 9_999 || startCount.Load() != 1 {
			t.Errorf("waitForValue returned %v, %v with %d sources, expected 9999 with one source", n, err, startCount.Load())
		}
		time.Sleep(2 * feedIdleTimeout) // advances the fake clock
		if runningCount.Load() != 1 {
			t.Error("the source ended while it had subscribers")
		}
		unsubscribe()
		time.Sleep(2 * feedIdleTimeout)
		numbers.mu.Lock()
		defer numbers.mu.Unlock()
		if runningCount.Load() != 0 || len(numbers.byKey) != 0 {
			t.Error("the source still runs after the idle timeout")
		}
	})
}
