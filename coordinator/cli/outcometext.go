package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/status"
)

// maxDisplayedTasks keeps the outcome of a large mission on one screen.
const maxDisplayedTasks = 10

// writeOutcome writes the task counts, the tasks that failed or wait, an excerpt of the report, the cost, and the commands to run next.
// requiresResume is true if a retried task starts only after muster resume.
func writeOutcome(w *textWriter, view status.Mission, document report.Document, requiresResume bool) {
	w.writeLinef("")
	writeHeadline(w, view)
	problemTasks := listProblemTasks(view)
	for _, task := range problemTasks[:min(len(problemTasks), maxDisplayedTasks)] {
		switch task.State {
		case mission.TaskWaiting:
			w.writeLinef("  %s waits for %s", task.ID, toSingleLine(task.WaitingFor))
		case mission.TaskFailed:
			w.writeLinef("  %s failed after %s: %s", task.ID, status.FormatCount(task.AttemptCount, "attempt"), toSingleLine(task.Error))
			w.writeExcerpt(task.Detail)
		default:
			w.writeLinef("  %s %s: %s", task.ID, task.State, toSingleLine(task.Error))
		}
	}
	if omittedCount := len(problemTasks) - maxDisplayedTasks; omittedCount > 0 {
		w.writeLinef("  and %d more, which muster status lists", omittedCount)
	}
	writePlanSummaries(w, view.Planners)
	writeReportExcerpt(w, document, view.Tasks)
	undeclaredCount := countTasks(view.Tasks, func(task status.Task) bool { return task.State == mission.TaskLanded && len(task.UndeclaredFiles) > 0 })
	if undeclaredCount > 0 {
		w.writeLinef("%s changed files that were not declared; muster status lists them.", status.FormatCount(undeclaredCount, "task"))
	}
	duration := view.Updated.Sub(view.Created).Round(100 * time.Millisecond)
	w.writeLinef("Cost: %s, %s, %s.", formatSpending(view.Spending), status.FormatCount(view.GateRunCount, "gate run"), duration)
	writeUnpricedModel(w, view)
	w.writeLinef("Next:")
	writeTaskSteps(w, view.ID, problemTasks, requiresResume)
	writeMissionSteps(w, view)
}

// listProblemTasks returns the tasks that wait for the user or ended with an error. Skipped and reverted tasks are
// last, because they are consequences of the others.
func listProblemTasks(view status.Mission) []status.Task {
	var causes, consequences []status.Task
	for _, task := range slices.Concat(view.Planners, view.Tasks) {
		hasError := task.State.IsUnsuccessful() && task.Error != "" && !task.Withdrawn
		switch {
		case hasError && (task.State == mission.TaskSkipped || task.State == mission.TaskReverted):
			consequences = append(consequences, task)
		case hasError, task.State == mission.TaskWaiting:
			causes = append(causes, task)
		}
	}
	return append(causes, consequences...)
}

func writeUnpricedModel(w *textWriter, view status.Mission) {
	if view.UnpricedModel != "" {
		w.writeLinef("No price is known for %s, so its calls count in tokens only, and no cap in dollars limits them.", toSingleLine(view.UnpricedModel))
	}
	if view.HighestPriceModel != "" {
		w.writeLinef("No price is known for %s, so its calls are charged at its provider's highest price. Give the real one in ~/.config/muster/models.yaml.",
			toSingleLine(view.HighestPriceModel))
	}
}

// writeHeadline writes the mission's state, its task counts, its branches and the reason for a failure.
func writeHeadline(w *textWriter, view status.Mission) {
	headline := fmt.Sprintf("Mission %s %s: %s.", view.ID, status.DescribeState(view.State), status.FormatTaskCounts(view.Tasks))
	if view.Repos == nil && view.Name != "" {
		headline += fmt.Sprintf(" The branch %s is at %.10s.", view.Name, view.Head)
	}
	w.writeLinef("%s", headline)
	for _, branch := range view.Repos {
		w.writeLinef("  The branch %s of %s is at %.10s.", branch.Name, branch.Repo, branch.Head)
	}
	writeGoalVerdict(w, view)
	if view.Error != "" {
		w.writeLinef("  It stopped because %s", toSingleLine(view.Error))
		w.writeExcerpt(view.Detail)
	}
	writeGoalFindings(w, view)
}

func countTasks(tasks []status.Task, matches func(status.Task) bool) int {
	count := 0
	for _, task := range tasks {
		if matches(task) {
			count++
		}
	}
	return count
}
