package testreport

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/testresults"
)

const unknownExitCode = -1

// A failing test gets maxRuns runs to pass, or maxFlakyRuns if it is known to be flaky. A test that fails half of the
// time is then reported as failing in 1 of 8 or 1 of 64 gate runs, and one that always fails is never reported as
// flaky.
const (
	maxRuns      = 3
	maxFlakyRuns = job.MaxReportRuns
)

// Evaluator combines the runs of a gate on one commit, and compares them with a baseline.
type Evaluator struct {
	// Baseline is nil on the base commit.
	Baseline   *testresults.Run
	KnownFlaky []string

	merged          *testresults.Run
	runCount        int
	failureExitCode *int
	flaky           map[string]bool
}

// RunCount returns the number of runs that AddRun has accepted.
func (e *Evaluator) RunCount() int { return e.runCount }

// AddRun merges run into the results. It returns false, and ignores run, if the test outcomes do not explain its exit
// code.
func (e *Evaluator) AddRun(run *testresults.Run) (explained bool) {
	if !e.explainsExitCode(run) {
		return false
	}
	e.runCount++
	if run.CountFailures() > 0 {
		e.failureExitCode = new(run.ExitCode)
	}
	if e.merged == nil {
		e.merged = run
		e.flaky = map[string]bool{}
		return true
	}
	e.merged.UnlistedFailures = min(e.merged.UnlistedFailures, run.UnlistedFailures)
	for name, previous := range e.merged.Tests {
		current := run.Tests[name]
		if current == "" && previous.Count(testresults.HookFailed) > 0 { // a hook that passes has no entry
			e.flaky[name] = true
			delete(e.merged.Tests, name)
			continue
		}
		passCountDelta := current.Count(testresults.Passed) - previous.Count(testresults.Passed)
		if passCountDelta > 0 && previous.CountFailures() > 0 || passCountDelta < 0 && current.CountFailures() > 0 {
			e.flaky[name] = true
		}
		if passCountDelta > 0 || passCountDelta == 0 && e.Baseline != nil && current == e.Baseline.Tests[name] && current.Count(testresults.Passed) > 0 {
			e.merged.Tests[name] = current
		}
	}
	return true
}

func (e *Evaluator) explainsExitCode(run *testresults.Run) bool {
	const firstShellCode = 126 // this and higher codes mean that a command was not found or was killed
	baseline := e.Baseline
	failing := run.CountFailures()
	switch {
	case run.ExitCode == 0:
		return true
	case failing == 0:
		return false
	case baseline == nil || baseline.ExitCode == unknownExitCode || baseline.Count(testresults.Unloaded) > 0 && baseline.ExitCode != 0:
		return run.ExitCode < firstShellCode || run.ExitCode == min(failing, 255)
	}
	// Some runners exit with the number of failures.
	return run.ExitCode == baseline.ExitCode || baseline.ExitCode != 0 && run.ExitCode == min(failing, 255)
}

// NeedsRerun reports whether another run could change the verdict. On the base commit, reruns distinguish flaky tests
// from failing ones, for which later failures would be ignored.
func (e *Evaluator) NeedsRerun() bool {
	if e.Baseline == nil {
		return e.runCount < maxRuns && e.merged.Count(testresults.Failed)+e.merged.Count(testresults.HookFailed) > 0
	}
	newlyFailing, newlySkipped, missing := e.merged.Compare(e.Baseline)
	limit := maxFlakyRuns
	if slices.ContainsFunc(newlyFailing, func(name string) bool { return !slices.Contains(e.KnownFlaky, name) }) {
		limit = maxRuns
	}
	return len(newlyFailing) > 0 && len(newlySkipped)+len(missing) == 0 && e.runCount < limit
}

// DescribeRegressions names the tests that are newly failing, newly skipped or missing. reason is empty if there are
// none.
func (e *Evaluator) DescribeRegressions() (reason, detail string) {
	const maxListedTests = 20
	newlyFailing, newlySkipped, missing := e.merged.Compare(e.Baseline)
	var clauses []string
	var lines strings.Builder
	for _, group := range []struct {
		label string
		names []string
	}{{"newly failing", newlyFailing}, {"now skipped", newlySkipped}, {"missing", missing}} {
		if len(group.names) > 0 {
			clauses = append(clauses, group.label+": "+job.SummarizeNames(group.names))
		}
		for _, name := range group.names[:min(len(group.names), maxListedTests)] {
			message, _, _ := strings.Cut(e.merged.Messages[name], "\n")
			fmt.Fprintln(&lines, strings.TrimSpace(fmt.Sprintf("%s: %s %.200s", group.label, name, message)))
		}
	}
	return strings.Join(clauses, "; "), lines.String()
}

// ListFlaky returns the tests that both passed and failed.
func (e *Evaluator) ListFlaky() []string { return slices.Sorted(maps.Keys(e.flaky)) }

// BuildBaseline returns the merged results, as the baseline for later commits.
func (e *Evaluator) BuildBaseline() *testresults.Run {
	baseline := &testresults.Run{Tests: e.merged.Tests, UnlistedFailures: e.merged.UnlistedFailures, ExitCode: unknownExitCode}
	switch {
	case e.failureExitCode != nil:
		baseline.ExitCode = *e.failureExitCode
	case e.Baseline != nil:
		baseline.ExitCode = e.Baseline.ExitCode
	}
	return baseline
}
