package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) newLessonsAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add TEXT", Short: "Record a lesson for later planners and agents",
		Example: "  muster lessons add \"The tests in store/ need TZ=UTC\"", Args: cobra.MinimumNArgs(1),
	}
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		lesson, err := target.session.NewLesson(strings.Join(target.args, " "))
		if err != nil {
			return err
		}
		lesson, err = target.Add(ctx, lesson)
		if err != nil {
			return err
		}
		return printResult(a, lesson, func(w *textWriter) {
			if lesson.Seen > 1 {
				w.writeLinef("Merged with lesson %s, which is a duplicate.", lesson.ID)
			} else {
				w.writeLinef("Added lesson %s.", lesson.ID)
			}
		})
	})
}
