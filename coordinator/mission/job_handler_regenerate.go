package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// regenerateHandler is the taskJobHandler for job.KindRegenerate.
type regenerateHandler struct{}

func (regenerateHandler) selectStart(t *Task, started *JobStarted) {
	started.StartCommit = t.nextAttempt.regeneration.partialMerge.Commit
}

func (regenerateHandler) applyStarted(_ *Mission, j *Job, _ *Event) { j.attachToTask() }

func (regenerateHandler) applyEnded(m *Mission, j *Job, e *Event, ended *JobEnded) {
	m.applyTaskJobEnded(j, e, ended)
	switch t := j.Task; {
	case ended.Failure != nil:
	case ended.Change == nil:
		t.replaceResult(e.Seq, nil)
	default:
		// A regenerated change keeps its order in the merge queue, and its approval unless the reasons differ.
		t.result.isApproved = t.result.isApproved && slices.Equal(t.Change.ApprovalReasons, ended.Change.ApprovalReasons)
		t.Change = ended.Change
		t.nextAttempt.regeneration = nil
	}
}

func (regenerateHandler) buildPayload(c *jobController, j *Job) job.Payload {
	commands := j.Repo.listRegenerateCommands(j.Task.nextAttempt.regeneration.files)
	return &job.RegeneratePayload{TaskInput: buildTaskInput(c.mission, j), Commands: commands}
}

func (regenerateHandler) getTimeout(j *Job) time.Duration {
	return time.Duration(j.Repo.Settings.GateTimeout)
}

func (regenerateHandler) validateResult(*Job, job.Result, *Change) *job.Failure { return nil }

func (regenerateHandler) handleEnd(c *jobController, j *Job, failure *job.Failure) {
	switch t := j.Task; {
	case failure == nil:
		c.handleNewChange(t)
	case failure.Cause == job.CauseTaskFailed:
		files := t.nextAttempt.regeneration.files
		reason := "its change conflicts in " + job.SummarizeNames(files) + ", and regenerating failed: " + failure.Reason
		conflict := &job.Failure{Cause: job.CauseConflict, Reason: reason, Detail: failure.Detail}
		c.lifecycle.retryOrFail(t, TaskStateChanged{Failure: conflict, CountsTowardLimit: true, ConflictFiles: files})
	default:
		c.handleTaskJobFailure(j, failure)
	}
}
