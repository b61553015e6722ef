package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch", Short: "Follow a mission live, until it ends or needs user action", Example: "  muster watch"}
	return a.withMissionArgument(cmd, readAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.WatchMission(ctx, target.missionID, a.newProgressView)
		return a.printOutcome(ctx, target.Session, m, err)
	})
}
