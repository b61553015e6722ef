package cli

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
)

func (a *app) newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy every mission's log and objects to a new file, also while they run",
		Example: "  muster backup muster-$(date +%F).tar.gz", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			result, err := a.manager.WriteBackup(cmd.Context(), path)
			if err != nil {
				return err
			}
			err = printResult(a, result, func(w *textWriter) { w.writeLinef("Wrote %s to %s.", formatBackupContents(result), path) })
			if err != nil || len(result.Damage) == 0 {
				return err
			}
			a.printNotice("The backup contains only the intact data, so keep your earlier backups, and run muster doctor.")
			return exitCodeError(exitFailed)
		},
	}
}

func formatBackupContents(result session.BackupResult) string {
	return status.FormatCount(result.Records, "record") + " and " + status.FormatCount(result.Objects, "object")
}
