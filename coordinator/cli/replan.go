package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/shared/job"
)

func (a *app) newReplanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "replan [MISSION] TEXT", Short: "Have planners change the tasks that have not started, or add what is missing",
		Example: "  muster replan \"Leave the gRPC clients alone\"\n  muster replan k3x9 \"Also document the new flag\" && muster resume k3x9",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return errors.New("give what should change as one argument, in quotes, after the optional mission")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			prefix := getFirstArgument(args[:len(args)-1])
			text := args[len(args)-1]
			return a.withMission(cmd.Context(), prefix, controlAccess, func(ctx context.Context, target *missionTarget) error {
				if len(args) == 1 && target.isMissionID(ctx, text) {
					return job.Refusef("%s names a mission: add what should change, as in muster replan %[1]s \"TEXT\"", text)
				}
				return a.replanMission(ctx, target, text)
			})
		},
	}
}

// isMissionID reports whether text is the id of a mission, or the start of one.
func (t *missionTarget) isMissionID(ctx context.Context, text string) bool {
	if len(strings.Fields(text)) != 1 {
		return false
	}
	_, err := t.FindMissionID(ctx, text)
	return err == nil
}

func (a *app) replanMission(ctx context.Context, target *missionTarget, text string) error {
	m, err := target.loadMission(ctx)
	if err != nil {
		return err
	}
	if err := target.Replan(ctx, client.ReplanRequest{Mission: m, Checkouts: target.FindCheckouts(ctx, m), Text: text}); err != nil {
		return err
	}
	return a.printConfirmation(ctx, target, "The planners will change the plan. No other task starts until they have.")
}
