package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// exportResult is the JSON output of muster lessons export FILE.
type exportResult struct {
	File        string `json:"file"`
	LessonCount int    `json:"lessons"`
	Changed     bool   `json:"changed"`
}

func (a *app) newLessonsExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [FILE]", Short: "Print the lessons as a playbook, or update their section of a Markdown file",
		Example: "  muster lessons export > playbook.md\n  muster lessons export AGENTS.md", Args: cobra.MaximumNArgs(1),
	}
	return a.withLessons(cmd, func(ctx context.Context, target lessonsTarget) error {
		index, err := target.LoadIndex(ctx)
		if err != nil {
			return err
		}
		path := getFirstArgument(target.args)
		if path == "" || path == "-" {
			return printResult(a, index.All, func(w *textWriter) { _, _ = w.out.WriteString(lessons.FormatPlaybook(index.All)) })
		}
		changed, err := lessons.ExportToFile(path, index.All)
		if err != nil {
			return job.Refusef("the lessons were not written to %s: %v", path, err)
		}
		return printResult(a, exportResult{File: path, LessonCount: len(index.All), Changed: changed}, func(w *textWriter) {
			predicate := "already has"
			if changed {
				predicate = "now has"
			}
			w.writeLinef("%s %s %s.", path, predicate, status.FormatCount(len(index.All), "lesson"))
		})
	})
}
