package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (a *app) newGCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "gc", Short: "Remove old missions whose work is in this repository, and idle workspaces, caches and mirrors", Args: cobra.NoArgs,
		Example: "  muster gc --dry-run\n  muster gc --older-than 24h",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "list what would be removed, and remove nothing")
	minAge := cmd.Flags().Duration("older-than", 7*24*time.Hour, "keep items that were changed or used within this duration")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *minAge < 0 {
			return job.Refusef("--older-than cannot be negative: 0s selects items of any age")
		}
		collection, err := a.manager.CollectGarbage(cmd.Context(), time.Now().Add(-*minAge), *dryRun)
		if collection == nil {
			return err
		}
		return cmp.Or(printResult(a, collection, func(w *textWriter) { writeCollection(w, collection) }), err)
	}
	return cmd
}

func writeCollection(w *textWriter, collection *maintenance.GarbageCollection) {
	var totalBytes int64
	for _, removal := range collection.Removed {
		w.writeRow(removal.Kind, removal.Name, formatSize(removal.Bytes))
		totalBytes += removal.Bytes
	}
	for _, retained := range collection.Retained {
		w.writeLinef("Mission %s is kept, because %s.", retained.Mission, toSingleLine(retained.Reason))
	}
	for _, ref := range collection.RetainedRefs {
		w.writeLinef("%s is kept, because its work is on no branch: git update-ref -d removes it.", ref)
	}
	verb := "Removed"
	if collection.DryRun {
		verb = "Would remove"
	}
	w.writeLinef("%s %s, of %s.", verb, status.FormatCount(len(collection.Removed), "item"), formatSize(totalBytes))
}
