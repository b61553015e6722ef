package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/maintenance"
)

// doctorResult is the JSON output of muster doctor.
type doctorResult struct {
	OK       bool                  `json:"ok"`
	Findings []maintenance.Finding `json:"findings"`
}

func (a *app) newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check this machine, the fleet and the stored data, and print a fix for each problem", Args: cobra.NoArgs,
		Example: "  muster doctor\n  muster doctor --repair",
	}
	worker := addWorkerFlags(cmd)
	repair := cmd.Flags().Bool("repair", false, "truncate damaged missions to their intact records, rebuild damaged packs, mirrors and workspaces, and make state private")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		options, err := a.getRoleOptions(worker)
		if err != nil {
			return err
		}
		findings := a.manager.RunChecks(ctx, options, *repair)
		hasFault := slices.ContainsFunc(findings, func(finding maintenance.Finding) bool { return finding.Level == maintenance.LevelFault })
		printErr := printResult(a, doctorResult{OK: !hasFault, Findings: findings}, func(w *textWriter) { writeFindings(w, findings) })
		if err := cmp.Or(ctx.Err(), printErr); err != nil {
			return err
		}
		if hasFault {
			return exitCodeError(exitFailed)
		}
		return nil
	}
	return cmd
}

func writeFindings(w *textWriter, findings []maintenance.Finding) {
	for _, finding := range findings {
		w.writeRow(string(finding.Level), finding.Check, finding.Detail)
		if finding.Fix != "" {
			w.writeRow("", "", "Fix: "+finding.Fix)
		}
	}
}
