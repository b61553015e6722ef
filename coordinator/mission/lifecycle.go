package mission

import (
	"fmt"
	"slices"

	"github.com/muster/muster/shared/job"
)

// lifecycle makes the transitions of tasks and of the mission, and the further transitions that follow from them.
type lifecycle struct {
	mission    *Mission
	writer     *eventWriter
	index      *taskIndex
	dispatcher *dispatcher
	tracker    *jobTracker
	gates      *gateSelector
}

// transitionTask changes the state of t, and then that of every task that is affected. A transition that
// taskTransitions lacks is a bug: it panics before it emits the event, and the owner quarantines the mission.
func (l *lifecycle) transitionTask(t *Task, transition TaskStateChanged) {
	if !slices.Contains(taskTransitions[t.State], transition.State) {
		panic(fmt.Sprintf("task %s: invalid transition from %s to %s", t.ID(), t.State, transition.State))
	}
	l.forceTransition(t, transition)
}

// forceTransition is transitionTask without the check against taskTransitions.
func (l *lifecycle) forceTransition(t *Task, transition TaskStateChanged) {
	previousState := t.State
	e := Event{TaskID: t.ID(), Payload: &transition}
	if transition.State == TaskRunning {
		e.JobID = t.Job.ID
	}
	l.writer.emitEvent(e)
	l.stopObsoleteReview(t)
	l.updateIndexes(t, previousState)
	l.propagateTransition(t, previousState, transition.State)
}

func (l *lifecycle) updateIndexes(t *Task, previousState TaskState) {
	l.dispatcher.updateTask(t, previousState)
	l.index.updateTask(t, previousState)
}

// propagateTransition reconciles the tasks that a transition of t can affect, and last t itself.
func (l *lifecycle) propagateTransition(t *Task, from, to TaskState) {
	m := l.mission
	if affectsDependents(from, to) {
		l.reconcileTasks(t.dependents)
	}
	if to == TaskQueued || to.IsTerminal() {
		l.unblockTasks(func(blocked *Task) bool { return blocked.BlockedOn == t })
	}
	if t.IsPlanner && !m.IsPlanning() {
		l.stopAwaitingCreators()
	}
	if t.IsPlanner && to == TaskUnchanged {
		l.replaceFailedTasks(t)
	}
	if t.IsPlanner && len(m.Planning.Requests) > 0 {
		l.reconcileTasks(m.Tasks) // for isHeldForReplan
	}
	if to.IsTerminal() && m.requiresPlanApproval() {
		l.reconcileTasks(m.ListPlannedTasks(t))
	}
	l.reconcileTask(t)
}

func (l *lifecycle) reconcileTasks(tasks []*Task) {
	for _, t := range tasks {
		l.reconcileTask(t)
	}
}

// reconcileTask makes the transition, if any, that the task's planner, dependencies and review require.
func (l *lifecycle) reconcileTask(t *Task) {
	m := l.mission
	if t.State.IsTerminal() || m.State == StateCancelled || m.State == StateFailed {
		return
	}
	switch planner := m.FindUnapprovedPlanner(t); {
	case planner != nil && planner.State.IsUnsuccessful():
		l.terminateTask(t, TaskSkipped, job.Failf(job.CauseTaskFailed, "the plan of %s was not approved", planner.ID()))
	case planner != nil, t.IsPlanner && m.IsAwaitingUntil():
	case t.failedDepCount > 0:
		dep := t.Deps[slices.IndexFunc(t.Deps, func(dep *Task) bool { return dep.State.IsUnsuccessful() })]
		l.terminateTask(t, TaskSkipped, job.Failf(job.CauseTaskFailed, "it depends on %s, which is %s", dep.ID(), dep.State))
	case t.State == TaskReady && (t.unmetDepCount > 0 || m.isHeldForReplan(t)):
		l.transitionTask(t, TaskStateChanged{State: TaskPending})
	case t.unmetDepCount > 0 && t.State == TaskQueued:
		l.transitionTask(t, TaskStateChanged{State: TaskBlocked})
	case t.unmetDepCount > 0, m.isHeldForReplan(t):
	case t.isInReviewableState() && t.Review.isNegative():
		l.resolveReview(t)
	case t.State == TaskPending && !l.index.awaitingCreator[t] && (t.IsPlanner || !m.PlanOnly):
		l.transitionTask(t, TaskStateChanged{State: TaskReady})
	case t.State == TaskBlocked && t.BlockedOn == nil:
		l.transitionTask(t, TaskStateChanged{State: TaskQueued})
	}
}

// terminateTask stops the job of t, if it has one, and moves t to the terminal state outcome.
func (l *lifecycle) terminateTask(t *Task, outcome TaskState, failure *job.Failure) {
	l.stopJobForOutcome(t, outcome)
	l.transitionTask(t, TaskStateChanged{State: outcome, Failure: failure})
}

func (l *lifecycle) stopJobForOutcome(t *Task, outcome TaskState) {
	if t.Job != nil {
		l.tracker.stopJob(t.Job, job.Failf(job.CauseInterrupted, "the task is %s", outcome))
	}
}

// unblockTasks clears BlockedOn of the tasks for which isSelected returns true, in the order in which they were blocked.
func (l *lifecycle) unblockTasks(isSelected func(*Task) bool) {
	for _, t := range slices.Clone(l.index.blocked) {
		if t.BlockedOn != nil && isSelected(t) {
			l.transitionTask(t, TaskStateChanged{State: TaskBlocked})
		}
	}
}

// stopAwaitingCreators releases the tasks that waited for a planner to add the creator of a name that they use.
func (l *lifecycle) stopAwaitingCreators() {
	for _, t := range l.mission.Tasks {
		if l.index.awaitingCreator[t] {
			delete(l.index.awaitingCreator, t)
			l.reconcileTask(t)
		}
	}
}
