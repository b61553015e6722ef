package coordinator

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/shared/job"
)

func TestOneCallWritesEachPrefix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := newPrefixLocks()
		expectStatus := func(id job.ID, key string, expected job.PrefixStatus, expectedDelay time.Duration) {
			t.Helper()
			startTime := time.Now()
			status, _ := locks.handleLock(t.Context(), job.PrefixRequest{JobID: id, Key: key})
			if delay := time.Since(startTime); status != expected || delay != expectedDelay {
				t.Errorf("job %d got %q after %v, expected %q after %v", id, status, delay, expected, expectedDelay)
			}
		}
		unlockLater := func(id job.ID, isCached bool) {
			time.AfterFunc(time.Second, func() {
				_, _ = locks.handleUnlock(t.Context(), job.PrefixRequest{JobID: id, Key: "a", IsCached: isCached})
			})
		}
		expectStatus(1, "a", job.PrefixGranted, 0)
		expectStatus(1, "a", job.PrefixGranted, 0) // a repeated request
		unlockLater(1, false)
		expectStatus(2, "a", job.PrefixGranted, time.Second)
		unlockLater(2, true)
		expectStatus(3, "a", job.PrefixReady, time.Second)
		expectStatus(4, "a", job.PrefixReady, 0)

		time.Sleep(prefixTTL + time.Second)
		expectStatus(5, "a", job.PrefixGranted, 0) // and its worker dies
		expectStatus(6, "b", job.PrefixGranted, 0)
		expectStatus(7, "a", job.PrefixBusy, prefixPollTimeout)
		expectStatus(7, "a", job.PrefixBusy, prefixPollTimeout)
		expectStatus(7, "a", job.PrefixReady, job.PrefixLockTimeout-2*prefixPollTimeout)
	})
}
