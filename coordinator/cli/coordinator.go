package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) newCoordinatorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "coordinator", Short: "Own a fleet's missions",
		Example: "  muster coordinator --nats nats://muster:PASSWORD@nats.internal:4222",
	}
	return a.withFleetRole(cmd, func(ctx context.Context) error { return a.manager.RunFleetCoordinator(ctx) })
}
