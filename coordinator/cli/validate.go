package cli

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec/loader"
)

const maxDisplayedContendedFiles = 5

func (a *app) newValidateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "validate FILE", Short: "Check a mission file, and estimate its parallelism",
		Example: "  muster validate mission.yaml", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			missionSpec, err := submission.LoadExpanded(cmd.Context(), submission.Input{Path: path})
			if err != nil {
				return err
			}
			missionSpec.Settings = missionSpec.WithDefaults()
			parallelism := loader.EstimateParallelism(missionSpec)
			return printResult(a, parallelism, func(w *textWriter) {
				if parallelism.Tasks == 0 {
					w.writeLinef("%s is valid. Planners will make its tasks.", path)
					return
				}
				w.writeLinef("%s is valid: %s, up to %d at once, in at least %s.",
					path, status.FormatCount(parallelism.Tasks, "task"), parallelism.Widest, status.FormatCount(parallelism.LongestChain, "step"))
				for _, contention := range parallelism.Contended[:min(len(parallelism.Contended), maxDisplayedContendedFiles)] {
					w.writeLinef("  %d tasks contend for %s", contention.Tasks, toSingleLine(contention.File))
				}
			})
		},
	}
}
