package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
)

func (a *app) newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pause", Short: "Start no more attempts; running attempts finish and land", Example: "  muster pause"}
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if err := target.Pause(ctx, client.PauseRequest{MissionID: target.missionID}); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, fmt.Sprintf("Mission %s is paused. Continue with: muster resume %[1]s", target.missionID))
	})
}
