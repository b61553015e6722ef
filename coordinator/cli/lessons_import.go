package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
)

func (a *app) newLessonsImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Add the lessons of a playbook or a list, except duplicates",
		Example: "  muster lessons import playbook.md\n  ssh build 'cd app && muster lessons export' | muster lessons import -", Args: cobra.ExactArgs(1),
	}
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		path := target.args[0]
		parsed, err := readLessons(path)
		if err != nil {
			return job.Refusef("nothing was imported from %s: %v", path, err)
		}
		counts, err := target.Import(ctx, parsed)
		if err != nil {
			return err
		}
		return printResult(a, counts, func(w *textWriter) {
			w.writeLinef("Imported %s, and skipped %s.", status.FormatCount(counts.Added, "lesson"), status.FormatCount(counts.Known, "repeat"))
			if counts.Dropped > 0 {
				w.writeLinef("To stay within the limit, %s from agents and fixes had to be removed.", status.FormatCount(counts.Dropped, "lesson"))
			}
		})
	})
}

// readLessons parses the playbook at path, or standard input if path is "-".
func readLessons(path string) (_ []lessons.Lesson, err error) {
	file := os.Stdin
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return nil, submission.NewPathError(err, "a playbook, or - for standard input")
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(file, lessons.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return lessons.Parse(content, "imported from "+filepath.Base(file.Name()))
}
