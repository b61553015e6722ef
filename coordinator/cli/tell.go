package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func (a *app) newTellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tell", Short: "Send a task's agent a message, which it reads at its next turn",
		Example: "  muster tell NET-001 \"Leave the retry logic alone\" --priority high --ttl 10m",
	}
	getText := requireTaskAndText(cmd)
	priority := cmd.Flags().String("priority", "normal", "critical, high, normal, low or background: the order in which messages are read")
	ttl := cmd.Flags().Duration("ttl", 24*time.Hour, "how long the message may wait to be read")
	return a.withTaskArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		if *ttl <= 0 {
			return job.Refusef("--ttl must be more than zero")
		}
		request := client.SendMessageRequest{
			MissionID: target.missionID,
			TaskID:    target.taskID,
			Text:      getText(),
			Priority:  spec.Priority(strings.ToUpper(*priority)),
			TTL:       *ttl,
		}
		if err := target.SendMessage(ctx, request); err != nil {
			return err
		}
		return a.printConfirmation(ctx, target, target.taskID+" reads it at its next turn.")
	})
}
