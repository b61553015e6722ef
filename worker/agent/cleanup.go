package agent

import "context"

// TestProblem is why a change would wait for approval of its edits to tests. It has no Reasons if the change would not.
type TestProblem struct {
	// Reasons follow the word "it".
	Reasons []string
	// Evidence is the failure of the old tests, if they ran.
	Evidence string
}

// offerCleanup lets the agent correct its change before the coordinator checks it.
func (attempt *AttemptInput) offerCleanup(ctx context.Context, session Session) error {
	if err := attempt.offerFileCleanup(ctx, session); err != nil {
		return err
	}
	return attempt.warnOfWeakenedTests(ctx, session)
}

// warnOfWeakenedTests gives the agent one turn per attempt to take back what InspectTests reports.
func (attempt *AttemptInput) warnOfWeakenedTests(ctx context.Context, session Session) error {
	if attempt.InspectTests == nil || attempt.testsWarningSent {
		return nil
	}
	problem, err := attempt.InspectTests(ctx)
	if err != nil || len(problem.Reasons) == 0 {
		return err
	}
	prompt, err := renderTemplate("weakened_tests.md", problem)
	if err != nil {
		return err
	}
	attempt.testsWarningSent = true
	return session.Send(ctx, attempt.redactText(prompt))
}

// offerFileCleanup gives the agent one turn per attempt to remove what Inspect reports.
func (attempt *AttemptInput) offerFileCleanup(ctx context.Context, session Session) error {
	if attempt.Inspect == nil || attempt.cleanupOffered {
		return nil
	}
	problem, err := attempt.Inspect(ctx)
	if err != nil || problem == "" {
		return err
	}
	prompt, err := renderTemplate("cleanup.md", attempt.redactText(problem))
	if err != nil {
		return err
	}
	attempt.cleanupOffered = true
	return session.Send(ctx, prompt)
}

// runAndRevert is runCommand for a command whose file changes must not become part of the change.
func (attempt *AttemptInput) runAndRevert(ctx context.Context, command string) (code int, output string, err error) {
	if attempt.RevertAfter == nil {
		return attempt.runCommand(ctx, command)
	}
	err = attempt.RevertAfter(ctx, func() (err error) {
		code, output, err = attempt.runCommand(ctx, command)
		return err
	})
	return code, output, err
}
