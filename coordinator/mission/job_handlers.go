package mission

import (
	"fmt"
	"time"

	"github.com/muster/muster/shared/job"
)

// jobHandler is everything that differs between job kinds in the state machine. Handlers have no state.
type jobHandler interface {
	// applyStarted and applyEnded update the mission for the job's two events. They also run during
	// a replay, so they must not emit events.
	applyStarted(m *Mission, j *Job, e *Event)
	applyEnded(m *Mission, j *Job, e *Event, ended *JobEnded)

	buildPayload(c *jobController, j *Job) job.Payload
	// getTimeout returns the timeout of the job's main command or agent.
	getTimeout(j *Job) time.Duration
	// validateResult returns the failure, if any, of a job that its worker reports as successful.
	validateResult(j *Job, result job.Result, change *Change) *job.Failure
	// handleEnd makes the transitions that follow from the job's end. failure is nil if the job
	// succeeded, and never has job.CauseFatal.
	handleEnd(c *jobController, j *Job, failure *job.Failure)
}

// taskJobHandler is the handler of a kind that Task.getNextJobKind can return.
type taskJobHandler interface {
	jobHandler
	// selectStart sets what the next job of t starts from.
	selectStart(t *Task, started *JobStarted)
}

// getJobHandler selects the handler for a kind. It panics for an unknown kind, which Mission.Replay reports as an error.
func getJobHandler(kind job.Kind) jobHandler {
	switch kind {
	case job.KindAttempt:
		return attemptHandler{}
	case job.KindGate:
		return gateHandler{}
	case job.KindPlan:
		return planHandler{}
	case job.KindRegenerate:
		return regenerateHandler{}
	case job.KindReview:
		return reviewHandler{}
	}
	panic(fmt.Sprintf("unknown job kind %q", kind))
}

func (j *Job) getHandler() jobHandler {
	if j.IsGoalReview() {
		return goalReviewHandler{}
	}
	return getJobHandler(j.Kind)
}
