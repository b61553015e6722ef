package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/submission"
)

func (a *app) newResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "resume", Short: "Continue a mission after a pause, a crash, an approval or more budget, and wait",
		Example: "  muster resume\n  muster resume k3x9 --slots 8",
	}
	worker := addWorkerFlags(cmd)
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		options, err := a.getRunOptions(worker)
		if err != nil {
			return err
		}
		run, err := target.NewRunner(options).Resume(ctx, m)
		if err != nil {
			return err
		}
		m, runErr := run.Wait(ctx)
		if m.PlanOnly {
			return a.printPlan(ctx, target.Session, submission.NewDraftFromMission(m), m, runErr)
		}
		return a.printOutcome(ctx, target.Session, m, runErr)
	})
}
