package jobrunner

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/truncate"
)

const (
	maxOutputBytes = 1 << 20
	maxReasonBytes = 500
	// MaxDetailBytes is how much command output goes into a job.Failure's Detail.
	MaxDetailBytes = 6 << 10
)

// Job is a running job on its worker.
type Job struct {
	*job.Assignment
	Slot int
	// Output is the log that `muster logs` prints.
	Output *headtail.Buffer
	// Result collects the result payload while the job runs. The runner sets Change.Edits and the other fields.
	Result job.Result

	server    *Server
	startTime time.Time
	cancel    context.CancelCauseFunc
	// heartbeatTrigger requests an immediate heartbeat.
	heartbeatTrigger chan struct{}
	progressWriter   progressWriter

	mu        sync.Mutex
	redactor  *redact.Redactor
	heartbeat job.Heartbeat
	clock     timeoutClock
}

func newJob(s *Server, assignment *job.Assignment, slot int) *Job {
	return &Job{
		Assignment: assignment, Slot: slot, Output: headtail.New(maxOutputBytes), server: s, redactor: s.Redactor, startTime: time.Now(),
		heartbeatTrigger: make(chan struct{}, 1), heartbeat: job.Heartbeat{JobID: assignment.JobID},
	}
}

func (j *Job) run(ctx, reportCtx context.Context) {
	ctx, j.cancel = context.WithCancelCause(job.WithAssignment(ctx, j.Assignment))
	defer j.cancel(nil)
	routes := bus.Routes{}
	bus.AddRoute(routes, job.StopJob, func(context.Context, job.Empty) (job.Empty, error) {
		j.cancel(job.ErrJobEnded)
		return job.Empty{}, nil
	})
	bus.AddRoute(routes, job.ReadOutput, func(context.Context, job.Empty) ([]byte, error) { return j.getRedactedOutput(), nil })
	if stop, err := j.server.Bus.Serve(ctx, bus.RunnerAddress(j.MissionID, j.JobID), routes); err == nil {
		defer stop()
	}
	heartbeatCtx, stopHeartbeats := context.WithCancel(reportCtx)
	defer stopHeartbeats()
	go j.runHeartbeatLoop(heartbeatCtx)

	logEnd := j.logStart()
	edits, err := j.runCatchingPanic(ctx)
	j.StopTimeout()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = j.CheckWrites()
	}
	if attributed := j.server.attributeFailure(reportCtx, j.Assignment, j.startTime, err); !errors.Is(attributed, err) {
		err = attributed
		j.Result.Gate = job.GateResult{}
	}
	logEnd(err)
	if !errors.Is(err, job.ErrJobEnded) {
		err = j.reportResult(reportCtx, edits, job.AsFailure(err))
	}
	if err != nil && !errors.Is(err, job.ErrJobEnded) {
		j.Logger().Warn("failed to report a job result", "error", err)
	}
}

// runCatchingPanic converts a panic to a fatal failure, which stops only this job's mission.
func (j *Job) runCatchingPanic(ctx context.Context) (edits []byte, err error) {
	err = job.CatchPanic(func() (err error) {
		edits, err = j.server.Run(ctx, j)
		return err
	})
	if panicErr, panicked := errors.AsType[*job.PanicError](err); panicked {
		return nil, panicErr.AsFatal("worker")
	}
	return edits, err
}

func (j *Job) reportResult(ctx context.Context, edits []byte, failure *job.Failure) error {
	result := j.Result
	result.JobID = j.JobID
	result.Conclusion.Summary = truncate.Middle(strings.TrimSpace(j.Redact(result.Conclusion.Summary)), job.MaxSummaryBytes)
	if failure != nil {
		reason := strings.Join(strings.Fields(j.Redact(failure.Reason)), " ")
		detail := j.Redact(failure.Detail)
		result.Failure = &job.Failure{
			Cause:  failure.Cause,
			Reason: truncate.KeepPrefix(reason, maxReasonBytes, ""),
			Detail: truncate.Middle(detail, 2*MaxDetailBytes),
		}
	}
	var err error
	result.Change.Edits, err = j.StoreBlob(ctx, edits)
	if err == nil {
		result.Output, err = j.StoreBlob(ctx, j.getRedactedOutput())
	}
	if err != nil {
		result = job.Result{JobID: j.JobID, Failure: job.Failf(job.CauseWorkerLost, "its result could not be stored: %v", err)}
	}
	j.server.backoff.recordResult(result.Failure)
	_, err = callOwner(ctx, j, job.FinishJob, result)
	return err
}

func (j *Job) getRedactedOutput() []byte { return []byte(j.Redact(string(j.Output.Bytes()))) }

// ExtractEvidence returns the part of the job's output so far that explains a failure.
func (j *Job) ExtractEvidence() string {
	return evidence.Extract(string(j.Output.Bytes()), MaxDetailBytes)
}

// AddSecrets adds values that are redacted for this job only.
func (j *Job) AddSecrets(secrets ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.redactor = j.redactor.WithSecrets(secrets...)
}

// Redact replaces the secrets in text.
func (j *Job) Redact(text string) string {
	j.mu.Lock()
	redactor := j.redactor
	j.mu.Unlock()
	return redactor.String(text)
}
