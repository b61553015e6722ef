package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mcp"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
)

func (a *app) newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Let your interactive agent submit, follow and control this repository's missions", Args: cobra.NoArgs,
		Example: "  claude mcp add muster -- muster mcp\n  muster mcp --slots 8 --allow-approve",
	}
	worker := addWorkerFlags(cmd)
	policy := &mcp.Policy{}
	flags := cmd.Flags()
	flags.BoolVar(&policy.AllowApprove, "allow-approve", false, "let it approve and reject changes, and submit missions that need fewer approvals")
	flags.BoolVar(&policy.AllowSpend, "allow-spend", false, "let it raise budgets, and submit missions with any budget, or unmetered")
	flags.BoolVar(&policy.AllowSecrets, "allow-secrets", false, "let its missions set env, copy and network")
	flags.Float64Var(&policy.MaxBudgets, "budgets", 3, "how many `times` the default budget its missions may have in total")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if policy.MaxBudgets < 0 || math.IsNaN(policy.MaxBudgets) {
			return job.Refusef("--budgets must be a number that is not negative")
		}
		config := a.buildSessionConfig(cmd)
		config.Notify = nil // no user reads the server's stderr
		a.replaceManager(config)
		options, err := a.getRoleOptions(worker)
		if err != nil {
			return err
		}
		repository, err := a.manager.FindCheckout(ctx)
		if err != nil {
			return err
		}
		defaults, err := submission.LoadDefaults(repository)
		if err != nil {
			return err
		}
		policy.Defaults = *defaults
		supervisor := a.manager.NewSupervisor(ctx, "mcp", options)
		defer supervisor.Close()
		return mcp.Serve(ctx, mcp.NewSessionHost(supervisor, repository), policy, getVersion())
	}
	return cmd
}
