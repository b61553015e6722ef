package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
)

func (a *app) newRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Restore a backup into an empty state directory or fleet",
		Example: "  MUSTER_HOME=/srv/muster muster restore muster.tar.gz", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.manager.RestoreBackup(cmd.Context(), args[0])
			if _, restored := errors.AsType[*session.ReconcileError](err); restored {
				return &partialFailureError{cause: err, nextCommand: "muster doctor"}
			}
			if err != nil {
				return err
			}
			return printResult(a, result, func(w *textWriter) {
				w.writeLinef("Restored %s. Missions continue with muster resume, or when a coordinator starts.", formatBackupContents(result))
			})
		},
	}
}
