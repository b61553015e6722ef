package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/monitor"
)

const (
	monitorAddressVariable = "MUSTER_MONITOR"
	metricsTokenVariable   = "MUSTER_METRICS_TOKEN"
)

// withTracing runs cmd in a span, which is the parent of the mission that cmd submits.
func (a *app) withTracing(cmd *cobra.Command) *cobra.Command {
	runCommand := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, endSpan := a.manager.StartCommandSpan(cmd.Context(), cmd.CommandPath())
		cmd.SetContext(ctx)
		err := runCommand(cmd, args)
		endSpan(err != nil && !errors.Is(err, exitCodeError(exitWaiting)))
		return err
	}
	return cmd
}

// withMonitorFlag adds --monitor to a long-lived command. The endpoint serves from before cmd connects until it has drained.
func (a *app) withMonitorFlag(cmd *cobra.Command) *cobra.Command {
	addressFlag := cmd.Flags().String("monitor", "", "serve /healthz, /readyz and, for the bearer token $"+metricsTokenVariable+
		", /metrics at this `host:port` (default $"+monitorAddressVariable+")")
	runCommand := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		address := cmp.Or(*addressFlag, os.Getenv(monitorAddressVariable))
		if address == "" {
			return runCommand(cmd, args)
		}
		a.configureLogging(slog.LevelInfo)
		if os.Getenv(metricsTokenVariable) == "" {
			slog.Warn("only health is served: metrics need a token in " + metricsTokenVariable)
		}
		ctx := cmd.Context()
		endpoint := monitor.Endpoint{
			TokenVariable: metricsTokenVariable,
			Data:          a.manager.EnableMetrics(),
			IsReady:       func() bool { return ctx.Err() == nil && a.manager.IsReady() },
		}
		return endpoint.ServeWhile(address, "serving health and metrics", func() error { return runCommand(cmd, args) })
	}
	return cmd
}
