package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// ApprovalDecision is a user's approval or rejection of a change or a plan.
type ApprovalDecision struct {
	// Version is the PendingAction.Version of Task that the user has seen.
	Task, Version string
	Approve       bool
	// Reason accompanies a rejection. The next attempt receives it.
	Reason string
	By     string
}

// DecideApproval approves or rejects the change or plan of a waiting task. Approving it again has no effect. It also
// rejects one task of a waiting plan, for which Version is that of the plan.
func (sm *StateMachine) DecideApproval(now time.Time, decision ApprovalDecision) error {
	sm.writer.now = now
	t, err := sm.FindTask(decision.Task)
	if err != nil {
		return err
	}
	if planner := sm.FindUnapprovedPlanner(t); planner != nil {
		return sm.rejectPlannedTask(t, planner, decision)
	}
	isSameResult := t.IsPlanner || t.Change != nil && t.Change.Commit == decision.Version
	switch {
	case decision.Approve && t.result.isApproved && isSameResult,
		decision.Approve && t.Review.Outcome == ReviewOverridden && t.Review.getVersion() == decision.Version:
		return nil
	case t.waitReason != WaitChangeApproval && t.waitReason != WaitPlanApproval && t.waitReason != WaitReviewDecision:
		return job.Refusef("task %s is %s, and does not wait for approval; muster status lists those that do", t.ID(), t.State)
	case t.PendingAction().Version != decision.Version:
		return job.Refusef("task %s has made a new change meanwhile; look at it again", t.ID())
	case sm.IsRollingBack():
		return job.Refusef("a rollback is in progress; decide when it has ended")
	}
	if err := inbox.ValidateLength(decision.Reason); err != nil {
		return err
	}
	if decision.Approve {
		sm.writer.emitEvent(Event{TaskID: t.ID(), Payload: &TaskApproved{Version: decision.Version, User: decision.By}})
		sm.lifecycle.submitResult(t)
		return nil
	}
	subject := "change"
	if t.IsPlanner {
		subject = "plan"
	}
	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: decision.By + " rejected its " + subject, Detail: decision.Reason}
	sm.lifecycle.transitionTask(t, TaskStateChanged{State: TaskFailed, Reason: ReasonRejected, RejectedBy: decision.By, Failure: failure})
	return nil
}

// ListPlannedTasks returns the tasks that planner added, without those that are withdrawn, or nil if it is not a planner.
func (m *Mission) ListPlannedTasks(planner *Task) []*Task {
	if !planner.IsPlanner {
		return nil
	}
	return m.filterTasks(func(t *Task) bool { return t.Parent == planner && !t.IsWithdrawn() })
}

func (m *Mission) requiresPlanApproval() bool {
	return !m.PlanOnly && slices.Contains(m.Settings.RequireApproval, spec.ApprovePlan)
}

// FindUnapprovedPlanner returns the planner whose plan must be approved before t may start, or nil.
func (m *Mission) FindUnapprovedPlanner(t *Task) *Task {
	if parent := t.Parent; parent != nil && parent.IsPlanner && !parent.result.isApproved && m.requiresPlanApproval() {
		return parent
	}
	return nil
}
