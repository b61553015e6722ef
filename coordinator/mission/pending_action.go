package mission

import (
	"fmt"
	"strings"
	"time"
)

// ActionKind specifies what a user is asked to do.
type ActionKind string

// The kinds of action, each with the command that resolves it.
const (
	ActionApproveChange ActionKind = "approval" // approve or reject
	ActionApprovePlan   ActionKind = "plan"     // approve or reject
	ActionAnswer        ActionKind = "answer"   // answer
	ActionRaiseBudget   ActionKind = "budget"   // budget --add
	ActionRetry         ActionKind = "retry"    // retry
	ActionRepair        ActionKind = "repair"   // resume
)

// PendingAction is something that only a user can do.
type PendingAction struct {
	Kind ActionKind `json:"kind"`
	// Task is empty for an action on the whole mission.
	Task string `json:"task_id,omitempty"`
	// Text is the question or the reason, and Evidence the related output, or a plan's summary and assumptions.
	Text     string `json:"text"`
	Evidence string `json:"evidence,omitempty"`
	// Version identifies the change, the plan or the question. A request includes it, so that the request cannot
	// apply to something that the user has not seen.
	Version string    `json:"version,omitempty"`
	Since   time.Time `json:"since"`
}

// SortOrder is lower for an action that blocks work than for one that retries failed work.
func (a PendingAction) SortOrder() int { return boolToInt(a.Kind == ActionRetry) }

// PendingAction returns the action that the task needs, or nil.
func (t *Task) PendingAction() *PendingAction {
	if t.State != TaskWaiting && t.State != TaskFailed && t.State != TaskExpired || t.IsWithdrawn() {
		return nil
	}
	action := &PendingAction{Task: t.ID(), Since: t.StateChangedAt}
	switch t.waitReason {
	case WaitAnswer:
		action.Kind = ActionAnswer
		action.Text = t.Failure.Detail
		action.Version = fmt.Sprint("question-", t.lastJobID)
	case WaitBudget:
		action.Kind = ActionRaiseBudget
		action.Text = t.Failure.Reason
	case WaitPlanApproval:
		action.Kind = ActionApprovePlan
		action.Text = "it has made a plan"
		action.Evidence = t.Summary
		action.Version = fmt.Sprint("plan-", t.result.seq)
	case WaitChangeApproval:
		action.Kind = ActionApproveChange
		action.Text = "it " + strings.Join(t.Change.ApprovalReasons, ", and ")
		action.Version = t.Change.Commit
	case WaitReviewDecision:
		action.Kind = ActionApproveChange
		action.Text = t.Failure.Reason
		action.Evidence = t.Failure.Detail
		action.Version = t.Review.getVersion()
	default:
		action.Kind = ActionRetry
		action.Text = t.Failure.Reason
		action.Evidence = t.Failure.Detail
	}
	return action
}

// PendingAction returns the action that the mission as a whole needs, or nil.
func (m *Mission) PendingAction() *PendingAction {
	if m.isGoalReviewOverBudget() {
		return &PendingAction{Kind: ActionRaiseBudget, Text: m.goalReview.budgetFailure.Reason + ", and the goal is still to be reviewed", Since: m.goalReview.endedAt}
	}
	if !m.HasFatalFailure() {
		return nil
	}
	return &PendingAction{Kind: ActionRepair, Text: m.Failure.Reason, Evidence: m.Failure.Detail, Since: m.UpdatedAt}
}

// ListPendingActions returns the actions that the mission and its tasks need.
func (m *Mission) ListPendingActions() []PendingAction {
	var actions []PendingAction
	if action := m.PendingAction(); action != nil {
		actions = append(actions, *action)
	}
	for _, t := range m.Tasks {
		if action := t.PendingAction(); action != nil {
			actions = append(actions, *action)
		}
	}
	return actions
}
