package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// The exit codes other than 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitWaiting     = 3
	exitInterrupted = 130
)

// exitCodeError sets the exit code of a command that has already printed its outcome.
type exitCodeError int

func (e exitCodeError) Error() string { return fmt.Sprint("exit ", int(e)) }

// partialFailureError is an error after a command has had an effect, such as starting a mission. Repeating the command
// would repeat that effect, so the user must run nextCommand instead. It does not unwrap: even a refusal exits with exitFailed.
type partialFailureError struct {
	cause       error
	nextCommand string
}

func (e *partialFailureError) Error() string { return e.cause.Error() }

// reportError prints err, which cmd returned, with the next step for the user. It returns the exit code.
func (a *app) reportError(ctx context.Context, cmd *cobra.Command, err error) int {
	if code, ok := errors.AsType[exitCodeError](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	a.printNoticef("muster: %s", err)
	if a.manager == nil { // the command line is invalid
		a.printUsageHint(cmd)
		return exitUsage
	}
	if _, refused := errors.AsType[*job.RefusedError](err); refused {
		return exitUsage
	}
	nextStep := "run the command again"
	if partial, ok := errors.AsType[*partialFailureError](err); ok {
		nextStep = "continue with " + partial.nextCommand
	}
	a.printNoticef("After fixing the error, %s. If the cause is unclear, run muster doctor.", nextStep)
	return exitFailed
}

// printUsageHint prints the usage line and the first example of cmd.
func (a *app) printUsageHint(cmd *cobra.Command) {
	if cmd.HasParent() {
		example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
		a.printNoticef("Usage:   %s\nExample: %s", cmd.UseLine(), example)
	}
	a.printNoticef("See %s --help.", cmd.CommandPath())
}

// getExitError returns the error of a command whose run of m returned runErr, or nil if m succeeded.
func getExitError(ctx context.Context, m *mission.Mission, runErr error) error {
	switch {
	case ctx.Err() != nil && (!m.IsQuiescent() || runErr != nil):
		return exitCodeError(exitInterrupted)
	case runErr != nil:
		return &partialFailureError{cause: runErr, nextCommand: "muster resume " + m.ID}
	case m.State == mission.StateSucceeded && !m.IsGoalUnverified():
		return nil
	case m.State.IsTerminal():
		return exitCodeError(exitFailed)
	}
	return exitCodeError(exitWaiting)
}
