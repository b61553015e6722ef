package cli

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec"
)

func (a *app) newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write " + spec.DefaultsFileName + " with the gate and setup that fit this project", Args: cobra.NoArgs,
		Long:    "Write " + spec.DefaultsFileName + " with the gate and setup that fit the committed files. If the file exists, init only adds to its end, and only if it names no gate.",
		Example: "  muster init",
		RunE: func(cmd *cobra.Command, _ []string) error {
			repository, err := a.manager.FindCheckout(cmd.Context())
			if err != nil {
				return err
			}
			result, err := submission.InitDefaults(cmd.Context(), repository)
			if err != nil {
				return err
			}
			return printResult(a, result, func(w *textWriter) { writeInitResult(w, result) })
		},
	}
}

func writeInitResult(w *textWriter, result submission.InitResult) {
	if result.Changed {
		w.writeLinef("Wrote %s.", result.File)
	} else {
		w.writeLinef("%s is unchanged.", result.File)
	}
	if result.Gate == "" {
		w.writeLinef("The committed files do not show how this project is tested: set gate in that file.")
		return
	}
	w.writeRow("gate:", result.Gate)
	if result.Setup != "" {
		w.writeRow("setup:", result.Setup)
	}
	w.writeLinef(`Next: muster run "GOAL"`)
}
