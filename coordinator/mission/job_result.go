package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// FinishJob ends a job with its worker's result. change is the commit that the caller built from the result's edits,
// or nil if they are empty. If the edits violate the policy, the caller sets result.Failure.
func (sm *StateMachine) FinishJob(now time.Time, j *Job, result job.Result, change *Change) {
	sm.writer.now = now
	failure := result.Failure
	if failure == nil {
		failure = j.getHandler().validateResult(j, result, change)
	}
	sm.tracker.endJob(j, &JobEnded{
		Worker: j.Worker, Failure: failure, StartCommit: j.Commit, Edits: result.Change.Edits, Change: change,
		Output: result.Output, Tests: result.Gate.Tests, TestDuration: result.Change.TestDuration, Conclusion: result.Conclusion,
		Verdict: result.Verdict, IsRepairable: result.Change.IsRepairable,
	})
	sm.controller.handleJobEnd(j, failure)
}

// FinishRecheckedJob is FinishJob for a passing gate run whose results the caller has found to pass against baseline too.
func (sm *StateMachine) FinishRecheckedJob(now time.Time, j *Job, result job.Result, baseline job.Blob) {
	j.baseline = baseline
	sm.FinishJob(now, j, result, nil)
}

// abandonJob stops a job from which no result will come, and handles failure as if it were the result.
func (c *jobController) abandonJob(j *Job, failure *job.Failure) {
	c.tracker.stopJob(j, failure)
	c.handleJobEnd(j, failure)
}

// handleJobEnd makes the transitions that follow from the end of j. failure is nil if it succeeded.
func (c *jobController) handleJobEnd(j *Job, failure *job.Failure) {
	if failure != nil && failure.Cause == job.CauseFatal {
		c.lifecycle.abortMission(StateFailed, failure, "")
		return
	}
	j.getHandler().handleEnd(c, j, failure)
}

// handleNewChange submits the change of a job that succeeded. If there is none, the task's outcome depends on its base.
func (c *jobController) handleNewChange(t *Task) {
	if t.Change == nil {
		c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskAwaitingBase})
		return
	}
	c.lifecycle.submitResult(t)
}

func (c *jobController) handleTaskJobFailure(j *Job, failure *job.Failure) {
	switch t := j.Task; {
	case failure.Cause == job.CauseOverBudget:
		c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskWaiting, Reason: ReasonBudget, Failure: failure})
	case failure.Cause == job.CauseQuestion:
		c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskWaiting, Reason: ReasonQuestion, Failure: failure})
	case failure.IsTaskFault() && t.Repo.Queue.GetState(t.origin.changes) != mergequeue.StateLanded:
		c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskAwaitingBase, Failure: failure})
	default:
		c.lifecycle.retryOrFail(t, TaskStateChanged{Failure: failure, CountsTowardLimit: failure.Cause != job.CauseInterrupted})
	}
}
