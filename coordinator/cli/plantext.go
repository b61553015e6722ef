package cli

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
)

// writePlanSummaries writes the summary and assumptions of each plan that is in effect or awaits approval.
func writePlanSummaries(w *textWriter, planners []status.Task) {
	for _, planner := range planners {
		if planner.Summary != "" && !planner.Withdrawn {
			w.writeLinef("The plan of %s%s:\n%s", planner.ID, formatRepoSuffix(planner.Repo), quoteModelText(planner.Summary))
		}
	}
}

// writeGoalVerdict writes whether the goal is met, unless the mission's error says so.
func writeGoalVerdict(w *textWriter, view status.Mission) {
	hasSucceeded := view.State == mission.StateSucceeded
	switch until := view.Until; {
	case until != nil && until.Passed && hasSucceeded:
		w.writeLinef("  The goal is met: %s passes.", toSingleLine(until.Command))
	case until != nil && until.RolledBack:
		w.writeLinef("  The goal may no longer be met: %s has not run since the rollback.", toSingleLine(until.Command))
	case view.GoalVerdict == status.GoalMet:
		w.writeLinef("  The goal is met, according to its review.")
	case view.GoalVerdict == status.GoalUnverified:
		w.writeLinef("  The goal may no longer be met: it has not been reviewed since the rollback.")
	case view.GoalVerdict == status.GoalUnmet && view.Error == "":
		w.writeLinef("  The goal is not met.")
	}
}

// writeGoalFindings writes the findings, except those that repeat the error of the mission or of a task.
func writeGoalFindings(w *textWriter, view status.Mission) {
	if view.State == mission.StateFailed && view.Error == "" {
		return
	}
	for _, finding := range view.Findings {
		if finding != view.Error {
			w.writeLinef("    - %s", toSingleLine(finding))
		}
	}
}
