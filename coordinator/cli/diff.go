package cli

import (
	"context"

	"github.com/spf13/cobra"
)

// diffResult is the JSON output of muster diff.
type diffResult struct {
	TaskID string `json:"task_id"`
	Diff   string `json:"diff"`
}

func (a *app) newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff", Short: "Show what a task changed, whether or not it landed", Example: "  muster diff NET-001 | git apply"}
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		patch, err := target.GetDiff(ctx, target.missionID, target.taskID)
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(a.stdout, diffResult{TaskID: target.taskID, Diff: string(patch)})
		}
		if len(patch) == 0 {
			a.printNoticef("Task %s has changed nothing.", target.taskID)
		}
		return a.printRaw(patch)
	})
}
