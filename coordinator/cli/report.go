package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/report"
)

func (a *app) newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", Short: "Show a mission's result as Markdown: the verdict, summaries, reviews, edited tests and cost",
		Example: "  muster report\n  muster report k3x9 > result.md",
	}
	return a.withMissionArgument(cmd, readAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		document := report.Build(m)
		if a.json {
			return printJSON(a.stdout, document)
		}
		return a.printRaw([]byte(document.FormatMarkdown()))
	})
}
