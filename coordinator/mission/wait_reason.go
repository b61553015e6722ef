package mission

// WaitReason specifies what a task waits for.
type WaitReason string

// The reasons for which a task waits for other work.
const (
	// WaitNone applies to a task that is running or has ended. A running job reports its own waits in Job.Wait.
	WaitNone WaitReason = ""
	// WaitDependencies means that Task.ListUnmetDependencies is not empty.
	WaitDependencies WaitReason = "dependencies"
	// WaitBlockingTask means that Task.BlockedOn must be queued or end.
	WaitBlockingTask WaitReason = "blocking_task"
	// WaitUnapprovedPlan means that the plan of Mission.FindUnapprovedPlanner must be approved.
	WaitUnapprovedPlan WaitReason = "unapproved_plan"
	// WaitUntilResult means that a planner waits for the first result of the until command.
	WaitUntilResult WaitReason = "until_result"
	// WaitPlanners means that a planner may still add a dependency, or change the plan after a replan request.
	WaitPlanners WaitReason = "planners"
	// WaitBaseCheck means that the task is ready, and its agent starts once the gate has passed on the base commit.
	WaitBaseCheck WaitReason = "base_check"
	// WaitWorker means that the task is ready, and waits for a worker or for file locks.
	WaitWorker WaitReason = "worker"
	// WaitBaseline means that the gate must run on the base commit before the task's change is tested.
	WaitBaseline WaitReason = "baseline"
	// WaitGate means that the task's change is in the merge queue.
	WaitGate WaitReason = "gate"
	// WaitReview means that the task's change is in the merge queue, and its review has no outcome yet.
	WaitReview WaitReason = "review"
	// WaitBaseCandidate means that the changes that the task started from must land, or one be evicted.
	WaitBaseCandidate WaitReason = "base_candidate"
)

// The reasons for which a task is TaskWaiting. Each is recorded by the transition, and has a PendingAction.
const (
	WaitChangeApproval WaitReason = "change_approval"
	WaitPlanApproval   WaitReason = "plan_approval"
	WaitAnswer         WaitReason = "answer"
	WaitBudget         WaitReason = "budget"
	WaitReviewDecision WaitReason = "review_decision"
)

// getUserWaitReason returns the WaitReason that a transition of t with this reason records.
func getUserWaitReason(t *Task, reason TransitionReason) WaitReason {
	switch {
	case reason == ReasonApproval && t.IsPlanner:
		return WaitPlanApproval
	case reason == ReasonApproval:
		return WaitChangeApproval
	case reason == ReasonQuestion:
		return WaitAnswer
	case reason == ReasonBudget:
		return WaitBudget
	case reason == ReasonReview:
		return WaitReviewDecision
	}
	return WaitNone
}

// GetWaitReason returns what t waits for.
func (m *Mission) GetWaitReason(t *Task) WaitReason {
	switch t.State {
	case TaskPending, TaskBlocked:
		return m.getPrerequisiteWaitReason(t)
	case TaskReady:
		if t.isAwaitingBaseCheck() {
			return WaitBaseCheck
		}
		return WaitWorker
	case TaskQueued, TaskVerifying:
		if t.NeedsReview() {
			return WaitReview
		}
		if t.Repo.IsAwaitingBaseline() {
			return WaitBaseline
		}
		return WaitGate
	case TaskAwaitingBase:
		if t.isInReviewableState() && t.NeedsReview() {
			return WaitReview
		}
		return WaitBaseCandidate
	}
	return t.waitReason
}

// getPrerequisiteWaitReason returns WaitNone only for the tasks of a PlanOnly mission, which never start.
func (m *Mission) getPrerequisiteWaitReason(t *Task) WaitReason {
	switch {
	case t.BlockedOn != nil:
		return WaitBlockingTask
	case m.FindUnapprovedPlanner(t) != nil:
		return WaitUnapprovedPlan
	case t.IsPlanner && m.IsAwaitingUntil():
		return WaitUntilResult
	case t.unmetDepCount > 0:
		return WaitDependencies
	case m.IsPlanning():
		return WaitPlanners
	}
	return WaitNone
}
