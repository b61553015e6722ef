package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// planHandler is the taskJobHandler for job.KindPlan.
type planHandler struct{}

func (planHandler) selectStart(t *Task, started *JobStarted) { started.StartCommit = t.Repo.Head }

func (planHandler) applyStarted(m *Mission, j *Job, e *Event) {
	j.attachToTask()
	m.applyAttemptStarted(j, e)
}

func (planHandler) applyEnded(m *Mission, j *Job, e *Event, ended *JobEnded) {
	m.applyTaskJobEnded(j, e, ended)
	if ended.Failure == nil {
		j.Task.replaceResult(e.Seq, ended.Change)
		j.Task.result.isPlanComplete = true
	}
}

func (planHandler) buildPayload(c *jobController, j *Job) job.Payload {
	return &job.PlanPayload{TaskInput: buildTaskInput(c.mission, j), PlannerInput: buildPlannerInput(c.mission, j.Task)}
}

func (planHandler) getTimeout(j *Job) time.Duration { return j.Task.Spec.GetTimeout() }

func (planHandler) validateResult(*Job, job.Result, *Change) *job.Failure { return nil }

func (planHandler) handleEnd(c *jobController, j *Job, failure *job.Failure) {
	if failure != nil {
		c.handleTaskJobFailure(j, failure)
		return
	}
	c.lifecycle.submitResult(j.Task)
}
