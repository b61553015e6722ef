package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
)

// The limits on failures that are not a task's own. Those have the limit max_attempts.
const (
	maxConflicts   = 10
	maxLostWorkers = 5
	maxOutages     = 5
)

// retryOrFail completes transition and makes it: t runs again, or fails if it has reached the limit for the
// cause of transition.Failure.
func (l *lifecycle) retryOrFail(t *Task, transition TaskStateChanged) {
	cause := transition.Failure.Cause
	transition.Reason = ReasonAttemptFailed
	limit := t.Spec.GetMaxAttempts()
	switch cause {
	case job.CauseConflict:
		transition.Reason = ReasonConflict
		limit = maxConflicts
	case job.CauseWorkerLost:
		limit = maxLostWorkers
	case job.CauseRefused:
		limit = 1
	case job.CauseOutage:
		limit = maxOutages
	case job.CauseIncomplete: // another attempt would have the same input
		limit = 1
	}
	transition.State = TaskPending
	if transition.CountsTowardLimit && t.nextAttempt.failureCounts[cause]+1 >= limit {
		transition.State = TaskFailed
	}
	l.transitionTask(t, transition)
}

// RetryTasks resets the failure counts of the unsuccessful task id and requeues it, with the tasks that were skipped
// because of it. If id is empty, it does so for every unsuccessful task that was neither reverted nor withdrawn.
// Their attempts receive hint.
func (sm *StateMachine) RetryTasks(now time.Time, id, hint, user string) error {
	sm.writer.now = now
	if err := inbox.ValidateLength(hint); err != nil {
		return err
	}
	if sm.IsRollingBack() {
		return job.Refusef("a rollback is in progress; retry when it has ended")
	}
	tasks, err := sm.selectTasksToRetry(id)
	if err != nil {
		return err
	}
	sm.lifecycle.reopenMission(user)
	sm.lifecycle.requeueTasks(tasks, hint, user)
	return nil
}

// IsRetryable reports whether the task has ended unsuccessfully, or waits for a decision about its review.
func (t *Task) IsRetryable() bool {
	return t.State.IsUnsuccessful() || t.waitReason == WaitReviewDecision
}

func (m *Mission) selectTasksToRetry(id string) ([]*Task, error) {
	if id == "" {
		tasks := m.filterTasks(func(t *Task) bool { return t.IsRetryable() && t.State != TaskReverted && !t.IsWithdrawn() })
		if len(tasks) == 0 {
			return nil, job.Refusef("mission %s has no task to retry; muster status shows the state of each", m.ID)
		}
		return tasks, nil
	}
	t, err := m.FindTask(id)
	switch {
	case err != nil:
		return nil, err
	case t.result.isUnpublished:
		return nil, job.Refusef("task %s passed, and lands when the rest of its atomic mission does: retry the task that did not", id)
	case !t.IsRetryable():
		return nil, job.Refusef("task %s is %s, so there is nothing to retry: name a task that failed, expired or was cancelled", id, t.State)
	}
	for _, dep := range append(slices.Clip(t.Deps), m.FindUnapprovedPlanner(t)) {
		if dep != nil && dep.State.IsUnsuccessful() && !dep.result.isUnpublished {
			return nil, job.Refusef("task %s depends on %s, which is %s: retry that first", id, dep.ID(), dep.State)
		}
	}
	return []*Task{t}, nil
}

// requeueTasks retries the requested tasks, and the skipped tasks whose dependencies are then no longer unsuccessful.
// Only the requested tasks receive hint.
func (l *lifecycle) requeueTasks(requested []*Task, hint, user string) {
	isRequested := map[*Task]bool{}
	for _, t := range requested {
		isRequested[t] = true
	}
	for remaining := requested; len(remaining) > 0; remaining = remaining[1:] {
		t := remaining[0]
		if !t.IsRetryable() || t.failedDepCount > 0 || !isRequested[t] && (t.State != TaskSkipped || t.IsWithdrawn()) {
			continue
		}
		retried := &TaskRetried{User: user}
		if isRequested[t] {
			retried.Hint = hint
		}
		l.writer.emitEvent(Event{TaskID: t.ID(), Payload: retried})
		l.restartTask(t)
		remaining = append(remaining, t.dependents...)
		remaining = append(remaining, l.mission.ListPlannedTasks(t)...)
	}
}

// restartTask continues an unsuccessful task from what it still has: a result, an open question, or nothing.
func (l *lifecycle) restartTask(t *Task) {
	switch question := l.mission.Inboxes.GetQuestion(t.ID()); {
	case t.result.isPlanComplete || t.Change != nil && t.nextAttempt.regeneration == nil:
		l.submitResult(t)
	case question.IsOpen:
		l.transitionTask(t, TaskStateChanged{State: TaskWaiting, Reason: ReasonQuestion, Failure: question.Failure})
	default:
		l.transitionTask(t, TaskStateChanged{State: TaskPending})
	}
}
