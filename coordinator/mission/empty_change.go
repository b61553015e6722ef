package mission

import "github.com/muster/muster/shared/job"

// An agent that finishes with done and no edits claims that its task needed none. That claim is a Change with IsEmpty,
// so a reviewer or a user judges it as any other change. It has nothing to gate, so it waits for its review in
// TaskAwaitingBase instead of the merge queue, and its task ends as TaskUnchanged.
//
// A task that was split is reviewed in the same way. Its agent wrote the subtasks' instructions, so their reviews do not
// show that the task's own instructions were followed.

// EmptyChangeReason is the approval reason of an empty change that no reviewer will judge.
const EmptyChangeReason = "changes nothing, because its agent reports that nothing was needed"

// NeedsEmptyChange reports whether the caller must build an empty change for result, if that has no edits.
func (j *Job) NeedsEmptyChange(result job.Result) bool {
	if j.Kind != job.KindAttempt {
		return false
	}
	t := j.Task
	if t.nextAttempt.wasSplit {
		return t.IsReviewed() && !t.Spec.AllowEmpty
	}
	return result.Conclusion.Status == job.FinishDone && !t.allowsNoChange()
}

// allowsNoChange reports whether an attempt may end without edits, whatever its agent reports.
func (t *Task) allowsNoChange() bool {
	return !t.Spec.UsesModel() || t.Spec.AllowEmpty || t.nextAttempt.wasSplit
}

func (t *Task) hasEmptyChange() bool { return t.Change != nil && t.Change.IsEmpty }

func checkEmptyChange(_ *Mission, t *Task) (TaskStateChanged, bool) {
	return TaskStateChanged{State: TaskAwaitingBase}, t.hasEmptyChange()
}

// isInReviewableState reports whether the task is in the state in which its change is reviewed. A change is in
// TaskAwaitingBase if it is empty, or if other tasks have made the same edits, which may be only a part of this task.
func (t *Task) isInReviewableState() bool {
	return t.State == TaskQueued || t.State == TaskAwaitingBase && t.Change != nil && t.Failure == nil
}
