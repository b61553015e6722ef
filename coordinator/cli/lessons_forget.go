package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) newLessonsForgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "forget ID...", Short: "Remove lessons from search and prompts", Example: "  muster lessons forget 3f9a1c", Args: cobra.MinimumNArgs(1),
	}
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		removed, err := target.Forget(ctx, target.args...)
		if err != nil {
			return err
		}
		return printResult(a, removed, func(w *textWriter) {
			for _, lesson := range removed {
				w.writeLinef("Forgot lesson %s: %s", lesson.ID, lesson.Text)
			}
		})
	})
}
