package mission

// TaskState is the lifecycle state of a task.
type TaskState string

// The states of a task that has not ended.
const (
	// TaskPending waits for its dependencies, or for planning.
	TaskPending TaskState = "pending"
	// TaskReady waits for a worker, for file locks or, if it needs an agent, for the gate to pass on the base.
	TaskReady   TaskState = "ready"
	TaskRunning TaskState = "running"
	// TaskQueued has its change in the merge queue.
	TaskQueued TaskState = "queued"
	// TaskBlocked keeps its change out of the merge queue until the changes that it builds on have returned.
	TaskBlocked TaskState = "held"
	// TaskVerifying occurs only in logs of earlier releases, which took suspects out of the queue. They are queued again.
	TaskVerifying TaskState = "verifying"
	// TaskAwaitingBase failed or changed nothing on top of queued changes. The result counts only if those land.
	// A change that adds nothing is also reviewed in this state.
	TaskAwaitingBase TaskState = "provisional"
	// TaskWaiting waits for a user. Task.PendingAction says for what.
	TaskWaiting TaskState = "waiting"
)

// The terminal states of a task.
const (
	TaskLanded    TaskState = "landed"
	TaskUnchanged TaskState = "unchanged"
	TaskFailed    TaskState = "failed"
	TaskSkipped   TaskState = "skipped"
	TaskExpired   TaskState = "expired"
	TaskCancelled TaskState = "cancelled"
	TaskReverted  TaskState = "reverted"
)

// taskTransitions lists the states that a task can enter from each state. It applies to new decisions only, and
// never to a replay. RecoverCommits bypasses it, because the branch is then the authority on a task's state.
var taskTransitions = map[TaskState][]TaskState{
	// A planner is TaskUnchanged without running if the until command already passes.
	TaskPending: {TaskReady, TaskUnchanged, TaskSkipped, TaskCancelled},
	TaskReady:   {TaskRunning, TaskPending, TaskWaiting, TaskExpired, TaskSkipped, TaskCancelled},
	TaskRunning: {TaskQueued, TaskBlocked, TaskWaiting, TaskAwaitingBase, TaskPending, TaskUnchanged, TaskFailed, TaskSkipped, TaskCancelled},
	TaskQueued:  {TaskLanded, TaskWaiting, TaskBlocked, TaskAwaitingBase, TaskPending, TaskFailed, TaskSkipped, TaskCancelled},
	// The transition to TaskBlocked clears Task.BlockedOn.
	TaskBlocked:      {TaskQueued, TaskBlocked, TaskSkipped, TaskCancelled},
	TaskVerifying:    {TaskBlocked, TaskSkipped, TaskCancelled},
	TaskAwaitingBase: {TaskUnchanged, TaskWaiting, TaskPending, TaskFailed, TaskSkipped, TaskCancelled},
	TaskWaiting:      {TaskQueued, TaskBlocked, TaskAwaitingBase, TaskPending, TaskUnchanged, TaskFailed, TaskSkipped, TaskCancelled},

	TaskLanded:    {TaskReverted},
	TaskUnchanged: {},
	TaskFailed:    statesAfterRetry,
	TaskSkipped:   statesAfterRetry,
	TaskExpired:   statesAfterRetry,
	TaskCancelled: statesAfterRetry,
	// An unpublished task of an atomic mission is TaskLanded again when the mission is reopened.
	TaskReverted: append([]TaskState{TaskLanded}, statesAfterRetry...),
}

// statesAfterRetry lists the states that a retry leads to. It resubmits a change or plan that the task still has.
var statesAfterRetry = []TaskState{TaskPending, TaskWaiting, TaskQueued, TaskBlocked, TaskAwaitingBase, TaskUnchanged}

// IsTerminal reports whether the task has an outcome.
func (s TaskState) IsTerminal() bool { return s.isSuccessful() || s.IsUnsuccessful() }

// IsUnsuccessful reports whether the task ended without its work on the branch.
func (s TaskState) IsUnsuccessful() bool {
	return s == TaskFailed || s == TaskSkipped || s == TaskExpired || s == TaskCancelled || s == TaskReverted
}

func (s TaskState) isSuccessful() bool { return s == TaskLanded || s == TaskUnchanged }

// satisfiesDependents reports whether dependents in the same repository may build on the task.
func (s TaskState) satisfiesDependents() bool { return s == TaskQueued || s.isSuccessful() }

// affectsDependents reports whether a task's transition can require a transition of its dependents.
func affectsDependents(from, to TaskState) bool {
	return from.satisfiesDependents() != to.satisfiesDependents() ||
		from.isSuccessful() != to.isSuccessful() ||
		from.IsUnsuccessful() != to.IsUnsuccessful()
}
