package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/coordinator/session"
)

func (a *app) newLessonsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lessons", Short: "Read and edit what was learned about this repository", Args: cobra.NoArgs,
		Example: "  muster lessons list\n  muster lessons add \"Run make generate after editing a .proto file\"\n  muster lessons export AGENTS.md",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.newLessonsListCommand(), a.newLessonsSearchCommand(), a.newLessonsAddCommand(), a.newLessonsForgetCommand(),
		a.newLessonsExportCommand(), a.newLessonsImportCommand())
	return cmd
}

// lessonsTarget is the lesson store of the current repository, and the arguments of a subcommand.
type lessonsTarget struct {
	*lessons.Store
	session *session.Session
	args    []string
}

// withLessons makes handle the body of cmd, a subcommand of muster lessons.
func (a *app) withLessons(cmd *cobra.Command, handle func(context.Context, lessonsTarget) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		repository, err := a.manager.FindCheckout(ctx)
		if err != nil {
			return err
		}
		return a.withSession(ctx, func(s *session.Session) error {
			// This copies the lessons of the repository's former ids.
			if _, err := s.IdentifyRepository(ctx, repository); err != nil {
				return err
			}
			return handle(ctx, lessonsTarget{Store: s.OpenLessons(repository.ID), session: s, args: args})
		})
	}
	return cmd
}

// printLessons prints a table of lessons, or emptyNotice if there are none.
func (a *app) printLessons(results []lessons.Lesson, emptyNotice string) error {
	if len(results) == 0 && !a.json {
		a.printNotice(emptyNotice)
		return nil
	}
	return printResult(a, results, func(w *textWriter) {
		w.writeRow("ID", "SEEN", "SOURCE", "LESSON")
		for _, lesson := range results {
			w.writeRow(lesson.ID, strconv.Itoa(lesson.Seen), fmt.Sprintf("%s: %s", lesson.Origin, lesson.Source), lesson.Text)
		}
	})
}
