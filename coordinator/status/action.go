package status

import (
	"cmp"
	"slices"

	"github.com/muster/muster/coordinator/mission"
)

// Action is a pending action with the mission and the task that it belongs to.
type Action struct {
	mission.PendingAction
	MissionID    string `json:"mission_id"`
	MissionTitle string `json:"mission_title"`
	TaskTitle    string `json:"title,omitempty"`
	Repo         string `json:"repo,omitempty"`
	// CappedTaskID is the task whose budget cap must be raised. It is empty if that is the mission's cap.
	CappedTaskID string `json:"capped_task_id,omitempty"`
}

func describeAction(m *mission.Mission, missionTitle string, pending *mission.PendingAction) Action {
	action := Action{PendingAction: *pending, MissionID: m.ID, MissionTitle: missionTitle}
	t := m.Task(pending.Task)
	if t != nil {
		action.TaskTitle = t.Spec.Title
		action.Repo = t.Repo.Name
	}
	if pending.Kind == mission.ActionRaiseBudget {
		action.CappedTaskID = m.FindLimitingTask(t)
	}
	return action
}

// SortActions puts the actions that block running work before the retries of failed tasks, each group oldest first.
func SortActions(actions []Action) {
	slices.SortFunc(actions, func(a, b Action) int {
		return cmp.Or(cmp.Compare(a.SortOrder(), b.SortOrder()), a.Since.Compare(b.Since), cmp.Compare(a.MissionID, b.MissionID), cmp.Compare(a.Task, b.Task))
	})
}

// IsApproval reports whether action asks for the approval of a change or a plan.
func IsApproval(action *mission.PendingAction) bool {
	return action.Kind == mission.ActionApproveChange || action.Kind == mission.ActionApprovePlan
}

// DescribePendingAction returns the WaitingFor text of a task that waits for a user.
func DescribePendingAction(action *mission.PendingAction) string {
	switch action.Kind {
	case mission.ActionAnswer:
		return "an answer: " + action.Text
	case mission.ActionRaiseBudget:
		return "more budget: " + action.Text
	}
	return "approval: " + action.Text
}
