package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// MaxPlanningRounds is how often the planners run for a goal, and again for each replan request.
const MaxPlanningRounds = 3

// PlanningState tracks the planning rounds. Each round adds planners of its own.
type PlanningState struct {
	// Round counts from 1. No round after MaxRound starts without a replan request.
	Round, MaxRound int
	// Requests has the text of each replan request.
	Requests []string

	// requestedPlannerIDs lists the planners that those requests added.
	requestedPlannerIDs []string
	// isRequested is true if a request started the round, and requestSeq is the sequence number of the latest request.
	isRequested bool
	requestSeq  int64
	// startSeq is the sequence number at which the round started, or 0 for the first.
	startSeq int64
	// proposedTaskCount is that of the mission when the round started.
	proposedTaskCount int
	// untilRunCount is the number of the until run whose output the round's planners received.
	untilRunCount int
}

func (m *Mission) applyMissionReplanned(e *Event, p *Replanned) {
	planning := &m.Planning
	planning.Round++
	planning.startSeq = e.Seq
	planning.proposedTaskCount = m.proposedTaskCount
	planning.untilRunCount = m.Until.RunCount
	planning.isRequested = p.Request != ""
	if planning.isRequested {
		planning.Requests = append(planning.Requests, p.Request)
		planning.requestSeq = e.Seq
		planning.MaxRound = planning.Round + MaxPlanningRounds - 1
	}
}

func (m *Mission) applyPlannerAdded(planner *Task) {
	m.plannerCount++
	m.activePlannerCount++
	if m.Planning.isRequested {
		m.Planning.requestedPlannerIDs = append(m.Planning.requestedPlannerIDs, planner.ID())
	}
}

// CanReplan reports whether the mission accepts replan requests. One that runs only commands may have no model's key.
func (m *Mission) CanReplan() bool { return m.plannerCount > 0 || m.Goal != "" && m.usesModel }

// Replan starts a planning round with a user's request. No task starts until that round's planners have ended. It
// reopens a mission that has ended.
func (sm *StateMachine) Replan(now time.Time, request, user string) error {
	sm.writer.now = now
	if err := inbox.ValidateText(request); err != nil {
		return err
	}
	switch {
	case !sm.CanReplan():
		return job.Refusef("mission %s has no goal for planners and agents; muster submit --to %[1]s adds tasks from a file", sm.ID)
	case sm.IsRollingBack():
		return job.Refusef("a rollback is in progress; replan when it has ended")
	}
	if sm.WasAborted() {
		sm.lifecycle.resumeAbortedMission(user)
	} else {
		sm.lifecycle.reopenMission(user)
	}
	sm.writer.emitEvent(Event{Payload: &Replanned{Request: request, User: user}})
	for _, t := range sm.Tasks {
		planner := sm.FindUnapprovedPlanner(t)
		if t.State.IsUnsuccessful() && (t.IsPlanner || planner != nil && planner.State.IsUnsuccessful()) {
			sm.lifecycle.markWithdrawn(t, "the user "+user+" asked for a new plan", user)
		}
	}
	sm.graph.addPlanners(sm.listRepoPlanners())
	sm.lifecycle.reconcileTasks(sm.Tasks)
	return nil
}

// isHeldForReplan reports whether t may not start yet because of a replan request. A task waits for the request's
// planners, and those wait for the planners of earlier rounds, so that they see the whole plan.
func (m *Mission) isHeldForReplan(t *Task) bool {
	requestedIDs := m.Planning.requestedPlannerIDs
	if len(requestedIDs) == 0 || !m.IsPlanning() || t.AttemptCount > 0 {
		return false
	}
	if !t.IsPlanner {
		return slices.ContainsFunc(requestedIDs, func(id string) bool { return !m.tasksByID[id].State.IsTerminal() })
	}
	return slices.ContainsFunc(m.Tasks, func(other *Task) bool {
		return other.IsPlanner && other.round < t.round && !other.State.IsTerminal() && !other.result.isPlanComplete
	})
}

// listRepoPlanners returns one planner for each repository. A correction concerns the plan as a whole, and
// planners that each had a focus would each plan it.
func (m *Mission) listRepoPlanners() []spec.Task {
	planners := make([]spec.Task, len(m.Repos))
	for i, r := range m.Repos {
		planners[i] = newPlannerSpec("", r.Name)
	}
	return planners
}

