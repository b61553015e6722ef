package worker

import (
	"context"

	"github.com/muster/muster/shared/job"
)

// runGate runs the gate's commands on the checked-out commit.
func (env *jobEnvironment) runGate(ctx context.Context, payload *job.GatePayload) error {
	description := "the gate"
	commands := payload.Commands
	if payload.IsUntilCheck {
		description = "the until command"
	} else if payload.IsOldTestsCheck {
		description = "the command"
	}
	if payload.Report != nil && len(commands) > 0 {
		if err := env.runGateWithReport(ctx, commands[0]); err != nil {
			return err
		}
		commands = commands[1:]
	}
	if err := env.runCommands(ctx, description, commands); err != nil || !payload.IsUntilCheck {
		return err
	}
	return env.recheckEditedTests(ctx, commands[0], payload.InconclusiveCommits)
}
