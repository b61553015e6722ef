package capacity

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/worker/process"
)

const (
	// waitReportDelay keeps the short waits for a permit out of a job's status.
	waitReportDelay = 250 * time.Millisecond
	// WaitReason is what a job without a permit waits for.
	WaitReason = "other jobs' commands to free CPU or memory"
)

// Job is the limiter's record of a running job. A nil *Job has no limits.
type Job struct {
	limiter       *Limiter
	measureLoad   func() process.Load
	setWaitReason func(reason string, until time.Time)

	// The limiter's mutex guards the remaining fields.
	hasPermit bool
	// granted is closed when the job gets a permit. It is nil unless a caller waits for that, and waiterCount counts those.
	granted     chan struct{}
	waiterCount int
	// programCount counts the programs that run, and modelCallCount the calls during which the job is idle.
	programCount, modelCallCount int
	load                         process.Load
	peakMemory                   int64
	grantedAt, nextSampleAt      time.Time
}

// AddJob adds a job whose commands measureLoad samples. It returns nil for a nil limiter. The caller must call Close.
func (l *Limiter) AddJob(measureLoad func() process.Load, setWaitReason func(reason string, until time.Time)) *Job {
	if l == nil {
		return nil
	}
	j := &Job{limiter: l, measureLoad: measureLoad, setWaitReason: setWaitReason}
	l.updateState(func() { l.jobs[j] = struct{}{} })
	sendSignal(l.sampleRequests)
	return j
}

// Close removes the job from its limiter.
func (j *Job) Close() {
	j.updateState(func() { delete(j.limiter.jobs, j) })
}

func (j *Job) updateState(change func()) {
	if j != nil {
		j.limiter.updateState(change)
	}
}

// AcquirePermit blocks until the job has a permit, which it may have already.
func (j *Job) AcquirePermit(ctx context.Context) error {
	var granted chan struct{}
	j.updateState(func() { granted = j.requestPermit() })
	if granted == nil {
		return nil
	}
	defer j.updateState(j.withdrawRequest)
	for reportTimer := time.After(waitReportDelay); ; {
		select {
		case <-granted:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-reportTimer:
			j.setWaitReason(WaitReason, time.Time{})
			defer j.setWaitReason("", time.Time{}) //nolint:gocritic,revive // the timer fires once
		}
	}
}

// requestPermit returns the channel to wait on, or nil if the job has a permit.
func (j *Job) requestPermit() chan struct{} {
	if j.hasPermit {
		return nil
	}
	if j.granted == nil {
		j.granted = make(chan struct{})
		j.limiter.waiters = append(j.limiter.waiters, j)
	}
	j.waiterCount++
	return j.granted
}

func (j *Job) withdrawRequest() {
	j.waiterCount--
	if j.waiterCount == 0 && j.granted != nil {
		j.granted = nil
		j.limiter.waiters = slices.DeleteFunc(j.limiter.waiters, func(other *Job) bool { return other == j })
	}
}

func (j *Job) grantPermit() {
	close(j.granted)
	j.granted = nil
	j.hasPermit = true
	j.load = process.Load{RunnableCount: 1}
	j.grantedAt = time.Now()
	j.nextSampleAt = j.grantedAt.Add(minSampleInterval)
}

// ReleasePermit releases the job's permit, if it has one.
func (j *Job) ReleasePermit() { j.updateState(j.releasePermit) }

func (j *Job) releasePermit() {
	if j.hasPermit {
		l := j.limiter
		l.commandMemory = max(minCommandMemory, j.peakMemory, l.commandMemory-l.commandMemory/16)
	}
	j.hasPermit = false
	j.peakMemory = 0
	j.load.RunnableCount = 0
}

// StartProgram acquires a permit for a program. The caller must call end when the program has exited.
func (j *Job) StartProgram(ctx context.Context) (end func(), err error) {
	if err := j.AcquirePermit(ctx); err != nil {
		return nil, err
	}
	j.updateState(func() { j.programCount++ })
	return func() {
		j.updateState(func() {
			j.programCount--
			j.releasePermit()
		})
	}, nil
}

// IsContended reports whether the worker runs more jobs than it would if they were all active.
func (j *Job) IsContended() bool {
	if j == nil {
		return false
	}
	j.limiter.mu.Lock()
	defer j.limiter.mu.Unlock()
	return len(j.limiter.jobs) > minActiveJobCount
}

func (j *Job) hasProcesses() bool { return j.hasPermit || j.programCount > 0 }

func (j *Job) isIdle() bool {
	return j.granted == nil && j.load.RunnableCount == 0 && (j.hasPermit || j.modelCallCount > 0)
}

// recordSample discards a sample that was taken before the job's current command started, or after it ended.
func (j *Job) recordSample(sampledAt time.Time, load process.Load) {
	if !j.hasProcesses() || sampledAt.Before(j.nextSampleAt) {
		return
	}
	j.load = load
	j.nextSampleAt = sampledAt.Add(min(max(sampledAt.Sub(j.grantedAt)/4, minSampleInterval), maxSampleInterval))
	if j.hasPermit {
		j.peakMemory = max(j.peakMemory, load.Memory)
		j.limiter.commandMemory = max(j.limiter.commandMemory, load.Memory)
	}
}
