package mission

import (
	"strings"

	"github.com/muster/muster/shared/job"
)

// A repair is an attempt that continues a conversation that had ended, because its edits did not land. It starts from
// the commit that a new attempt would, and the worker rebases the saved edits onto that. No transition requests a
// repair: any attempt is one while the task still has such a conversation. This file decides how long it keeps it.

// repairInput is what a task knows about a conversation that has ended.
type repairInput struct {
	// failure is why the edits did not land, and hint is that of a later retry request.
	failure *job.Failure
	hint    string
}

// needsRepair reports whether the task's next attempt is a repair.
func (t *Task) needsRepair() bool {
	progress := t.nextAttempt.progress
	return t.getNextJobKind() == job.KindAttempt && progress != nil && progress.repair != nil
}

// updateProgress decides whether the saved conversation of the attempt j outlives its end.
func (t *Task) updateProgress(j *Job, ended *JobEnded) {
	failure := ended.Failure
	// A model that has refused a task tends to refuse again in the same conversation, and there are no edits to keep.
	isRefusal := failure != nil && failure.Cause == job.CauseIncomplete && ended.Conclusion.Status == "" && ended.Edits.IsZero()
	switch {
	case failure != nil && !failure.IsTaskFault() && failure.Cause != job.CauseRefused: // the next attempt resumes it
	case ended.IsRepairable && !isRefusal:
		t.nextAttempt.progress = &savedProgress{jobID: j.ID, startCommit: j.Commit, repair: &repairInput{}}
	default:
		t.nextAttempt.progress = nil
	}
}

// updateRepair records a transition's failure for the next repair, or discards the conversation if no repair will follow.
func (t *Task) updateRepair(p *TaskStateChanged) {
	progress := t.nextAttempt.progress
	if progress == nil || progress.repair == nil {
		return
	}
	failure := p.Failure
	if p.State.isSuccessful() || p.State == TaskFailed && !isExternalOrIncomplete(failure) {
		t.nextAttempt.progress = nil
		return
	}
	if failure == nil || p.State == TaskSkipped || isExternal(failure) {
		return
	}
	progress.repair.failure = failure
	if p.CountsTowardLimit && failure.Cause == job.CauseTaskFailed {
		t.nextAttempt.conversationFailureCount++
	}
	if t.nextAttempt.conversationFailureCount >= maxConversationFailures {
		t.nextAttempt.progress = nil
	}
}

// maxConversationFailures is the number of a task's own failures after which it starts a new conversation: the first
// failure, and that of its repair. Conflicts do not count, since they say nothing about the agent's approach.
const maxConversationFailures = 2

// isExternal reports whether failure says nothing about the task's edits.
func isExternal(failure *job.Failure) bool {
	switch failure.Cause {
	case job.CauseWorkerLost, job.CauseOutage, job.CauseInterrupted, job.CauseOverBudget, job.CauseQuestion, job.CauseFatal:
		return true
	}
	return false
}

func isExternalOrIncomplete(failure *job.Failure) bool {
	return failure != nil && (isExternal(failure) || failure.Cause == job.CauseIncomplete)
}

// applyHint keeps a conversation that has ended, whose repair receives hint. One that was interrupted is discarded.
func (t *Task) applyHint(hint string) {
	if progress := t.nextAttempt.progress; progress != nil && progress.repair != nil {
		progress.repair.hint = strings.TrimSpace(progress.repair.hint + "\n" + hint)
		return
	}
	t.nextAttempt.progress = nil
}

// buildRepair returns nil unless j is a repair.
func buildRepair(j *Job) *job.Repair {
	if j.RepairedCommit == "" {
		return nil
	}
	repair := &job.Repair{PreviousStart: j.RepairedCommit}
	// input is nil if a duplicate claim arrives after the job has saved a conversation of its own.
	if input := j.Task.nextAttempt.progress.repair; input != nil {
		repair.Failure = input.failure
		repair.Hint = input.hint
	}
	return repair
}
