package mission

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
)

func TestLocksEndAtTheQueueAndWorkStacks(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("B", "f"), newCommandTask("A", "f"), withDependencies(newCommandTask("C"), "B"))
	h.produceChange("B", false)
	h.expectStates("B", "queued")
	for _, id := range []string{"A", "C"} {
		if start := h.produceChange(id, false).StartCommit; !slices.Contains(h.listTasksInCommit(start), "B") {
			t.Errorf("%s starts from %v", id, h.listTasksInCommit(start))
		}
	}
	h.runAllGates()
	if h.machine.State != StateSucceeded || h.machine.GateRunCount != 1 {
		t.Errorf("the mission is %s after %d gate runs", h.machine.State, h.machine.GateRunCount)
	}
}

func TestChangeOnAnEvictedChangeIsMergedAgainWithoutARerun(t *testing.T) {
	child := withDependencies(newCommandTask("child"), "bad")
	child.Validation.TestCommand = "test child"
	h := newHarness(t, gatedSettings, nil, newCommandTask("bad", "f"), child, newCommandTask("same-lines", "f"), newCommandTask("other"))
	h.produceChange("bad", true)
	h.produceChange("child", false)
	h.produceChange("same-lines", false)
	h.produceChange("other", false)
	h.findConflicts = func(m *MergeRequest) []string {
		if m.Task.ID() == "same-lines" && !slices.Contains(h.listTasksInCommit(m.Onto), "bad") {
			return []string{"f"}
		}
		return nil
	}
	h.runAllGates()
	h.expectStates("bad", "ready", "child", "held", "same-lines", "held", "other", "landed")

	if feedback := h.produceChange("bad", false).TaskInput().Feedback; !strings.Contains(feedback, "Attempt 1 failed: the gate failed") {
		t.Errorf("the feedback is %q", feedback)
	}
	assignment := h.startGateRun()
	if expected := []string{"gate", "test child"}; !slices.Equal(assignment.Payload.(*job.GatePayload).Commands, expected) {
		t.Errorf("the gate runs %v, expected %v", assignment.Payload.(*job.GatePayload).Commands, expected)
	}
	h.finishJob(assignment.JobID, nil, nil)
	if h.machine.State != StateSucceeded || h.machine.Task("child").AttemptCount != 1 || h.machine.Task("same-lines").AttemptCount != 1 {
		t.Errorf("the mission is %s, with %v", h.machine.State, h.listTasksInCommit(h.machine.Repos[0].Head))
	}
}

func TestResultOnQueuedChangesAwaitsItsBase(t *testing.T) {
	for _, breaksGate := range []bool{true, false} {
		fails := newCommandTask("fails")
		fails.MaxAttempts = 1
		h := newHarness(t, gatedSettings, nil, newCommandTask("under"), fails, newCommandTask("empty"))
		h.produceChange("under", breaksGate)
		h.finishJob(h.startJob("fails").JobID, job.Failf(job.CauseTaskFailed, "no"), nil)
		h.finishJob(h.startJob("empty").JobID, nil, nil)
		h.expectStates("fails", "provisional", "empty", "provisional")
		h.runAllGates()
		if breaksGate {
			h.expectStates("fails", "ready", "empty", "ready")
		} else {
			h.expectStates("fails", "failed", "empty", "unchanged")
		}
	}
}

func TestFlakyGateCostsNoAttemptAndBlocksNoChange(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("first"), newCommandTask("A"), newCommandTask("B"))
	h.produceChange("first", false)
	h.runAllGates()
	h.produceChange("A", false)
	assignment := h.startGateRun()
	h.produceChange("B", false)
	h.finishJob(assignment.JobID, job.Failf(job.CauseTaskFailed, "flake"), nil)

	isolationRun := h.startGateRun()
	queueRun := h.startGateRun()
	h.finishJob(queueRun.JobID, nil, nil)
	h.expectStates("A", "queued", "B", "landed")
	h.finishJob(isolationRun.JobID, nil, nil)
	h.runAllGates()
	if h.machine.State != StateSucceeded || h.machine.Task("A").AttemptCount != 1 {
		t.Errorf("the mission is %s, and A ran %d times", h.machine.State, h.machine.Task("A").AttemptCount)
	}
}
