package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/submission"
)

func (a *app) newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "submit", Short: "Submit a mission, print its id and return",
		Example: `  muster submit -f mission.yaml
  muster submit --to k3x9 -f more-tasks.yaml`,
	}
	input := addMissionFlags(cmd)
	missionPrefix := cmd.Flags().String("to", "", "add the file's tasks to this `mission`")
	for _, name := range []string{"limit", "key", "deadline"} {
		cmd.MarkFlagsMutuallyExclusive("to", name)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *missionPrefix == "" {
			return a.submitMission(cmd.Context(), *input)
		}
		return a.withMission(cmd.Context(), *missionPrefix, controlAccess, func(ctx context.Context, target *missionTarget) error {
			return a.submitTasks(ctx, target, *input)
		})
	}
	return cmd
}

func (a *app) submitMission(ctx context.Context, input submission.Input) error {
	draft, err := submission.LoadDraft(ctx, input)
	if err != nil {
		return err
	}
	return a.withSession(ctx, func(s *session.Session) error {
		missionID, err := s.SubmitOrAttach(ctx, draft)
		if err != nil {
			return err
		}
		return a.printConfirmation(ctx, &missionTarget{Session: s, missionID: missionID}, missionID)
	})
}

func (a *app) submitTasks(ctx context.Context, target *missionTarget, input submission.Input) error {
	m, err := target.loadMission(ctx)
	if err != nil {
		return err
	}
	tasks, err := submission.LoadAdditionalTasks(ctx, input, m)
	if err != nil {
		return err
	}
	if err := target.AddTasks(ctx, client.AddTasksRequest{Mission: m, Tasks: tasks}); err != nil {
		return err
	}
	return a.printConfirmation(ctx, target, m.ID)
}
