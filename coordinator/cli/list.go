package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
)

func (a *app) newListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this repository's missions, the newest first", Example: "  muster list --all", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "list those of every repository")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withSession(cmd.Context(), func(s *session.Session) error {
			summaries, err := s.ListVisibleMissions(cmd.Context(), *all)
			if err != nil {
				return err
			}
			if len(summaries) == 0 && !a.json {
				a.printNotice(`There are no missions here yet. Try muster demo, or muster run "GOAL".`)
				return nil
			}
			return printResult(a, summaries, func(w *textWriter) { writeMissionList(w, summaries) })
		})
	}
	return cmd
}

func writeMissionList(w *textWriter, summaries []mission.Summary) {
	w.writeRow("ID", "STATE", "LANDED", "TOKENS", "STARTED", "BRANCH", "TITLE")
	for _, summary := range summaries {
		w.writeRow(summary.ID, string(summary.State), fmt.Sprintf("%d/%d", summary.Landed, summary.Tasks), status.FormatTokens(summary.Used.Tokens),
			summary.Created.Local().Format("2006-01-02 15:04"), summary.Branch, summary.Title)
	}
}
