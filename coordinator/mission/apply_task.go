package mission

import (
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/job"
)

// maxRecentFailures bounds Task.RecentFailures.
const maxRecentFailures = 3

func (m *Mission) applyTaskAdded(e *Event, p *TaskAdded) {
	t := &Task{
		Spec: *p.Spec, IsPlanner: p.IsPlanner, Repo: m.RepoByName(p.Spec.Repo), Parent: m.tasksByID[e.ParentID],
		State: TaskPending, StateChangedAt: e.Time, index: len(m.Tasks), recovered: p.Recovered,
		round: m.Planning.Round, addedSeq: e.Seq,
	}
	parentAccountID := budget.RootID
	if t.isSubtask() {
		parentAccountID = t.Parent.ID()
	}
	m.Budget.AddAccount(t.ID(), parentAccountID, budgetToCost(t.Spec.Budget))
	if t.Parent != nil {
		m.proposedTaskCount++
	}
	if t.IsPlanner {
		m.applyPlannerAdded(t)
	}
	m.usesModel = m.usesModel || t.Spec.UsesModel()
	m.Tasks = append(m.Tasks, t)
	m.tasksByID[t.ID()] = t
	m.taskCounts[TaskPending]++
	for _, id := range p.DependencyIDs {
		t.addDependency(m.tasksByID[id])
	}
}

func (t *Task) addDependency(dep *Task) {
	t.Deps = append(t.Deps, dep)
	dep.dependents = append(dep.dependents, t)
	if dep.Repo != t.Repo {
		t.Repo.dependencies = appendUnique(t.Repo.dependencies, dep.Repo)
	}
	t.unmetDepCount += boolToInt(!t.canBuildOn(dep, dep.State))
	t.failedDepCount += boolToInt(dep.State.IsUnsuccessful())
}

func (t *Task) applySplit() {
	t.nextAttempt.wasSplit = true
	t.nextAttempt.hasNewHint = false
	t.nextAttempt.progress = nil
}

func (t *Task) applyApproval(user string) {
	if t.waitReason == WaitReviewDecision {
		t.Review.applyOverride(user)
	} else {
		t.result.isApproved = true
	}
}

func (m *Mission) applyTaskRetried(t *Task, p *TaskRetried) {
	t.nextAttempt.failureCounts = nil
	t.nextAttempt.conversationFailureCount = 0
	t.nextAttempt.baseInvalidated = false
	t.Repo.Queue.ForgetFailedVerdicts()
	t.Review.applyRetry(p.Hint != "")
	if p.Hint == "" {
		return
	}
	m.Inboxes.AddHint(t.ID(), p.User, p.Hint)
	t.applyHint(p.Hint)
	if t.waitReason == WaitReviewDecision && t.Review.Outcome == ReviewRevise {
		return // the author gets the hint together with the findings, and keeps its edits
	}
	t.discardChange()
	t.nextAttempt.hasNewHint = true
	t.result.isPlanComplete = false
}

func (m *Mission) applyTaskState(t *Task, e *Event, p *TaskStateChanged) {
	m.clearWithdrawal(t)
	previousState := t.State
	t.State = p.State
	t.stateSeq = e.Seq
	t.isRejected = p.Reason == ReasonRejected
	t.StateChangedAt = e.Time
	t.Failure = p.Failure
	t.BlockedOn = m.tasksByID[p.BlockedOn]
	t.waitReason = getUserWaitReason(t, p.Reason)
	t.result.isUnpublished = p.Reason == ReasonUnpublished
	m.updateCounts(t, previousState)
	m.applyQueueTransition(t, previousState, e, p)
	t.recordFailure(p)
	t.updateRepair(p)

	switch {
	case p.Reason == ReasonRegeneration:
		t.nextAttempt.regeneration = &regeneration{partialMerge: p.PartialMerge, files: p.ConflictFiles}
	case p.State == TaskPending && p.Reason == ReasonConflict:
		t.discardChange()
		t.nextAttempt.conflictFiles = append(t.nextAttempt.conflictFiles, p.ConflictFiles...)
	case discardsChange(previousState, p.State):
		t.discardChange()
	}
	if previousState == TaskAwaitingBase && p.State == TaskPending && p.Reason == ReasonNone {
		t.nextAttempt.baseInvalidated = true
	}
}

// discardsChange reports whether a transition means that the task's change will never land. A cancelled or
// expired task keeps its change for a retry.
func discardsChange(from, to TaskState) bool {
	if to == TaskPending {
		return from == TaskAwaitingBase || from == TaskVerifying || from == TaskQueued
	}
	return to == TaskFailed || to == TaskSkipped || to == TaskUnchanged || to == TaskReverted
}

// updateCounts updates the counters that depend on the state of t.
func (m *Mission) updateCounts(t *Task, previousState TaskState) {
	m.taskCounts[previousState]--
	m.taskCounts[t.State]++
	if t.State == TaskRunning {
		m.PeakJobCount = max(m.PeakJobCount, m.taskCounts[TaskRunning])
	}
	if t.IsPlanner {
		m.activePlannerCount += boolToInt(previousState.IsTerminal()) - boolToInt(t.State.IsTerminal())
	}
	if !affectsDependents(previousState, t.State) {
		return
	}
	for _, dependent := range t.dependents {
		dependent.unmetDepCount += boolToInt(dependent.canBuildOn(t, previousState)) - boolToInt(dependent.canBuildOn(t, t.State))
		dependent.failedDepCount += boolToInt(t.State.IsUnsuccessful()) - boolToInt(previousState.IsUnsuccessful())
	}
}

// recordFailure counts the failure of a transition toward its retry limit, and keeps it for the next attempt's prompt.
func (t *Task) recordFailure(p *TaskStateChanged) {
	if p.Reason != ReasonAttemptFailed && p.Reason != ReasonConflict && p.Reason != ReasonRejected {
		return
	}
	cause := p.Failure.Cause
	if p.CountsTowardLimit {
		if t.nextAttempt.failureCounts == nil {
			t.nextAttempt.failureCounts = map[job.Cause]int{}
		}
		t.nextAttempt.failureCounts[cause]++
	}
	if !isExternal(p.Failure) {
		t.RecentFailures = appendBounded(t.RecentFailures, AttemptFailure{t.AttemptCount, *p.Failure}, maxRecentFailures)
	}
}
