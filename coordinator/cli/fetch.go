package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
)

func (a *app) newFetchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "fetch", Short: "Update a mission's branch and checkpoints in this repository", Example: "  muster fetch k3x9"}
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		m, err := target.loadMission(ctx)
		if err != nil {
			return err
		}
		checkouts, err := target.UpdateBranches(ctx, m)
		if err != nil {
			return err
		}
		return printResult(a, status.Describe(m), func(w *textWriter) { writeFetchedBranches(w, m, checkouts) })
	})
}

func writeFetchedBranches(w *textWriter, m *mission.Mission, checkouts client.Checkouts) {
	for i, repo := range m.Repos {
		if checkouts[i] == nil {
			w.writeLinef("%s has no checkout here: run muster fetch %s in it.", repo.Name, m.ID)
			continue
		}
		landedCount := 0
		for _, task := range repo.Landed {
			if task.State == mission.TaskLanded { // repo.Landed includes reverted tasks
				landedCount++
			}
		}
		w.writeLinef("The branch %s%s is at %.10s, with %s landed.", repo.Branch, formatRepoSuffix(repo.Name), repo.BranchHead(), status.FormatCount(landedCount, "task"))
	}
}
