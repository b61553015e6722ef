package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/shared/job"
)

func (a *app) newLessonsSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search TEXT", Short: "List the lessons that match some words, the most relevant first",
		Example: "  muster lessons search database migrations", Args: cobra.MinimumNArgs(1),
	}
	limit := cmd.Flags().Int("limit", 20, "list at most `N` lessons")
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		if *limit < 1 {
			return job.Refusef("--limit must be at least 1")
		}
		index, err := target.LoadIndex(ctx)
		if err != nil {
			return err
		}
		return a.printLessons(index.Search(strings.Join(target.args, " "), *limit), "No lesson has any of those words.")
	})
}
