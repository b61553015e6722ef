package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
)

func (a *app) newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel", Short: "Cancel a mission; landed commits stay on its branch", Example: "  muster cancel k3x9"}
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if err := target.Cancel(ctx, client.CancelRequest{MissionID: target.missionID}); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, "Mission "+target.missionID+" is cancelled.")
	})
}
