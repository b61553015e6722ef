package jobrunner

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

const (
	readinessInterval = 100 * time.Millisecond
	// maxExemptFailures limits the retries of a job that fills the disk itself.
	maxExemptFailures = 5
	trackedWorkCount  = 4096
)

// MirrorRepair rebuilds a repository's mirror if it is corrupt or lacks objects of commit.
// It reports whether any process has rebuilt the mirror after since.
type MirrorRepair func(ctx context.Context, repo, base, commit string, since time.Time) (repaired bool)

type mirrorRepairKey struct{}

// WithMirrorRepair returns a context whose servers call repair after a job fails with job.CauseWorkerLost.
func WithMirrorRepair(ctx context.Context, repair MirrorRepair) context.Context {
	return context.WithValue(ctx, mirrorRepairKey{}, repair)
}

// workKey identifies a task, or the gate runs of one commit.
type workKey struct{ mission, task, commit string }

// machineFaults distinguishes failures that a full disk or a corrupt mirror caused from failures of the job itself.
type machineFaults struct {
	lastUnready atomic.Pointer[readinessFault]
	// lastDiskFull is the latest readiness fault that was syscall.ENOSPC.
	lastDiskFull atomic.Pointer[readinessFault]
	exemptCounts *lru.Cache[workKey, int]
}

type readinessFault struct {
	time  time.Time
	cause error
}

func newMachineFaults() *machineFaults {
	exemptCounts, _ := lru.New[workKey, int](trackedWorkCount) // only a size below 1 fails
	return &machineFaults{exemptCounts: exemptCounts}
}

func (s *Server) sampleReadiness() {
	err := s.checkReadiness()
	if err == nil {
		return
	}
	fault := &readinessFault{time.Now(), err}
	s.faults.lastUnready.Store(fault)
	if errors.Is(err, syscall.ENOSPC) {
		s.faults.lastDiskFull.Store(fault)
	}
}

// CheckWrites returns an error if the disk has been full since the job started. A command can ignore a failed write,
// so nothing that the job has produced may then be kept: no change, verdict, saved progress, snapshot or cache.
func (j *Job) CheckWrites() error {
	if j.server == nil { // only a Server has a disk probe
		return nil
	}
	j.server.sampleReadiness()
	if fault := j.server.faults.lastDiskFull.Load(); fault != nil && fault.time.After(j.startTime) {
		return fmt.Errorf("the job's files may be incomplete: %w", fault.cause)
	}
	return nil
}

// monitorReadiness samples CheckReady, to detect a disk that is full during only part of a job.
func (s *Server) monitorReadiness(ctx context.Context) {
	for retry.Sleep(ctx, readinessInterval) == nil {
		if s.busySlots.Load() > 0 {
			s.sampleReadiness()
		}
	}
}

// attributeFailure returns a job.CauseInterrupted failure, which counts toward no retry limit, if the machine
// had a fault after startTime. Otherwise it returns jobErr.
func (s *Server) attributeFailure(ctx context.Context, assignment *job.Assignment, startTime time.Time, jobErr error) error {
	failure := job.AsFailure(jobErr)
	if failure == nil || errors.Is(jobErr, job.ErrJobEnded) {
		return jobErr
	}
	if failure.Cause != job.CauseTaskFailed && failure.Cause != job.CauseWorkerLost && failure.Cause != job.CauseFatal {
		return jobErr
	}
	cause := s.findMachineFault(ctx, assignment, startTime, jobErr)
	if cause == nil {
		return jobErr
	}
	key := workKey{mission: assignment.MissionID, commit: assignment.StartCommit}
	if input := assignment.TaskInput(); input != nil {
		key = workKey{mission: assignment.MissionID, task: input.Task.ID}
	}
	count, _ := s.faults.exemptCounts.Get(key)
	if count >= maxExemptFailures {
		return &job.Failure{Cause: failure.Cause, Reason: failure.Reason + "; meanwhile " + cause.Error(), Detail: failure.Detail}
	}
	s.faults.exemptCounts.Add(key, count+1)
	return job.Failf(job.CauseInterrupted, "%v", cause)
}

func (s *Server) findMachineFault(ctx context.Context, assignment *job.Assignment, startTime time.Time, jobErr error) error {
	s.sampleReadiness()
	if unready := s.faults.lastUnready.Load(); unready != nil && unready.time.After(startTime) {
		return unready.cause
	}
	if errors.Is(jobErr, syscall.ENOSPC) || errors.Is(jobErr, syscall.EDQUOT) {
		return jobErr
	}
	repair, canRepair := ctx.Value(mirrorRepairKey{}).(MirrorRepair)
	mayBeMirror := job.AsFailure(jobErr).Cause == job.CauseWorkerLost && !errors.Is(jobErr, bus.ErrUnavailable)
	if canRepair && mayBeMirror && repair(ctx, assignment.Repo, assignment.Base, assignment.StartCommit, startTime) {
		return errors.New("the worker's mirror was corrupt, and is rebuilt")
	}
	return nil
}
