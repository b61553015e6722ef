package mission

import (
	"fmt"
	"slices"

	"github.com/muster/muster/shared/job"
)

// computeOutcome returns the terminal state of a mission that has no work left, and awaits no review. A reviewer can fail
// a mission, but cannot make up for an until command that fails, a task that did not land, or an incomplete plan.
func (m *Mission) computeOutcome() (State, *job.Failure) {
	switch outcome := m.GetGoalOutcome(); {
	case m.Until.Failure != nil && !m.PlanOnly:
		return StateFailed, m.newUnmetGoalFailure(m.Until.Failure.Reason, m.Until.Failure.Detail)
	case outcome == ReviewRevise:
		return StateFailed, m.newUnmetGoalFailure("its review has findings", "")
	case outcome == ReviewFailed:
		failure := m.goalReview.review.Failure
		return StateFailed, &job.Failure{Cause: job.CauseFatal, Reason: "the review of the goal gave no verdict: " + failure.Reason, Detail: failure.Detail}
	case m.isProvenByUntil():
		return StateSucceeded, nil
	case m.countUnresolved(TaskFailed, TaskSkipped, TaskExpired, TaskCancelled) > 0:
		return StateFailed, nil
	}
	if planner := m.findIncompletePlanner(); planner != nil {
		return StateFailed, m.newUnmetGoalFailure(fmt.Sprintf("%s reported its plan as %s", planner.ID(), planner.FinishStatus), planner.Summary)
	}
	hasTask := slices.ContainsFunc(m.Tasks, func(t *Task) bool { return !t.IsPlanner && !t.IsWithdrawn() })
	if !hasTask && !m.Until.HasPassed() && !m.HasGoalReview() {
		return StateFailed, job.Failf(job.CauseTaskFailed, "the planners made no task; muster logs planner-1 shows why")
	}
	return StateSucceeded, nil
}

// isProvenByUntil reports whether the until command passes, so that tasks that failed on the way do not count.
func (m *Mission) isProvenByUntil() bool { return m.Until.HasPassed() && !m.Settings.Atomic }

func (m *Mission) newUnmetGoalFailure(cause, detail string) *job.Failure {
	reason := "the goal is not met"
	if m.plannerCount > 0 {
		reason += fmt.Sprintf(" after round %d of planning", m.Planning.Round)
	}
	return &job.Failure{Cause: job.CauseTaskFailed, Reason: reason + ": " + cause, Detail: detail}
}
