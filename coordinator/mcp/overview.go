package mcp

import (
	"cmp"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/truncate"
)

// These limit the size of every result, which goes into the context window of the calling agent.
const (
	pageSize       = 25
	maxActions     = 5
	maxLineBytes   = 200
	maxActionBytes = 1500
	pageBytes      = 16 << 10
)

// missionOverview is a status.Mission whose size does not depend on the number of tasks.
type missionOverview struct {
	ID             string                    `json:"id"`
	State          mission.State             `json:"state"`
	IsQuiescent    bool                      `json:"at_rest" jsonschema:"Nothing more happens until someone acts"`
	GoalVerdict    status.GoalVerdict        `json:"goal_verdict,omitempty"`
	Findings       []string                  `json:"findings,omitempty" jsonschema:"What is missing from the goal. A model wrote it"`
	Branches       []branchSummary           `json:"branches"`
	StateCounts    map[mission.TaskState]int `json:"tasks_by_state"`
	Tokens         int64                     `json:"tokens_used"`
	USD            float64                   `json:"usd_used"`
	DailyBudget    *status.Spending          `json:"daily_budget,omitempty" jsonschema:"The cap over all missions, and their spending in the last 24 hours. Only the user can change it"`
	Error          string                    `json:"error,omitempty"`
	WaitingFor     string                    `json:"waiting_for,omitempty"`
	PendingActions []actionSummary           `json:"needs,omitempty"`
	OmittedActions int                       `json:"more_needs,omitempty" jsonschema:"How many needs are left out. Call status with a task_id for any one"`
	Notes          []string                  `json:"notes,omitempty"`
	Tasks          []taskSummary             `json:"tasks,omitempty"`
	NextCursor     int                       `json:"next_cursor,omitempty"`
}

type branchSummary struct {
	Repo string `json:"repo,omitempty"`
	Name string `json:"name"`
	Head string `json:"head"`
	Gate string `json:"gate,omitempty"`
}

type actionSummary struct {
	Kind     mission.ActionKind `json:"kind"`
	Task     string             `json:"task_id,omitempty"`
	Text     string             `json:"text"`
	Evidence string             `json:"evidence,omitempty"`
	Version  string             `json:"version,omitempty"`
}

type taskSummary struct {
	ID         string            `json:"task_id"`
	Title      string            `json:"title,omitempty"`
	State      mission.TaskState `json:"state"`
	Attempts   int               `json:"attempts,omitempty"`
	Error      string            `json:"error,omitempty"`
	WaitingFor string            `json:"waiting_for,omitempty"`
}

// newMissionOverview includes the first maxActions pending actions or, if taskID is set, that task's action with a higher
// size limit. It reorders s.PendingActions.
func newMissionOverview(m *mission.Mission, s status.Mission, taskID string) missionOverview {
	o := missionOverview{
		ID: s.ID, State: s.State, IsQuiescent: m.IsQuiescent(), StateCounts: s.CountTaskStates(), Tokens: s.Tokens.Used, USD: s.USD.Used,
		Error: truncate.Middle(s.Error, maxActionBytes), WaitingFor: s.WaitingFor, DailyBudget: s.DailyBudget, GoalVerdict: s.GoalVerdict,
	}
	for _, finding := range s.Findings[:min(len(s.Findings), pageSize)] {
		o.Findings = append(o.Findings, truncate.Middle(finding, pageBytes/pageSize))
	}
	for _, b := range s.ListBranches() {
		o.Branches = append(o.Branches, branchSummary{b.Repo, b.Name, b.Head, truncate.Middle(b.Gate, maxLineBytes)})
	}
	actions := s.PendingActions
	limit := maxActionBytes
	if taskID != "" {
		actions = slices.DeleteFunc(actions, func(n mission.PendingAction) bool { return n.Task != taskID })
		limit = pageBytes
	}
	slices.SortStableFunc(actions, func(a, b mission.PendingAction) int { return cmp.Compare(a.SortOrder(), b.SortOrder()) })
	for _, n := range actions[:min(len(actions), maxActions)] {
		o.PendingActions = append(o.PendingActions, actionSummary{n.Kind, n.Task, truncate.Middle(n.Text, limit), truncate.Middle(n.Evidence, limit), n.Version})
	}
	o.OmittedActions = len(actions) - len(o.PendingActions)
	return o
}

// addTasks adds one page of the tasks that match the filters of in. The cursor is an index among all tasks, so it
// remains valid when their states change.
func (o *missionOverview) addTasks(s status.Mission, in statusInput) {
	all := slices.Concat(s.Planners, s.Tasks)
	for index := int(min(in.Cursor, uint(len(all)))); index < len(all); index++ {
		t := all[index]
		if cmp.Or(in.State, t.DescribeState()) != t.DescribeState() || cmp.Or(in.Task, t.ID) != t.ID {
			continue
		}
		if len(o.Tasks) == pageSize {
			o.NextCursor = index
			return
		}
		o.Tasks = append(o.Tasks, taskSummary{t.ID, truncate.Middle(t.Title, maxLineBytes), t.DescribeState(), t.AttemptCount, truncate.Middle(t.Error, maxLineBytes), truncate.Middle(t.WaitingFor, maxLineBytes)})
	}
}
