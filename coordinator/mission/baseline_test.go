package mission

import (
	"slices"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// passGateWithReport passes the next gate run with the named results, and returns the name of its baseline.
func (h *testHarness) passGateWithReport(results string, flaky ...string) string {
	assignment := h.startGateRun()
	h.machine.FinishJob(h.now, h.machine.Jobs[assignment.JobID], job.Result{Gate: job.GateResult{Tests: &job.TestSummary{Results: job.Blob{Object: results}, Flaky: flaky}}}, nil)
	h.flushOutput()
	return assignment.Payload.(*job.GatePayload).Report.Baseline.Object
}

func TestBaselineFollowsTheBranch(t *testing.T) {
	h := newHarness(t, spec.Settings{Gate: "gate", GateReport: "junit.xml"}, nil, newCommandTask("A"), newCommandTask("B"))
	h.produceChange("A", false)
	baselines := []string{h.passGateWithReport("base", "x")}
	h.expectStates("A", "queued")
	baselines = append(baselines, h.passGateWithReport("with A", "x", "y"))
	h.expectStates("A", "queued") // y has failed with A, so A must pass again
	baselines = append(baselines, h.passGateWithReport("with A"))
	h.produceChange("B", false)
	baselines = append(baselines, h.passGateWithReport("with B"))
	h.requireSuccess(h.machine.StartRollback(h.now, RollbackScope{Task: "B"}, "user"))
	baselines = append(baselines, h.passGateWithReport("without B"))
	h.expectStates("A", "landed", "B", "reverted")
	tests := h.replayLog().Repos[0].Tests
	if !slices.Equal(baselines, []string{"", "base", "base", "with A", "base"}) || tests.Results.Object != "without B" || !slices.Equal(tests.Flaky, []string{"x", "y"}) {
		t.Errorf("the baselines were %q, and the final results are %+v", baselines, tests)
	}
}

func TestPassingVerdictCountsOnlyAgainstTheCurrentBaseline(t *testing.T) {
	for _, rechecked := range []bool{false, true} {
		h := newHarness(t, spec.Settings{Gate: "gate", GateReport: "junit.xml"}, nil, newCommandTask("A"), newCommandTask("B"))
		h.passGateWithReport("base")
		h.produceChange("A", false)
		first := h.machine.Jobs[h.startGateRun().JobID]
		h.produceChange("B", false)
		second := h.machine.Jobs[h.startGateRun().JobID]
		h.machine.FinishJob(h.now, first, job.Result{Gate: job.GateResult{Tests: &job.TestSummary{Results: job.Blob{Object: "with A"}}}}, nil)
		h.flushOutput()

		result := job.Result{Gate: job.GateResult{Tests: &job.TestSummary{Results: job.Blob{Object: "with B"}}}}
		if rechecked {
			h.machine.FinishRecheckedJob(h.now, second, result, job.Blob{Object: "with A"})
			h.flushOutput()
		} else {
			h.machine.FinishJob(h.now, second, result, nil)
			h.flushOutput()
			h.expectStates("A", "landed", "B", "queued")
			if baseline := h.passGateWithReport("with B"); baseline != "with A" {
				t.Errorf("the repeated gate run has the baseline %q, expected \"with A\"", baseline)
			}
		}
		h.expectStates("A", "landed", "B", "landed")
	}
}
