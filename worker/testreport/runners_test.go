package testreport

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/shared/testresults"
)

// readFixture reads the reports that testdata/generate.sh captured from a real runner.
func readFixture(t *testing.T, runner, state string) *testresults.Run {
	t.Helper()
	dir := filepath.Join("testdata", runner, state)
	files, _ := newTestFiles(t, ".")
	if err := os.CopyFS(files.Root.Name(), os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "exit_code"))
	if err != nil {
		t.Fatal(err)
	}
	exitCode, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	files.Pattern = "*.xml"
	run, err := files.ReadRun(exitCode)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func evaluateRun(t *testing.T, baseline, run *testresults.Run) (reason string) {
	t.Helper()
	evaluator := &Evaluator{Baseline: baseline}
	if !evaluator.AddRun(run) {
		t.Fatalf("the tests %v do not explain the exit code %d", run.Tests, run.ExitCode)
	}
	reason, _ = evaluator.DescribeRegressions()
	return reason
}

func TestReportsOfRealRunners(t *testing.T) {
	allFaults := []string{"load", "setup", "teardown"}
	for runner, faults := range map[string][]string{
		"vitest": allFaults, "jest": allFaults, "pytest": allFaults, "gotestsum": allFaults, "surefire": allFaults, "nextest": {"setup"},
	} {
		for _, fault := range faults {
			t.Run(runner+"/"+fault, func(t *testing.T) { checkRunnerFault(t, runner, fault) })
		}
	}
}

func checkRunnerFault(t *testing.T, runner, fault string) {
	fixed := readFixture(t, runner, "fixed")
	faulty := readFixture(t, runner, fault)
	if fixed.CountFailures() != 1 || fixed.Count(testresults.Passed) < 2 {
		t.Errorf("the fixed project has the outcomes %v", fixed.Tests)
	}
	if reason := evaluateRun(t, faulty, fixed); reason != "" {
		t.Errorf("the fix is refused: %s", reason)
	}
	if reason := evaluateRun(t, faulty, faulty); reason != "" {
		t.Errorf("the old fault counts against a change: %s", reason)
	}
	if reason := evaluateRun(t, fixed, faulty); !strings.Contains(reason, "newly failing") {
		t.Errorf("a change that adds the fault gets the verdict %q", reason)
	}
	for name, outcomes := range fixed.Tests {
		if outcomes == testresults.Failed || strings.HasSuffix(strings.ToLower(name), "connects") || strings.HasSuffix(strings.ToLower(name), "loads") {
			delete(fixed.Tests, name)
		}
	}
	fixed.ExitCode = 0
	if reason := evaluateRun(t, faulty, fixed); strings.Count(reason, ",") == 0 || !strings.Contains(reason, "missing") {
		t.Errorf("deleting the failing test and the faulty suite gets the verdict %q", reason)
	}
}
