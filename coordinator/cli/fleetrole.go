package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"
)

// withFleetRole makes runRole the body of cmd, a long-lived command that requires a fleet.
func (a *app) withFleetRole(cmd *cobra.Command, runRole func(context.Context) error) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.configureLogging(slog.LevelInfo)
		if err := a.manager.RequireFleet(cmd.Name()); err != nil {
			return err
		}
		return runRole(cmd.Context())
	}
	return cmd
}
