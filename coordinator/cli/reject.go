package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
)

func (a *app) newRejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reject", Short: "Reject a change or a plan that awaits approval, which fails its task, or one task of such a plan",
		Example: "  muster reject NET-001 --reason \"The old client is still in use\"\n  muster reject planner-1",
	}
	reason := cmd.Flags().String("reason", "", "the reason, which the agent receives if you retry the task")
	versionFlag := addVersionFlag(cmd)
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		version, err := target.resolveActionVersion(ctx, *versionFlag)
		if err != nil {
			return err
		}
		request := client.RejectRequest{MissionID: target.missionID, TaskID: target.taskID, Version: version, Reason: *reason}
		if err := target.Reject(ctx, request); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, "Rejected "+target.taskID+".")
	})
}
