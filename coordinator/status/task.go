package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
)

// TaskWithdrawn is displayed instead of the state of a withdrawn task. The state machine has no such state.
const TaskWithdrawn mission.TaskState = "withdrawn"

// Task is the status of a task or a planner.
type Task struct {
	ID           string            `json:"task_id"`
	Title        string            `json:"title"`
	Repo         string            `json:"repo,omitempty"`
	ParentID     string            `json:"parent_id,omitempty"`
	State        mission.TaskState `json:"state"`
	Since        time.Time         `json:"since"`
	AttemptCount int               `json:"attempts"`
	Commit       string            `json:"commit"`
	Error        string            `json:"error"`
	Detail       string            `json:"detail,omitempty"`
	// Summary is what the agent or planner said about its work, and FinishStatus is the status of its finish call.
	Summary      string           `json:"summary,omitempty"`
	FinishStatus job.FinishStatus `json:"finish_status,omitempty"`
	// Review is nil until the review of the latest change has an outcome.
	Review *Review `json:"review,omitempty"`
	// Withdrawn is true if the task was withdrawn, rejected from its plan or replaced. It then does not fail the mission.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// WaitingFor is the reason why a task in a non-terminal state makes no progress.
	WaitingFor string `json:"waiting_for,omitempty"`
	// QueueStage is set while the task is mission.TaskQueued.
	QueueStage    mergequeue.Stage `json:"queue_stage,omitempty"`
	NeedsApproval bool             `json:"needs_approval,omitempty"`
	// Question is the agent's unanswered question.
	Question string `json:"question,omitempty"`
	// Model is the model of the last call. ModelReason explains an automatic selection or a fallback.
	Model       string `json:"model,omitempty"`
	ModelReason string `json:"model_reason,omitempty"`
	// UnreadCount counts the messages that no agent has fetched.
	UnreadCount     int    `json:"unread_messages,omitempty"`
	Worker          string `json:"worker,omitempty"`
	SuccessCriteria string `json:"success_criteria,omitempty"`
	// UndeclaredFiles were changed, but are not among the files that the task declares.
	UndeclaredFiles []string  `json:"undeclared_files,omitempty"`
	Spending        *Spending `json:"spending,omitempty"`
}

// DescribeState returns the state by which tasks are counted and displayed.
func (t Task) DescribeState() mission.TaskState {
	if t.Withdrawn {
		return TaskWithdrawn
	}
	return t.State
}

func describeTask(m *mission.Mission, t *mission.Task, waitingFor string) Task {
	s := Task{
		ID:              t.ID(),
		Title:           t.Spec.Title,
		Repo:            t.Repo.Name,
		State:           t.State,
		Since:           t.StateChangedAt,
		AttemptCount:    t.AttemptCount,
		Summary:         t.Summary,
		FinishStatus:    t.FinishStatus,
		Review:          DescribeReview(t),
		Error:           t.ExplainOutcome(),
		Withdrawn:       t.IsWithdrawn(),
		WaitingFor:      waitingFor,
		Model:           t.Model,
		ModelReason:     describeModelReason(t),
		UnreadCount:     countUnreadMessages(m, t),
		SuccessCriteria: t.Spec.Validation.SuccessCriteria,
		UndeclaredFiles: listUndeclaredFiles(t),
	}
	if action := t.PendingAction(); action != nil {
		s.NeedsApproval = IsApproval(action)
		if action.Kind == mission.ActionAnswer {
			s.Question = action.Text
		}
	}
	if t.Parent != nil {
		s.ParentID = t.Parent.ID()
	}
	if t.State == mission.TaskLanded {
		s.Commit = t.Commit
	}
	if t.Failure != nil && t.State.IsTerminal() {
		s.Detail = t.Failure.Detail
	}
	if t.Job != nil {
		s.Worker = t.Job.Worker
	}
	if account := m.Budget.GetAccount(t.ID()); !isUnused(account) {
		s.Spending = new(DescribeSpending(account))
	}
	return s
}

func describeModelReason(t *mission.Task) string {
	if t.UsedFallbackModel {
		return "it stood in, because the " + cmp.Or(t.ModelSelection.Size, "chosen") + " model was not available"
	}
	return t.ModelSelection.Reason
}

func countUnreadMessages(m *mission.Mission, t *mission.Task) int {
	unreadCount := 0
	for _, delivery := range m.Inboxes.ListMessages(t.ID()) {
		if !delivery.Read {
			unreadCount++
		}
	}
	return unreadCount
}

// listUndeclaredFiles returns nil for a task that declares no files.
func listUndeclaredFiles(t *mission.Task) []string {
	declared := t.Spec.ListFiles()
	if t.Change == nil || len(declared) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Change.Files), func(file string) bool { return pathset.Match(declared, file) })
}

// isUnused reports whether account has no cap, no usage and no reservation.
func isUnused(account budget.Account) bool {
	var zero job.Cost
	return account.Cap == zero && account.Used == zero && account.Reserved == zero
}
