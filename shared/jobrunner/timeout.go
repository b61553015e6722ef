package jobrunner

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// timeoutClock measures the time that counts toward a job's timeout. It uses the monotonic clock, which excludes system suspend.
type timeoutClock struct {
	timer     *time.Timer
	remaining time.Duration
	// runningSince is when the clock was last started or resumed. It is zero while the clock is paused.
	runningSince time.Time
	// elapsed is the total running time, once the clock is stopped.
	elapsed time.Duration
}

// StartTimeout starts the job's timeout. Call it after the fetch and the checkout.
func (j *Job) StartTimeout() {
	j.mu.Lock()
	defer j.mu.Unlock()
	timer := time.AfterFunc(j.Timeout, func() {
		j.cancel(&job.Failure{Cause: job.CauseTaskFailed, Reason: "it timed out after " + j.Timeout.String(), Detail: j.ExtractEvidence()})
	})
	j.clock = timeoutClock{timer: timer, remaining: j.Timeout, runningSince: time.Now()}
}

// StopTimeout cancels the job's timeout, before work that has its own. StartTimeout restarts it at its full duration.
func (j *Job) StopTimeout() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.clock.timer == nil {
		return
	}
	j.clock.timer.Stop()
	elapsed := j.Timeout - j.clock.remaining
	if !j.clock.runningSince.IsZero() {
		elapsed += time.Since(j.clock.runningSince)
	}
	j.clock = timeoutClock{elapsed: elapsed}
}

func (j *Job) getElapsedTime() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.clock.elapsed
}

// SetWaitReason reports what the job waits for, and pauses its timeout until it is called with an empty reason.
func (j *Job) SetWaitReason(reason string, until time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	wait := job.Wait{Reason: j.redactor.String(reason), Until: until}
	if wait == j.heartbeat.Wait {
		return
	}
	j.heartbeat.Wait = wait
	switch c := &j.clock; {
	case c.timer == nil:
	case reason != "" && !c.runningSince.IsZero():
		c.timer.Stop()
		c.remaining -= time.Since(c.runningSince)
		c.runningSince = time.Time{}
	case reason == "" && c.runningSince.IsZero():
		c.timer.Reset(c.remaining)
		c.runningSince = time.Now()
	}
	select {
	case j.heartbeatTrigger <- struct{}{}:
	default:
	}
}
