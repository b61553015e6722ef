package mission

import (
	"fmt"
	"slices"

	"github.com/muster/muster/shared/job"
)

// errDeadlock cannot occur while the task graph is acyclic. It keeps a bug from being reported as a success.
var errDeadlock = job.Failf(job.CauseFatal, "its tasks wait for each other, which is a fault in Muster")

// transitionMission changes the mission's state, unless it is already state. Like transitionTask, it panics on
// a transition that its table lacks.
func (l *lifecycle) transitionMission(state State, failure *job.Failure, user string) {
	m := l.mission
	if m.State == state {
		return
	}
	if !slices.Contains(missionTransitions[m.State], state) {
		panic(fmt.Sprintf("mission %s: invalid transition from %s to %s", m.ID, m.State, state))
	}
	l.writer.emitEvent(Event{Payload: &StateChanged{State: state, Failure: failure, User: user}})
}

// reconcileMission gives the mission the state that its tasks imply.
func (l *lifecycle) reconcileMission() {
	switch m := l.mission; {
	case m.State.IsTerminal():
	case !m.IsIdle() || m.isUntilDue() || m.IsAwaitingGoalReview() && !m.isGoalReviewOverBudget():
		if m.State == StateWaiting {
			l.transitionMission(StateRunning, nil, "")
		}
	case m.hasTaskInState(TaskWaiting) || m.isGoalReviewOverBudget():
		if m.State == StateRunning {
			l.transitionMission(StateWaiting, nil, "")
		}
	case m.hasTaskInState(TaskPending, TaskBlocked) && !m.PlanOnly:
		l.abortMission(StateFailed, errDeadlock, "")
	default:
		outcome, failure := m.computeOutcome()
		l.finishMission(outcome, failure, "")
	}
}

// finishMission moves the mission to the terminal state outcome, and stops its jobs. The landed tasks that an atomic
// mission has not published become TaskReverted.
func (l *lifecycle) finishMission(outcome State, failure *job.Failure, user string) {
	l.transitionMission(outcome, failure, user)
	for _, j := range l.mission.listJobs() {
		l.tracker.stopJob(j, job.Failf(job.CauseInterrupted, "the mission has ended"))
	}
	for _, r := range l.mission.Repos {
		if r.BranchHead() == r.Head {
			continue
		}
		for _, t := range r.Landed {
			if t.State == TaskLanded && t.result.landedSeq > r.publishedSeq {
				reason := job.Failf(job.CauseInterrupted, "it passed, but the mission is atomic and did not succeed")
				l.transitionTask(t, TaskStateChanged{State: TaskReverted, Reason: ReasonUnpublished, Failure: reason})
			}
		}
	}
}

// abortMission cancels the unfinished tasks and finishes the mission. The tasks keep their changes, for Resume or RetryTasks.
func (l *lifecycle) abortMission(outcome State, failure *job.Failure, user string) {
	m := l.mission
	if m.IsRollingBack() {
		l.endRollback(job.Failf(job.CauseInterrupted, "the rollback was stopped"))
		if m.State.IsTerminal() {
			return
		}
	}
	l.transitionMission(outcome, failure, user)
	for _, r := range m.Repos {
		// In reverse order, so that no dependent stays in the queue without its dependency.
		for _, id := range slices.Backward(r.Queue.TaskIDs()) {
			l.terminateTask(m.tasksByID[id], TaskCancelled, nil)
		}
	}
	for _, t := range m.Tasks {
		if !t.State.IsTerminal() {
			l.terminateTask(t, TaskCancelled, nil)
		}
	}
	l.finishMission(outcome, failure, user)
}

// reopenMission makes a mission that has ended StateRunning, and its unpublished tasks TaskLanded again.
func (l *lifecycle) reopenMission(user string) {
	if l.mission.State.IsTerminal() {
		l.transitionMission(StateRunning, nil, user)
	}
	for _, r := range l.mission.Repos {
		for _, t := range r.Landed {
			if t.result.isUnpublished {
				l.transitionTask(t, TaskStateChanged{State: TaskLanded, LandedCommit: t.Commit})
			}
		}
	}
	l.gates.collectLandedTests()
}

// resumeAbortedMission reopens the mission, and requeues the tasks that abortMission cancelled.
func (l *lifecycle) resumeAbortedMission(user string) {
	cancelled := l.mission.filterTasks(func(t *Task) bool { return t.State == TaskCancelled && !t.IsWithdrawn() })
	l.reopenMission(user)
	l.requeueTasks(cancelled, "", user)
}

func (l *lifecycle) clearInterrupt(user string) {
	if l.mission.Interrupted {
		l.writer.emitEvent(Event{Payload: &Continued{User: user}})
		l.dispatcher.rescheduleReadyTasks()
	}
}

func (l *lifecycle) enforceDeadline() {
	m := l.mission
	if !m.Deadline.IsZero() && !l.writer.now.Before(m.Deadline) && !m.State.IsTerminal() {
		l.abortMission(StateFailed, job.Failf(job.CauseInterrupted, "its deadline passed"), "")
	}
}
