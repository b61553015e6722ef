package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (a *app) newRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback", Short: "Undo landed tasks, with revert commits that pass the gate",
		Example: "  muster rollback --task NET-001\n  muster rollback --to NET-001\n  muster rollback --all",
	}
	var undo mission.RollbackScope
	cmd.Flags().StringVar(&undo.Task, "task", "", "undo this `task` and those that depend on it")
	cmd.Flags().StringVar(&undo.After, "to", "", "go back to this `task`'s checkpoint")
	all := cmd.Flags().Bool("all", false, "undo every task")
	cmd.MarkFlagsMutuallyExclusive("task", "to", "all")
	worker := addWorkerFlags(cmd)
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if undo == (mission.RollbackScope{}) && !*all {
			return job.Refusef("specify what to undo: --task TASK, --to TASK or --all")
		}
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		options, err := a.getRunOptions(worker)
		if err != nil {
			return err
		}
		run, err := target.NewRunner(options).Rollback(ctx, m, undo)
		if err != nil {
			return err
		}
		m, err = run.Wait(ctx)
		if err != nil {
			return a.printOutcome(ctx, target.Session, m, err)
		}
		return a.printRollback(m)
	})
}

// printRollback prints the result of the last rollback of m, and returns the command's error.
func (a *app) printRollback(m *mission.Mission) error {
	view := status.Describe(m)
	if failure := m.Rollback.Failure; failure != nil {
		view.Error = "nothing was rolled back: " + failure.Reason
		view.Detail = failure.Detail
		err := printResult(a, view, func(w *textWriter) {
			w.writeLinef("The branch %s is unchanged: %s.", view.Name, view.Error)
			w.writeExcerpt(view.Detail)
		})
		return cmp.Or[error](err, exitCodeError(exitFailed))
	}
	return printResult(a, view, func(w *textWriter) {
		for _, task := range m.Rollback.Tasks {
			w.writeRow(string(mission.TaskReverted), task.ID(), task.Spec.Title)
		}
		for _, branch := range view.ListBranches() {
			w.writeLinef("The branch %s%s is now at %.10s.", branch.Name, formatRepoSuffix(branch.Repo), branch.Head)
		}
	})
}
