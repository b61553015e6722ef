package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
)

// The gate run of A ends only after that of B has started, and that of B only after the test creates the file a-landed.
const overlappingSuite = `
wait_for() { until test -e "$SIGNALS/$1"; do sleep 0.05; done; }
if test -e b; then touch "$SIGNALS/gating-b"; wait_for a-landed
elif test -e a; then touch "$SIGNALS/gating-a"; wait_for gating-b
fi
echo "<testsuite><testcase name='x'><$(cat x)/></testcase></testsuite>" > junit.xml
test "$(cat x)" = ok
`

const overlappingGatesMission = `
env: [SIGNALS]
gate: sh suite.sh
gate_report: junit.xml
tasks:
  - {task_id: A, run: echo ok > x; touch a}
  - {task_id: B, depends_on: A, max_attempts: 1, run: 'until test -e $SIGNALS/gating-a; do sleep 0.05; done; echo %s > x; touch b'}
`

// runOverlappingGates makes A fix the test x, and land while B, which sets x to outcome, is gated against the base's test results.
func runOverlappingGates(t *testing.T, outcome string) *process {
	h := newHarness(t, "suite.sh", overlappingSuite, "x", "failure", ".gitignore", "junit.xml")
	file := h.writeMission(fmt.Sprintf(overlappingGatesMission, outcome))
	run := h.startProcess("muster", "run", "--json", "--gate-slots", "2", "--sandbox-path", filepath.Join(h.dir, "signals"), "-f", file)
	h.waitForStates("A=landed")
	h.writeFiles("../signals/a-landed", "")
	return run
}

func TestRegressionDoesNotLandOnAStaleBaseline(t *testing.T) {
	t.Parallel()
	s := parseStatus(t, runOverlappingGates(t, "failure").expectExit(1))
	requireNoError(t, s.checkStates("A=landed", "B=failed"))
	requireNoError(t, checkContains(s.getTask("B").Error, "newly failing: x"))
}

func TestStaleBaselineCostsNoGateRunIfResultsStillPass(t *testing.T) {
	t.Parallel()
	var actual struct {
		GateRuns int `json:"gate_runs"`
	}
	requireNoError(t, json.Unmarshal([]byte(runOverlappingGates(t, "ok").expectExit(0)), &actual))
	if actual.GateRuns != 3 {
		t.Errorf("there were %d gate runs, expected one each for the base, A and B", actual.GateRuns)
	}
}
