package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (a *app) newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show a mission's tasks, and what each waits for", Example: "  muster status\n  muster status k3x9 --json",
	}
	return a.withMissionArgument(cmd, readAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		view := target.GetStatus(ctx, m)
		return printResult(a, view, func(w *textWriter) {
			writeStatus(w, view)
			for _, repo := range target.ListStaleBranches(ctx, m) {
				w.writeLinef("\nOn this machine the branch%s is not at that commit. If it is missing or behind, run muster fetch %s.", formatRepoSuffix(repo), m.ID)
			}
		})
	})
}

func writeStatus(w *textWriter, view status.Mission) {
	writeHeadline(w, view)
	if view.WaitingFor != "" {
		w.writeLinef("It waits for %s.", view.WaitingFor)
	}
	if view.Goal != "" {
		w.writeRow("Goal:", view.Goal)
	}
	if until := view.Until; until != nil {
		w.writeRow("Until:", fmt.Sprintf("%s (%s; round %d of %d)", until.Command, describeUntilResult(until), until.Round, until.MaxRound))
	}
	for _, branch := range view.ListBranches() {
		w.writeRow("Gate"+formatRepoSuffix(branch.Repo)+":", cmp.Or(branch.Gate, "the tasks' test commands, if they have any"))
		if branch.FailingTestCount > 0 {
			w.writeRow("Failing:", status.FormatCount(branch.FailingTestCount, "test")+", as before")
		}
		for _, testName := range branch.FlakyTests {
			w.writeRow("Flaky:", testName)
		}
		for _, run := range branch.FlakyRuns {
			w.writeRow("Failed run:", run.Describe())
		}
	}
	w.writeRow("Gate runs:", fmt.Sprintf("%d, with %d running", view.GateRunCount, view.RunningGateCount))
	w.writeRow("Cost:", formatSpending(view.Spending)+" of "+formatLimits(view.Spending))
	if view.DailyBudget != nil {
		w.writeRow("Daily:", formatDailyBudget(*view.DailyBudget))
	}
	if remaining := view.Remaining; remaining != nil {
		estimate := "about " + formatSeconds(remaining.Seconds)
		if remaining.Tokens > 0 {
			estimate += " and " + status.FormatCost(remaining.Tokens, remaining.USD)
		}
		w.writeRow("Remaining:", estimate)
	}
	if !view.Deadline.IsZero() && !view.State.IsTerminal() {
		w.writeRow("Deadline:", view.Deadline.Local().Format(time.DateTime))
	}
	writePlanSummaries(w, view.Planners)
	w.writeLinef("")
	w.writeRow("TASK", "STATE", "ATTEMPTS", "COMMIT", "TITLE")
	for _, task := range slices.Concat(view.Planners, view.Tasks) {
		w.writeRow(task.ID, string(task.DescribeState()), strconv.Itoa(task.AttemptCount), fmt.Sprintf("%.10s", task.Commit), strings.Join(collectTaskNotes(task), " — "))
	}
	writeOpenFindings(w, view.Tasks)
}

func describeUntilResult(until *status.Until) string {
	switch {
	case until.RolledBack:
		return "it has not run since the rollback"
	case until.RunCount == 0:
		return "it has not run yet"
	case until.Passed:
		return "it passes"
	}
	return "it fails"
}

// collectTaskNotes returns the parts of a task's TITLE column.
func collectTaskNotes(task status.Task) []string {
	var notes []string
	addNoteIf := func(condition bool, text string) {
		if condition {
			notes = append(notes, text)
		}
	}
	addNoteIf(task.Title != "", task.Title)
	addNoteIf(task.Repo != "", "in "+task.Repo)
	addNoteIf(task.Error != "", task.Error)
	addNoteIf(task.Summary != "" && task.Summary != task.Detail, "says: "+job.AbbreviateSummary(task.Summary))
	addNoteIf(task.WaitingFor != "", "waits for "+task.WaitingFor)
	addNoteIf(task.Error != "" && task.SuccessCriteria != "", "expected: "+task.SuccessCriteria)
	addNoteIf(len(task.UndeclaredFiles) > 0, "also changed "+job.SummarizeNames(task.UndeclaredFiles))
	addNoteIf(task.UnreadCount > 0, status.FormatCount(task.UnreadCount, "unread message"))
	addNoteIf(task.ModelReason != "", strings.TrimPrefix(task.Model+": "+task.ModelReason, ": "))
	return notes
}
