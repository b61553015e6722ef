package status

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/spec"
)

// Report is an immutable view of a mission at one time. In the next Report of the same ReportBuilder, each item
// keeps its index, and has a new pointer only if it has changed.
type Report struct {
	Overview Overview
	Tasks    []*TaskRow
	Jobs     []*JobSpan
	Errors   []*ErrorGroup
	Actions  []Action
}

// Overview is a Mission in which counts replace the lists of tasks and pending actions.
type Overview struct {
	Mission
	Title       string                    `json:"title"`
	TaskCount   int                       `json:"tasks"`
	ActionCount int                       `json:"needs"`
	StateCounts map[mission.TaskState]int `json:"task_states"`
	// Queues has the task ids in each repository's merge queue, front first.
	Queues [][]string `json:"queues"`
	Ownership
	// AsOf is the end of the interval that Time and CriticalPathTime cover.
	AsOf             time.Time     `json:"as_of"`
	Time             TimeBreakdown `json:"seconds"`
	CriticalPathTime TimeBreakdown `json:"longest_chain_seconds"`
}

// TaskRow is a task or a planner in a list. It omits the fields of unbounded size, which GetDetails adds.
type TaskRow struct {
	Task
	IsPlanner      bool     `json:"planner,omitempty"`
	DependsOn      []string `json:"depends_on,omitempty"`
	OnCriticalPath bool     `json:"on_longest_chain,omitempty"`

	spec          *spec.Task
	failureDetail string
	action        *Action
	change        *mission.Change
	messages      []inbox.Delivery
	time          TimeBreakdown
}

// TaskDetails is everything that a Report has about one task.
type TaskDetails struct {
	TaskRow
	Spec         *spec.Task       `json:"spec"`
	Action       *Action          `json:"need,omitempty"`
	ChangedFiles []string         `json:"changed_files,omitempty"`
	Messages     []inbox.Delivery `json:"messages,omitempty"`
	Time         TimeBreakdown    `json:"seconds"`
}

// FindTask returns the row of a task or a planner, or nil.
func (r *Report) FindTask(taskID string) *TaskRow {
	index := slices.IndexFunc(r.Tasks, func(row *TaskRow) bool { return row.ID == taskID })
	if index < 0 {
		return nil
	}
	return r.Tasks[index]
}

// GetDetails returns the row with the fields that a list omits.
func (row *TaskRow) GetDetails() TaskDetails {
	details := TaskDetails{TaskRow: *row, Spec: row.spec, Action: row.action, Messages: row.messages, Time: row.time}
	details.Detail = row.failureDetail
	if row.change != nil {
		details.ChangedFiles = row.change.Files
	}
	return details
}

// ListChanged returns the items of current that are new or changed since previous, the same list of an earlier Report.
func ListChanged[T any](previous, current []*T) []*T {
	changed := []*T{}
	for i, item := range current {
		if i >= len(previous) || previous[i] != item {
			changed = append(changed, item)
		}
	}
	return changed
}
