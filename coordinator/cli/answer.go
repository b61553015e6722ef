package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
)

func (a *app) newAnswerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "answer", Short: "Answer an agent's question, so that its attempt continues",
		Example: "  muster answer NET-001 \"30 seconds\" && muster resume",
	}
	getText := requireTaskAndText(cmd)
	versionFlag := addVersionFlag(cmd)
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		version, err := target.resolveActionVersion(ctx, *versionFlag)
		if err != nil {
			return err
		}
		request := client.AnswerRequest{MissionID: target.missionID, TaskID: target.taskID, Version: version, Text: getText()}
		if err := target.Answer(ctx, request); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, "Answered "+target.taskID+".")
	})
}
