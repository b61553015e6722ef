package cli

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
)

func init() { cobra.EnableCommandSorting = false } // the help lists commands in the order of newRootCommand

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "muster",
		Short: "Turn one goal into a tested git branch, with many coding agents at once",
		Example: `  muster demo    # a real mission on a sample project, with no API key
  muster init    # in your repository: find its test command
  muster run "Add request timeouts to every HTTP client" --budget 5usd
  muster merge   # take the result`,
		Version: getVersion(), SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.configureLogging(slog.LevelWarn)
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			a.manager = session.NewManager(a.buildSessionConfig(cmd))
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "enable debug logging")
	flags.StringVar(&a.natsURL, "nats", "", "join the fleet at this NATS `URL` (default $MUSTER_NATS_URL)")
	flags.StringVar(&a.redisURL, "redis", "", "the fleet's Redis `URL`, which only workers need (default $MUSTER_REDIS_URL)")

	addGroup(root, "Start:", a.newDemoCommand(), a.newInitCommand(), a.withTracing(a.newRunCommand()), a.withTracing(a.newSubmitCommand()),
		a.newResumeCommand(), a.newValidateCommand(), a.newSchemaCommand())
	addGroup(root, "Look:", a.newListCommand(), a.newStatusCommand(), a.newReportCommand(), a.newWatchCommand(), a.newDashboardCommand(), a.newEventsCommand(),
		a.newLogsCommand(), a.newDiffCommand(), a.newBudgetCommand())
	addGroup(root, "Steer:", a.newRetryCommand(), a.newApproveCommand(), a.newRejectCommand(), a.newReplanCommand(), a.newAnswerCommand(), a.newTellCommand(),
		a.newPauseCommand(), a.newCancelCommand(), a.newRollbackCommand(), a.newMCPCommand())
	addGroup(root, "Deliver:", a.newFetchCommand(), a.newMergeCommand(), a.newPRCommand())
	addGroup(root, "Learn:", a.newLessonsCommand(), a.newStatsCommand())
	addGroup(root, "Run a fleet:", a.withMonitorFlag(a.newServeCommand()), a.withMonitorFlag(a.newCoordinatorCommand()),
		a.withMonitorFlag(a.newPlannerCommand()), a.withMonitorFlag(a.newWorkerCommand()))
	addGroup(root, "Operate:", a.newFleetCommand(), a.newDoctorCommand(), a.newGCCommand(), a.newBackupCommand(), a.newRestoreCommand())
	root.AddCommand(a.newVersionCommand())
	addBuiltInCommands(root)
	useSpecDurations(root)
	return root
}

// addGroup adds commands to root, under title in the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// addBuiltInCommands adds cobra's help and completion commands, with examples.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "muster help run",
		"completion":            "source <(muster completion bash)",
		"completion bash":       "echo 'source <(muster completion bash)' >> ~/.bashrc",
		"completion zsh":        "echo 'source <(muster completion zsh)' >> ~/.zshrc",
		"completion fish":       "muster completion fish | source",
		"completion powershell": "muster completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, _ := root.Find(strings.Fields(path))
		cmd.Example = "  " + example
	}
}