func newPlannerSpec(focus, repoName string) spec.Task {
	return spec.Task{Title: focus, Priority: spec.High, Repo: repoName}
}

func (g *graphEditor) startNextRoundIfDue() {
	m := g.mission
	if !m.isNextRoundDue() {
		return
	}
	var planners []spec.Task
	if m.Until.Failure != nil { // each focus has its own share of the command's failures
		for _, t := range m.filterTasks(func(t *Task) bool { return t.IsPlanner && t.round == 1 }) {
			planners = append(planners, t.Spec)
		}
	}
	if planners == nil {
		planners = m.listRepoPlanners()
	}
	g.writer.emitEvent(Event{Payload: &Replanned{}})
	g.addPlanners(planners)
}

// isNextRoundDue reports whether the planners should run again because the work has ended without meeting the goal.
// A round needs input that the previous one lacked.
func (m *Mission) isNextRoundDue() bool {
	planning := &m.Planning
	if m.plannerCount == 0 || m.State.IsTerminal() || !m.hasNoWorkLeft() || m.isUntilDue() || m.IsAwaitingGoalReview() {
		return false
	}
	if planning.Round >= planning.MaxRound || m.proposedTaskCount >= *m.Settings.MaxTasks || m.hasUnsuccessfulPlanner() {
		return false
	}
	hasNewTasks := m.proposedTaskCount != planning.proposedTaskCount
	if m.Until.Failure != nil {
		return hasNewTasks || m.Until.RunCount != planning.untilRunCount
	}
	switch outcome := m.GetGoalOutcome(); {
	case outcome == ReviewFailed || m.hasWorkStoppedByUser():
		return false
	case outcome == ReviewRevise && (hasNewTasks || m.goalReview.review.endSeq > planning.startSeq):
		return true
	case m.isProvenByUntil():
		return false
	}
	return hasNewTasks && m.findIncompletePlanner() != nil || slices.ContainsFunc(m.Tasks, m.isNewFailureForPlanners)
}

// isNewFailureForPlanners reports whether t has failed during this round, in a way that starts another. A model's
// refusal does not: the planners must not be asked to find a way around it.
func (m *Mission) isNewFailureForPlanners(t *Task) bool {
	if !t.hasFailed() || t.State == TaskSkipped || t.stateSeq < m.Planning.startSeq {
		return false
	}
	cause := t.Failure.Cause
	return cause == job.CauseIncomplete || m.HasGoalReview() && cause != job.CauseRefused
}

// hasUnsuccessfulPlanner reports whether a plan was rejected or has failed, which needs a user's attention.
func (m *Mission) hasUnsuccessfulPlanner() bool {
	return slices.ContainsFunc(m.Tasks, func(t *Task) bool { return t.IsPlanner && t.State.IsUnsuccessful() && !t.IsWithdrawn() })
}

// hasWorkStoppedByUser reports whether a user has cancelled, rejected or rolled back a task since the latest replan
// request. The planners would only plan its work again.
func (m *Mission) hasWorkStoppedByUser() bool {
	return slices.ContainsFunc(m.Tasks, func(t *Task) bool {
		return (t.State == TaskCancelled || t.State == TaskReverted || t.isRejected) && !t.IsWithdrawn() && t.stateSeq > m.Planning.requestSeq
	})
}

// findIncompletePlanner returns a planner that reported its plan as partial or blocked, unless a planner of a later
// round has added a task. Otherwise it returns nil.
func (m *Mission) findIncompletePlanner() *Task {
	latestRoundWithTask := 0
	for _, t := range m.Tasks {
		if t.Parent != nil && t.Parent.IsPlanner && !t.IsWithdrawn() {
			latestRoundWithTask = max(latestRoundWithTask, t.Parent.round)
		}
	}
	for _, t := range slices.Backward(m.Tasks) {
		if t.IsPlanner && t.FinishStatus.IsIncomplete() && t.round >= latestRoundWithTask && !t.IsWithdrawn() {
			return t
		}
	}
	return nil
}
