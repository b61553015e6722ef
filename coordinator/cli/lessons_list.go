package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) newLessonsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the lessons, the oldest first", Example: "  muster lessons list --json", Args: cobra.NoArgs}
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		index, err := target.LoadIndex(ctx)
		if err != nil {
			return err
		}
		return a.printLessons(index.All, "This repository has no lessons yet. Missions record them, and so does muster lessons add TEXT.")
	})
}
