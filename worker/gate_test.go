package worker

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/testresults"
)

// newReportGate returns a gate run with one test, which passes if the shell condition holds. The test passed in the
// baseline. Each run appends a line to $TRACE before it evaluates condition.
func (h *testHarness) newReportGate(condition string) *jobrunner.Job {
	baseline, err := json.Marshal(testresults.Run{ExitCode: 1, Tests: map[string]testresults.Outcomes{"check": testresults.Passed}})
	gittest.RequireNoError(h.t, err)
	command := `echo run >> $TRACE; ` + condition + ` || failure='<failure message="assertion failed"/>'
		echo "<testsuite><testcase name='check'>$failure</testcase></testsuite>" > report.xml; test -z "$failure"`
	return h.newJob(job.KindGate, &job.GatePayload{
		Commands: []string{command}, Report: &job.ReportConfig{Path: "report.xml", Baseline: job.Blob{Inline: baseline}},
	})
}

func TestGateStopsAtTheFirstFailingCommand(t *testing.T) {
	h := newTestHarness(t)
	result := h.runJob(h.newJob(job.KindGate, &job.GatePayload{Commands: []string{"echo first >> $TRACE; touch b", "exit 2", "echo third >> $TRACE"}}))
	h.expectFailure(result, job.CauseTaskFailed, "the gate `exit 2` exited with code 2")
	h.expectEdits(result.archive)
	h.expectTrace("first")
}

func TestGateDoesNotSeeTheIgnoredFilesOfEarlierJobs(t *testing.T) {
	h := newTestHarness(t)
	h.expectSuccess(h.runJob(h.newAttempt(spec.Task{Run: "touch installed"})))
	for range 2 {
		h.expectSuccess(h.runJob(h.newJob(job.KindGate, &job.GatePayload{Commands: []string{"test ! -e installed && touch installed"}})))
	}
}

func TestFlakyTestIsRerunAndReported(t *testing.T) {
	h := newTestHarness(t)
	j := h.newReportGate("test $(wc -l < $TRACE) -gt 1")
	h.expectSuccess(h.runJob(j))
	h.expectTrace("run", "run")
	if summary := j.Result.Gate.Tests; !slices.Equal(summary.Flaky, []string{"check"}) || summary.Results.IsZero() {
		t.Errorf("the summary is %+v; expected one flaky test and stored results", summary)
	}
}

func TestRerunDoesNotSeeTheFilesOfTheFirstRun(t *testing.T) {
	h := newTestHarness(t)
	result := h.runJob(h.newReportGate("{ test -e installed || { touch installed; false; }; }"))
	h.expectFailure(result, job.CauseTaskFailed, "newly failing: check")
	h.expectTrace("run", "run", "run")
}
