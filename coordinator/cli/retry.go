package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
)

func (a *app) newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "retry", Short: "Retry a task that did not land, and the tasks that were skipped because of it",
		Example: "  muster retry NET-001 && muster resume\n  muster retry NET-001 --hint \"Use the mock clock\"\n  muster retry --all",
	}
	hint := cmd.Flags().String("hint", "", "additional instructions for the next attempts")
	addAllFlag(cmd, "retry every task that failed, expired, was cancelled, or waits after its review")
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		request := client.RetryRequest{Mission: m, Checkouts: target.FindCheckouts(ctx, m), TaskID: target.taskID, Hint: *hint}
		if err := target.Retry(ctx, request); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, cmp.Or(target.taskID, "Every task that did not land")+" will run again.")
	})
}
