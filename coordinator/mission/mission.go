package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// Mission is the state that a log of events describes. The zero value is ready for the first event.
//
// A snapshot includes every field of Mission, Task, Job and Repo, except those tagged `binary:"-"`. These are the
// references between them, which snapshot.go stores as indexes.
type Mission struct {
	Config
	State State
	// Failure is the reason why the mission as a whole failed.
	Failure              *job.Failure
	CreatedAt, UpdatedAt time.Time
	// Seq is the sequence number of the last event.
	Seq int64
	// Pool is the worker pool to which the current owner offers jobs.
	Pool string

	// Tasks holds the tasks and the planners, in the order in which they were added.
	Tasks []*Task
	// Jobs holds the running jobs.
	Jobs map[job.ID]*Job
	// LastJobID is the highest job ID issued so far.
	LastJobID job.ID

	// Repos has the order of Config.Targets.
	Repos        []*Repo
	Rollback     *Rollback
	GateRunCount int
	Until        UntilState
	Planning     PlanningState
	// PeakJobCount is the most tasks that have run at once.
	PeakJobCount int
	// LastGateDuration is the duration of the last gate run that passed.
	LastGateDuration time.Duration
	// Deadline, if not zero, is when the mission fails unless it has ended.
	Deadline time.Time
	// Interrupted is true from when the command that ran the mission was stopped until a user resumes it.
	// No job is offered meanwhile.
	Interrupted bool

	Budget budget.Tree
	// DailyWait is set while the daily budget does not cover the next model call.
	DailyWait job.Wait
	// ReviewCost is the part of Budget.Used that reviews have cost.
	ReviewCost job.Cost
	// UnpricedModel names a model that was called although it has no known price, so costs in dollars omit it.
	UnpricedModel string
	// HighestPriceModel names a model without a known price that was charged at the highest price of its vendor.
	HighestPriceModel string
	Inboxes           inbox.Store

	goalReview         GoalReview
	tasksByID          map[string]*Task `binary:"-"`
	taskCounts         map[TaskState]int
	withdrawnCounts    map[TaskState]int
	plannerCount       int
	activePlannerCount int
	// proposedTaskCount counts the tasks that planners and agents have added.
	proposedTaskCount int
	usesModel         bool
	// quarantined is true from Quarantine until the state next changes.
	quarantined bool
	// headVersion counts how often the head of any repository has moved.
	headVersion int
	// handledRequests holds the IDs of the requests that have produced events.
	handledRequests map[string]bool
	// lostGateCount counts the gate runs that were lost since the last result, of which the first ended at firstLostGateAt.
	lostGateCount   int
	firstLostGateAt time.Time
	// abandonedJobIDs lists the latest jobs that the coordinator stopped. Their workers may still hold locks.
	abandonedJobIDs []job.ID
}

// Task returns the task or planner with this id, or nil.
func (m *Mission) Task(id string) *Task { return m.tasksByID[id] }

// FindTask is Task for an id from a request. It refuses an unknown id.
func (m *Mission) FindTask(id string) (*Task, error) {
	if t := m.tasksByID[id]; t != nil {
		return t, nil
	}
	return nil, job.Refusef("mission %s has no task %q; muster status lists its tasks", m.ID, id)
}

func (m *Mission) getTasks(ids []string) []*Task {
	tasks := make([]*Task, len(ids))
	for i, id := range ids {
		tasks[i] = m.tasksByID[id]
	}
	return tasks
}

func (m *Mission) filterTasks(isIncluded func(*Task) bool) []*Task {
	var tasks []*Task
	for _, t := range m.Tasks {
		if isIncluded(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// ListTaskSpecs returns the specs of the tasks, without the planners.
func (m *Mission) ListTaskSpecs() []spec.Task {
	specs := make([]spec.Task, 0, len(m.Tasks))
	for _, t := range m.Tasks {
		if !t.IsPlanner {
			specs = append(specs, t.Spec)
		}
	}
	return specs
}

// CountTasks returns the number of tasks and planners in a state.
func (m *Mission) CountTasks(state TaskState) int { return m.taskCounts[state] }

func (m *Mission) hasTaskInState(states ...TaskState) bool {
	return slices.ContainsFunc(states, func(state TaskState) bool { return m.taskCounts[state] > 0 })
}

// IsQuiescent reports whether nothing more happens until a user acts.
func (m *Mission) IsQuiescent() bool {
	return m.quarantined || m.State != StateRunning && len(m.Jobs) == 0 && !m.hasTaskInState(TaskQueued, TaskVerifying)
}

// IsIdle reports whether no task is in progress or ready to start.
func (m *Mission) IsIdle() bool {
	return !m.hasTaskInState(TaskReady, TaskRunning, TaskQueued, TaskVerifying, TaskAwaitingBase) && !m.IsRollingBack()
}

// HasFatalFailure reports whether the mission failed for a cause that a user can fix, such as an invalid key.
func (m *Mission) HasFatalFailure() bool { return m.hasFailedWith(job.CauseFatal) }

// WasAborted reports whether the mission was ended with work left to do.
func (m *Mission) WasAborted() bool {
	return m.State == StateCancelled || m.HasFatalFailure() || m.hasFailedWith(job.CauseInterrupted)
}

func (m *Mission) hasFailedWith(cause job.Cause) bool {
	return m.State == StateFailed && m.Failure != nil && m.Failure.Cause == cause
}

// HeadVersion counts how often the head of any repository has moved.
func (m *Mission) HeadVersion() int { return m.headVersion }

// ActivePlannerCount returns the number of planners that may still add tasks.
func (m *Mission) ActivePlannerCount() int { return m.activePlannerCount }

// IsPlanning reports whether a planner may still add tasks.
func (m *Mission) IsPlanning() bool { return m.activePlannerCount > 0 }
