package status

import (
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// ReportBuilder accumulates what a mission's state discards: past jobs, past failures and the time in each phase.
// It must receive every event, from the first.
type ReportBuilder struct {
	jobs  JobTracker
	spans []*JobSpan
	// spanIndexes has the index in spans of each running job.
	spanIndexes map[job.ID]int
	errors      errorGroups
	// timers is keyed by task id.
	timers map[string]taskTimer
	// lastActivity is the time of the last transition or job event. It ignores other events, because a
	// coordinator also writes to the log when it only loads the mission.
	lastActivity time.Time
	previousRows []*TaskRow
}

// NewReportBuilder returns a builder that has received no event.
func NewReportBuilder() *ReportBuilder {
	return &ReportBuilder{
		spanIndexes: map[job.ID]int{},
		errors:      errorGroups{indexes: map[errorKey]int{}},
		timers:      map[string]taskTimer{},
	}
}

// Apply adds e, which has already been applied to m.
func (b *ReportBuilder) Apply(m *mission.Mission, e *mission.Event) {
	switch payload := e.Payload.(type) {
	case *mission.Created:
	case *mission.JobStarted:
		b.spanIndexes[e.JobID] = len(b.spans)
		b.spans = append(b.spans, newJobSpan(b.jobs.Apply(e)))
	case *mission.JobEnded:
		b.endJob(e, b.jobs.Apply(e))
	case *mission.TaskStateChanged:
		b.transitionTask(m.Task(e.TaskID), e, payload)
	case *mission.StateChanged:
		b.errors.addFailure(e, payload.Failure)
	default:
		return
	}
	b.lastActivity = e.Time
}

func (b *ReportBuilder) endJob(e *mission.Event, record *JobRecord) {
	b.spans[b.spanIndexes[record.ID]] = newJobSpan(record)
	delete(b.spanIndexes, record.ID)
	if !record.Kind.ExecutesTask() {
		// The verdict of a gate run or a review is counted by the transition of the task that caused it.
		if record.Failure != nil && record.Failure.Cause != job.CauseTaskFailed {
			b.errors.addFailure(e, record.Failure)
		}
		return
	}
	timer := b.timers[record.TaskID]
	timer.completed.Agent -= record.TestDuration.Seconds()
	timer.completed.Test += record.TestDuration.Seconds()
	b.timers[record.TaskID] = timer
}

func (b *ReportBuilder) transitionTask(t *mission.Task, e *mission.Event, transition *mission.TaskStateChanged) {
	b.timers[e.TaskID] = taskTimer{completed: b.getElapsed(t, e.Time), state: transition.State, stateChangedAt: e.Time}
	// The failure of any other state is propagated from another task, or may still be retracted.
	switch transition.State {
	case mission.TaskPending, mission.TaskWaiting, mission.TaskFailed, mission.TaskExpired:
		b.errors.addFailure(e, transition.Failure)
	}
}

func (b *ReportBuilder) getElapsed(t *mission.Task, now time.Time) TimeBreakdown {
	return b.timers[t.ID()].getElapsed(t, now)
}

// Build returns the Report of m, whose status is current. Durations end at now if a process runs the mission,
// and otherwise at its last activity.
func (b *ReportBuilder) Build(m *mission.Mission, current Mission, ownership Ownership, now time.Time) *Report {
	overview := newOverview(m, current, ownership)
	overview.AsOf = b.lastActivity
	if ownership == (Ownership{}) {
		overview.AsOf = now
	}
	criticalPath := findCriticalPath(m.Tasks, func(t *mission.Task) float64 {
		elapsed := b.getElapsed(t, overview.AsOf)
		return elapsed.sumSeconds()
	})
	rows := make([]*TaskRow, len(m.Tasks))
	for i, task := range mergeTaskLists(m, current) {
		t := m.Tasks[i]
		rows[i] = b.newTaskRow(m, t, task, overview.Title)
		rows[i].OnCriticalPath = criticalPath[task.ID]
		if i < len(b.previousRows) && reflect.DeepEqual(b.previousRows[i], rows[i]) {
			rows[i] = b.previousRows[i]
		}
		elapsed := b.getElapsed(t, overview.AsOf)
		overview.Time.add(elapsed)
		if criticalPath[task.ID] {
			overview.CriticalPathTime.add(elapsed)
		}
	}
	b.previousRows = rows
	report := &Report{Overview: overview, Tasks: rows, Jobs: slices.Clone(b.spans), Errors: slices.Clone(b.errors.groups)}
	for i := range current.PendingActions {
		report.Actions = append(report.Actions, describeAction(m, overview.Title, &current.PendingActions[i]))
	}
	return report
}

func newOverview(m *mission.Mission, current Mission, ownership Ownership) Overview {
	overview := Overview{
		Mission:     current,
		Title:       m.Summary().Title,
		TaskCount:   len(current.Tasks),
		ActionCount: len(current.PendingActions),
		StateCounts: current.CountTaskStates(),
		Ownership:   ownership,
	}
	overview.Tasks = nil
	overview.Planners = nil
	overview.PendingActions = nil
	for _, repo := range m.Repos {
		overview.Queues = append(overview.Queues, repo.Queue.TaskIDs())
	}
	return overview
}

// mergeTaskLists returns the planners and tasks of current in the order of m.Tasks.
func mergeTaskLists(m *mission.Mission, current Mission) []Task {
	merged := make([]Task, len(m.Tasks))
	for i, t := range m.Tasks {
		if t.IsPlanner {
			merged[i] = current.Planners[0]
			current.Planners = current.Planners[1:]
		} else {
			merged[i] = current.Tasks[0]
			current.Tasks = current.Tasks[1:]
		}
	}
	return merged
}

func (b *ReportBuilder) newTaskRow(m *mission.Mission, t *mission.Task, task Task, missionTitle string) *TaskRow {
	row := &TaskRow{
		Task:          task,
		IsPlanner:     t.IsPlanner,
		DependsOn:     mission.TaskIDs(t.Deps),
		spec:          &t.Spec,
		failureDetail: task.Detail,
		change:        t.Change,
		time:          b.timers[task.ID].completed,
	}
	row.Detail = ""
	if pending := t.PendingAction(); pending != nil {
		row.action = new(describeAction(m, missionTitle, pending))
	}
	row.messages = m.Inboxes.ListMessages(t.ID())
	return row
}
