package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
)

const (
	// maxTestFixRounds is how many times the agent is prompted to fix a failing test command.
	maxTestFixRounds = 2
	// maxEvidenceBytes limits the output of a failed command that the agent receives.
	maxEvidenceBytes = 12 << 10
)

// RunAttempt runs the agent on the task, and then lets it clean up its change and fix a failing test command. It
// returns nil, ErrSplit, or an error for job.AsFailure.
func RunAttempt(ctx context.Context, a Agent, attempt *AttemptInput) (err error) {
	text, err := attempt.renderInitialPrompt()
	if err != nil {
		return err
	}
	session, err := a.Open(ctx, attempt)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()

	session = &trackedSession{Session: session, attempt: attempt}
	fixRoundCount := 0
	for {
		if err := session.Send(ctx, text); err != nil {
			return err
		}
		if err := attempt.offerCleanup(ctx, session); err != nil {
			return err
		}
		var failure *job.Failure
		failure, text, err = attempt.verifyWork(ctx)
		if err != nil || failure == nil && text == "" {
			return err
		}
		if failure == nil {
			continue
		}
		if text == "" {
			if err := attempt.checkFixRound(ctx, failure, fixRoundCount); err != nil {
				return err
			}
		}
		fixRoundCount++
		failurePrompt, err := renderTemplate("test_failed.md", failure)
		if err != nil {
			return err
		}
		text = joinParagraphs(failurePrompt, text)
	}
}

// trackedSession records whether the agent completed its turn, and fails a turn that it ended as partial or blocked.
type trackedSession struct {
	Session
	attempt *AttemptInput
}

func (s *trackedSession) Send(ctx context.Context, text string) error {
	err := s.Session.Send(ctx, text)
	s.attempt.hasStopped = err == nil
	return cmp.Or(err, s.attempt.checkComplete())
}

// HasStopped reports whether the agent completed its last turn, so that a repair can continue its conversation.
func (attempt *AttemptInput) HasStopped() bool { return attempt.hasStopped }

// verifyWork checks for conflict markers, and runs the task's test command. messages arrived during that command.
func (attempt *AttemptInput) verifyWork(ctx context.Context) (failure *job.Failure, messages string, err error) {
	if attempt.Repair.WasIncomplete() {
		if err := attempt.checkRefusal(ctx); err != nil {
			return nil, "", err
		}
	}
	failure, err = attempt.checkConflictsResolved()
	if err != nil || failure != nil || attempt.Task.Validation.TestCommand == "" {
		return failure, "", err
	}
	failure, err = attempt.runTestCommand(ctx)
	if err == nil {
		messages, err = attempt.pollMessages(ctx)
	}
	return failure, messages, err
}

// checkFixRound returns the error that ends the attempt, or nil if the agent is prompted to fix failure. An agent that
// has refused its task is not, unless the task allows an empty change, which the agent may have intended.
func (attempt *AttemptInput) checkFixRound(ctx context.Context, failure *job.Failure, fixRoundCount int) error {
	switch {
	case fixRoundCount >= maxTestFixRounds:
		return cmp.Or(attempt.checkRefusal(ctx), error(failure))
	case attempt.Task.AllowEmpty:
		return nil
	}
	return attempt.checkRefusal(ctx)
}

func joinParagraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }

// runTestCommand runs the task's test command. The failure is nil if it passes.
func (attempt *AttemptInput) runTestCommand(ctx context.Context) (*job.Failure, error) {
	command := attempt.Task.Validation.TestCommand
	attempt.logEntry("test", command)
	startTime := time.Now()
	code, output, err := attempt.runAndRevert(ctx, command)
	attempt.TestDuration += time.Since(startTime)
	if err != nil {
		return nil, err
	}
	attempt.logEntry(fmt.Sprintf("exit code %d", code), output)
	if code == 0 {
		return nil, nil
	}
	failure := job.Failf(job.CauseTaskFailed, "the test command %.200q exited with code %d", attempt.redactText(command), code)
	failure.Detail = evidence.Extract(output, maxEvidenceBytes)
	return failure, nil
}

// runCommand returns a command's redacted output, or the evidence of a long one that failed. Of another long one it retains
// more than any caller forwards, so a secret that the gap splits in two is dropped by the caller's truncation.
func (attempt *AttemptInput) runCommand(ctx context.Context, command string) (code int, output string, err error) {
	buffer := headtail.New(4 * toolloop.MaxResultBytes)
	collector := evidence.NewCollector(maxEvidenceBytes)
	code, err = attempt.Shell.Run(ctx, command, io.MultiWriter(buffer, collector))
	output = string(buffer.Bytes())
	if code != 0 && len(output) > maxEvidenceBytes {
		output = collector.String()
	}
	return code, attempt.redactText(output), cmp.Or(context.Cause(ctx), err)
}
