package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) newWorkerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worker", Short: "Run a fleet's tasks and gates",
		Example: "  muster worker --slots 8 --nats nats://worker:PASSWORD@nats.internal:4222 --redis redis://:PASSWORD@redis.internal",
	}
	worker := addWorkerFlags(cmd)
	worker.allowZeroGateSlots = true
	addDrainFlag(cmd, &worker.options)
	return a.withFleetRole(cmd, func(ctx context.Context) error {
		options, err := a.getRoleOptions(worker)
		if err != nil {
			return err
		}
		return a.manager.RunFleetWorker(ctx, options)
	})
}
