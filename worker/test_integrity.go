package worker

import (
	"context"
	"slices"

	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/testintegrity"
	"github.com/muster/muster/worker/agent"
)

// testChecker runs the test integrity check on an agent's change.
type testChecker struct {
	env    *jobEnvironment
	policy *job.TestPolicy
	// runs holds the runs so far, so that a change that the agent leaves as it is runs no command twice.
	runs map[testRunKey]testRun
}

type testRunKey struct{ commit, command string }

// checkedChange is a change, written as a commit, with its analysis.
type checkedChange struct {
	commit string
	*testintegrity.Analysis
}

// newTestChecker returns a checker that accepts every change if policy is nil.
func (env *jobEnvironment) newTestChecker(policy *job.TestPolicy) *testChecker {
	return &testChecker{env: env, policy: policy, runs: map[testRunKey]testRun{}}
}

func (c *testChecker) analyzeChange(archive []byte) (change checkedChange, err error) {
	edits, err := git.DecodeEdits(archive)
	if err != nil {
		return change, err
	}
	start := c.env.job.StartCommit
	change.commit, err = c.env.writeLocalCommit(start, edits)
	if err != nil {
		return change, err
	}
	change.Analysis, err = testintegrity.AnalyzeCommits(c.env.store, start, change.commit, c.policy)
	return change, err
}

// inspectTests implements agent.AttemptInput.InspectTests.
func (c *testChecker) inspectTests(ctx context.Context) (problem agent.TestProblem, err error) {
	if c.policy == nil {
		return problem, nil
	}
	archive, err := c.env.newChangeChecker().packCheckedEdits(ctx)
	if hasCause(err, job.CauseTaskFailed) {
		return problem, nil // the attempt fails for that reason
	}
	if err != nil {
		return problem, err
	}
	change, err := c.analyzeChange(archive)
	if err != nil {
		return problem, err
	}
	var result job.OldTestsResult
	if len(change.ListUnexemptEdits()) > 0 {
		result, problem.Evidence, err = c.runOldTests(ctx, change)
	}
	problem.Reasons = change.ListReasons(result)
	return problem, err
}

// reportOldTests sets the job's result for the final change in archive.
func (c *testChecker) reportOldTests(ctx context.Context, archive []byte) error {
	if c.policy == nil || len(archive) == 0 {
		return nil
	}
	change, err := c.analyzeChange(archive)
	if err != nil {
		return err
	}
	c.env.job.Result.Change.OldTests, _, err = c.runOldTests(ctx, change)
	return err
}

// runOldTests runs nothing for a change that edits no test, or that waits in any case.
func (c *testChecker) runOldTests(ctx context.Context, change checkedChange) (result job.OldTestsResult, failureEvidence string, err error) {
	if !change.NeedsOldTests() || len(change.Findings) > 0 {
		return result, "", nil
	}
	result.Outcome, failureEvidence, err = c.runWithOldTests(ctx, change, func(string) bool { return false })
	unexemptCount := len(change.ListUnexemptEdits())
	if err != nil || result.Outcome != job.OldTestsFailed || unexemptCount == 0 || unexemptCount == len(change.Edits) {
		return result, failureEvidence, err
	}
	outcome, failureEvidence, err := c.runWithOldTests(ctx, change, change.IsExempt)
	result.FailsOnlyInExemptFiles = outcome != job.OldTestsFailed
	return result, failureEvidence, err
}

// runWithOldTests runs the policy's commands on the change, with the old version of the test files for which isKept is false.
func (c *testChecker) runWithOldTests(ctx context.Context, change checkedChange, isKept func(string) bool) (job.OldTestsOutcome, string, error) {
	commit, err := c.env.restoreTests(change.commit, change.Analysis, isKept)
	if err != nil {
		return "", "", err
	}
	outcome := job.OldTestsPassed
	for _, command := range slices.Compact([]string{c.policy.Until, c.policy.Gate}) {
		oldRun, err := c.runCommand(ctx, commit, command)
		if err != nil {
			return "", "", err
		}
		if oldRun.failure == nil {
			continue
		}
		isExplained, err := c.failsWithNewTestsToo(ctx, change, command, oldRun)
		if err != nil || !isExplained {
			return job.OldTestsFailed, oldRun.failure.Reason + ":\n" + evidence.Extract(oldRun.output, jobrunner.MaxDetailBytes), err
		}
		outcome = job.OldTestsInconclusive
	}
	return outcome, "", nil
}

// failsWithNewTestsToo reports whether command may fail for reasons that predate the change, and has all the failures of
// oldRun with the edited tests as well.
func (c *testChecker) failsWithNewTestsToo(ctx context.Context, change checkedChange, command string, oldRun testRun) (bool, error) {
	if command != c.policy.Until && !c.policy.HasGateReport {
		return false, nil
	}
	newRun, err := c.runCommand(ctx, change.commit, command)
	return err == nil && newRun.failure != nil && !testintegrity.HasAdditionalFailures(oldRun.output, newRun.output), err
}

func (c *testChecker) runCommand(ctx context.Context, commit, command string) (run testRun, err error) {
	key := testRunKey{commit, command}
	run, isCached := c.runs[key]
	if isCached || command == "" {
		return run, nil
	}
	run, err = c.env.runInCleanCheckout(ctx, commit, command)
	if err == nil {
		c.runs[key] = run
	}
	return run, err
}
