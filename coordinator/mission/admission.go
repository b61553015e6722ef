package mission

// admissionCheck inspects the result of a task: its change or, for a planner, its plan. If the result may not
// proceed yet, the check returns true and the transition to make instead.
//
// Whatever resolves a check must submit the result again. The checks then run from the first, so a check that
// has been satisfied must pass for as long as the result stays the same.
type admissionCheck func(m *Mission, t *Task) (transition TaskStateChanged, isDeferred bool)

// admissionChecks run in this order. The first that defers the result ends the run.
var admissionChecks = []admissionCheck{checkPlanApproval, checkChangeApproval, checkEmptyChange, checkDependencies}

func checkPlanApproval(m *Mission, t *Task) (TaskStateChanged, bool) {
	needsApproval := t.IsPlanner && m.requiresPlanApproval() && !t.result.isApproved && len(m.ListPlannedTasks(t)) > 0
	return TaskStateChanged{State: TaskWaiting, Reason: ReasonApproval}, needsApproval
}

func checkChangeApproval(_ *Mission, t *Task) (TaskStateChanged, bool) {
	needsApproval := !t.IsPlanner && len(t.Change.ApprovalReasons) > 0 && !t.result.isApproved
	return TaskStateChanged{State: TaskWaiting, Reason: ReasonApproval}, needsApproval
}

// checkDependencies must stay last: reconcileTask enqueues the change directly once its dependencies are met.
func checkDependencies(_ *Mission, t *Task) (TaskStateChanged, bool) {
	return TaskStateChanged{State: TaskBlocked}, !t.IsPlanner && t.unmetDepCount > 0
}

// submitResult runs the admission checks. If all pass, a task's change enters the merge queue, and a planner ends.
func (l *lifecycle) submitResult(t *Task) {
	for _, check := range admissionChecks {
		if transition, isDeferred := check(l.mission, t); isDeferred {
			l.transitionTask(t, transition)
			return
		}
	}
	if t.IsPlanner {
		l.transitionTask(t, TaskStateChanged{State: TaskUnchanged})
	} else {
		l.transitionTask(t, TaskStateChanged{State: TaskQueued})
	}
}
