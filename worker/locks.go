package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/worker/lock"
)

const (
	// lockWaitTimeout is how long a job waits for its locks before it returns the task to the coordinator.
	lockWaitTimeout    = 10 * time.Minute
	lockRetryInterval  = 100 * time.Millisecond
	lockReleaseTimeout = time.Second
)

// acquireLocks acquires the lease on a job's files, and renews it until release is called.
//
// The coordinator starts no overlapping attempts, so the files are normally free. A failed renewal does not end the
// job, because the job id is the fencing token.
func (w *worker) acquireLocks(ctx context.Context, j *jobrunner.Job, handler *jobHandler) (release func(), err error) {
	if len(handler.locks) == 0 {
		return func() {}, nil
	}
	lease := lock.Lease{
		Scope: j.MissionID + "/" + j.Repo, Holder: j.TaskInput().Task.ID, Token: int64(j.JobID), Patterns: handler.locks, TTL: job.HeartbeatTimeout,
	}
	for _, jobID := range handler.displacedJobs {
		lease.Displaces = append(lease.Displaces, int64(jobID))
	}
	if err := waitForLease(ctx, w.Locks, lease, j.SetWaitReason); err != nil {
		return nil, err
	}
	renewalCtx, stopRenewal := context.WithCancel(context.WithoutCancel(ctx))
	var renewal sync.WaitGroup
	renewal.Go(func() {
		for retry.Sleep(renewalCtx, job.HeartbeatInterval) == nil {
			if err := w.Locks.Acquire(renewalCtx, lease); err != nil {
				slog.Debug("a lease was not renewed", "mission", j.MissionID, "task", lease.Holder, "error", err)
			}
		}
	})
	return func() {
		stopRenewal()
		renewal.Wait()
		releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockReleaseTimeout)
		defer cancel()
		_ = w.Locks.Release(releaseCtx, lease) // after a failure, the lease expires at its TTL
	}, nil
}

// waitForLease retries until it has lease or lockWaitTimeout has passed. It reports each failure to setWaitReason.
//
// The timeout fails with job.CauseInterrupted, which counts toward no retry limit, so an outage of any length only
// delays the task. Returning the task lets a worker that can reach Redis claim it.
func waitForLease(ctx context.Context, locks lock.Store, lease lock.Lease, setWaitReason func(reason string, until time.Time)) error {
	defer setWaitReason("", time.Time{})
	err := retry.Do(ctx, retry.Policy{Delay: lockRetryInterval, Timeout: lockWaitTimeout}, func() error {
		err := locks.Acquire(ctx, lease)
		if err != nil {
			setWaitReason(describeLockWait(err), time.Time{})
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return job.Failf(job.CauseInterrupted, "it waited %s for %s: %v", lockWaitTimeout, describeLockWait(err), err)
}

// describeLockWait returns the wait reason for an error from lock.Store.Acquire.
func describeLockWait(err error) string {
	if held, isHeld := errors.AsType[*lock.HeldError](err); isHeld {
		return fmt.Sprintf("the lock on %s, which task %s holds", held.Pattern, held.Holder)
	}
	return "Redis, which is unavailable"
}
