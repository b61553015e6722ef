package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/coordinator/status"
)

func (a *app) newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stats", Short: "Show success, retries, time and cost, by planner, agent, model and kind of task",
		Example: "  muster stats\n  muster stats --all --json", Args: cobra.NoArgs,
	}
	all := cmd.Flags().Bool("all", false, "count the missions of every repository")
	rebuild := cmd.Flags().Bool("rebuild", false, "read every mission's log again, instead of its digest")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return a.withSession(ctx, func(s *session.Session) error {
			repoIDs, err := s.GetRepositoryFilter(ctx, *all)
			if err != nil {
				return err
			}
			if *rebuild {
				if err := s.RebuildStats(ctx); err != nil {
					return err
				}
			}
			result, err := s.GetStats(ctx, repoIDs...)
			if err != nil {
				return err
			}
			return printResult(a, result, func(w *textWriter) { writeStats(w, result) })
		})
	}
	return cmd
}

func writeStats(w *textWriter, result stats.Stats) {
	w.writeLinef("%s started %s, with %s, for %s.", status.FormatCount(result.Missions, "mission"), status.FormatCount(result.Total.Tasks, "task"),
		status.FormatCount(result.Total.Attempts, "attempt"), status.FormatDollars(result.Total.USD))
	writeStatsTable(w, "PLANNER", result.Planners)
	writeStatsTable(w, "AGENT", result.Agents)
	writeStatsTable(w, "MODEL", result.Models)
	writeStatsTable(w, "KIND", result.Kinds)
}

func writeStatsTable(w *textWriter, title string, rows []stats.Row) {
	if len(rows) == 0 {
		return
	}
	w.writeLinef("")
	w.writeRow(title, "TASKS", "SUCCESS", "RETRIES", "TIME", "TOKENS", "COST")
	for _, row := range rows {
		successRate := "-"
		if row.SuccessRate != nil {
			successRate = fmt.Sprintf("%d%%", 100*row.Succeeded/(row.Succeeded+row.Failed)) // rounded down, so 100% means no failure
		}
		w.writeRow(row.Name, strconv.Itoa(row.Tasks), successRate, strconv.Itoa(row.Retries), formatSeconds(row.Seconds),
			status.FormatTokens(row.Tokens), status.FormatDollars(row.USD))
	}
}
