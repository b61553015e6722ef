package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
)

func (a *app) newPlannerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "planner", Short: "Turn a fleet's goals into tasks",
		Example: "  ANTHROPIC_API_KEY=... muster planner --nats nats://worker:PASSWORD@nats.internal:4222",
	}
	var flagOptions session.RoleOptions
	cmd.Flags().IntVar(&flagOptions.Slots, "slots", session.DefaultPlannerSlots, "the number of concurrent planning jobs")
	addDrainFlag(cmd, &flagOptions)
	return a.withFleetRole(cmd, func(ctx context.Context) error {
		if err := validateSlots(flagOptions.Slots); err != nil {
			return err
		}
		options, err := a.manager.CompleteRoleOptions(flagOptions)
		if err != nil {
			return err
		}
		return a.manager.RunFleetPlanner(ctx, options)
	})
}
