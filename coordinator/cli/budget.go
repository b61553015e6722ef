package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// budgetFlags are the flags of muster budget.
type budgetFlags struct{ add, taskID, daily string }

func (a *app) newBudgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "budget [MISSION]", Short: "Show a mission's budget tree, raise a cap, or cap all missions", Args: cobra.MaximumNArgs(1),
		Example: "  muster budget\n  muster budget --add 5usd\n  muster budget --add 500k --task NET-001\n  muster budget --daily 50usd",
	}
	var flags budgetFlags
	cmd.Flags().StringVar(&flags.add, "add", "", "raise the cap by this `amount`: tokens (2M), dollars (5usd), or both with a comma")
	cmd.Flags().StringVar(&flags.taskID, "task", "", "raise this `task`'s cap, not the mission's")
	cmd.Flags().StringVar(&flags.daily, "daily", "", "cap all missions at this `amount` in any 24 hours; none removes the cap, and show prints it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		isDaily := cmd.Flags().Changed("daily")
		isAboutMission := len(args) > 0 || flags.add != "" || flags.taskID != ""
		if isDaily && isAboutMission {
			return job.Refusef("--daily sets one cap for all missions, so it takes no MISSION, --add or --task; to raise it, give the new amount")
		}
		return a.withSession(ctx, func(s *session.Session) error {
			if isDaily {
				return a.runDailyBudget(ctx, s, flags.daily)
			}
			missionID, err := s.FindMissionID(ctx, getFirstArgument(args))
			if err == nil {
				return a.runMissionBudget(ctx, &missionTarget{Session: s, missionID: missionID}, flags)
			}
			if daily, _ := s.GetDailyBudget(ctx); daily != nil && !isAboutMission { // err matters more than a second error
				return a.runDailyBudget(ctx, s, showDailyAmount)
			}
			return err
		})
	}
	return cmd
}

func (a *app) runMissionBudget(ctx context.Context, target *missionTarget, flags budgetFlags) error {
	if flags.add != "" {
		if err := raiseBudget(ctx, target, flags.taskID, flags.add); err != nil {
			return err
		}
	} else if flags.taskID != "" {
		return job.Refusef("--task requires --add, as in: muster budget --add 500k --task TASK")
	}
	m, err := target.loadMission(ctx)
	if err != nil {
		return err
	}
	defer a.printResumeHint(target.Session, m.Summary())
	view := status.Describe(m)
	view.DailyBudget, err = target.GetDailyBudget(ctx)
	if err != nil {
		return err
	}
	return printResult(a, view, func(w *textWriter) { writeBudget(w, view) })
}

// raiseBudget parses amountText, and adds it to the cap of taskID, or of the mission if taskID is empty.
func raiseBudget(ctx context.Context, target *missionTarget, taskID, amountText string) error {
	amount, err := spec.ParseBudget(amountText)
	if err != nil {
		return job.Refusef("--add: %v", err)
	}
	if err := target.EnsureCoordinator(ctx); err != nil {
		return err
	}
	return target.RaiseBudget(ctx, client.RaiseBudgetRequest{MissionID: target.missionID, TaskID: taskID, Amount: amount})
}

func writeBudget(w *textWriter, view status.Mission) {
	isPlanner := map[string]bool{}
	for _, planner := range view.Planners {
		isPlanner[planner.ID] = true
	}
	children := map[string][]status.Task{}
	for _, task := range slices.Concat(view.Planners, view.Tasks) {
		if isPlanner[task.ParentID] { // a planned task is charged to the mission, not to its planner
			task.ParentID = ""
		}
		if task.Spending != nil {
			children[task.ParentID] = append(children[task.ParentID], task)
		}
	}
	w.writeRow("ACCOUNT", "TOKENS", "DOLLARS", "RESERVED TOKENS", "CAP")
	var writeAccount func(name, taskID string, depth int, spending status.Spending)
	writeAccount = func(name, taskID string, depth int, spending status.Spending) {
		w.writeRow(strings.Repeat("· ", depth)+name, status.FormatTokens(spending.Tokens.Used), status.FormatDollars(spending.USD.Used),
			status.FormatTokens(spending.Tokens.Reserved), formatLimits(spending))
		for _, child := range children[taskID] {
			writeAccount(child.ID, child.ID, depth+1, *child.Spending)
		}
	}
	writeAccount("mission "+view.ID, "", 0, view.Spending)
	writeUnpricedModel(w, view)
	if view.DailyBudget != nil {
		writeDailyBudget(w, view.DailyBudget)
	}
}
