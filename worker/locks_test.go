package worker

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker/lock"
)

// unavailableStore fails until recoveryTime.
type unavailableStore struct {
	lock.Store
	recoveryTime time.Time
}

func (s unavailableStore) Acquire(ctx context.Context, lease lock.Lease) error {
	if time.Now().Before(s.recoveryTime) {
		return errors.New("connection refused")
	}
	return s.Store.Acquire(ctx, lease)
}

func TestLongRedisOutageIsReportedAndCountsTowardNoRetryLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const expectedTimeoutCount = 7
		store := unavailableStore{lock.NewMemory(), time.Now().Add(expectedTimeoutCount*lockWaitTimeout + time.Minute)}
		lease := lock.Lease{Scope: "m/r", Holder: "A", Token: 1, Patterns: []string{"a"}, TTL: time.Minute}
		reasons := map[string]bool{}
		timeoutCount := 0
		for {
			err := waitForLease(t.Context(), store, lease, func(reason string, _ time.Time) { reasons[reason] = true })
			if err == nil {
				break
			}
			if cause := job.AsFailure(err).Cause; cause != job.CauseInterrupted {
				t.Fatalf("the cause %q counts toward a retry limit: %v", cause, err)
			}
			timeoutCount++
		}
		if timeoutCount != expectedTimeoutCount || !reasons["Redis, which is unavailable"] {
			t.Errorf("the wait timed out %d times, with the reasons %v", timeoutCount, reasons)
		}
	})
}

// acquireTestLocks locks the file a for job jobID of task taskID.
func acquireTestLocks(ctx context.Context, locks lock.Store, taskID string, jobID job.ID, displacedJobs ...job.ID) (release func(), err error) {
	payload := &job.AttemptPayload{TaskInput: job.TaskInput{Task: &spec.Task{ID: taskID}}, Locks: []string{"a"}, DisplacedJobs: displacedJobs}
	j := &jobrunner.Job{Assignment: &job.Assignment{JobID: jobID, Payload: payload}}
	w := &worker{Config: Config{Locks: locks}}
	return w.acquireLocks(ctx, j, newAttemptHandler(payload))
}

func TestRenewedLeaseBlocksAnotherJobUntilItIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const holdDuration = 4 * job.HeartbeatTimeout
		locks := lock.NewMemory()
		releaseFirst, err := acquireTestLocks(t.Context(), locks, "A", 1)
		gittest.RequireNoError(t, err)
		time.AfterFunc(holdDuration, releaseFirst)
		startTime := time.Now()
		releaseSecond, err := acquireTestLocks(t.Context(), locks, "B", 2)
		gittest.RequireNoError(t, err)
		releaseSecond()
		if elapsed := time.Since(startTime); elapsed < holdDuration || elapsed > holdDuration+lockRetryInterval {
			t.Errorf("the second job waited %s; expected %s", elapsed, holdDuration)
		}
	})
}

func TestLeaseOfADisplacedJobIsTakenOverImmediately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := lock.NewMemory()
		releaseDisplaced, err := acquireTestLocks(t.Context(), locks, "A", 1)
		gittest.RequireNoError(t, err)
		defer releaseDisplaced()
		ctx, cancel := context.WithTimeout(t.Context(), lockRetryInterval/2)
		defer cancel()
		release, err := acquireTestLocks(ctx, locks, "A", 2, 1)
		gittest.RequireNoError(t, err)
		release()
	})
}

func TestWaitForALeaseNamesItsHolderAndEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := lock.NewMemory()
		gittest.RequireNoError(t, locks.Acquire(t.Context(), lock.Lease{Holder: "A", Token: 1, Patterns: []string{"a"}, TTL: time.Hour}))
		ctx, cancel := context.WithTimeoutCause(t.Context(), lockRetryInterval/2, job.ErrJobEnded)
		defer cancel()
		var reasons []string
		lease := lock.Lease{Holder: "B", Token: 2, Patterns: []string{"a"}, TTL: time.Hour}
		err := waitForLease(ctx, locks, lease, func(reason string, _ time.Time) { reasons = append(reasons, reason) })
		expected := []string{"the lock on a, which task A holds", ""}
		if !errors.Is(err, job.ErrJobEnded) || !slices.Equal(reasons, expected) {
			t.Errorf("got %v after the wait reasons %q; expected %v after %q", err, reasons, job.ErrJobEnded, expected)
		}
	})
}
