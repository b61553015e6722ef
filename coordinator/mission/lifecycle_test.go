package mission

import (
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestEveryStateThatCanBeEnteredHasATableRow(t *testing.T) {
	for from, targets := range taskTransitions {
		for _, to := range targets {
			if _, found := taskTransitions[to]; !found {
				t.Errorf("taskTransitions leads from %s to %s, which has no row", from, to)
			}
		}
	}
	for from, targets := range missionTransitions {
		for _, to := range targets {
			if _, found := missionTransitions[to]; !found {
				t.Errorf("missionTransitions leads from %s to %s, which has no row", from, to)
			}
		}
	}
}

func TestTransitionOutsideTheTablePanicsWithoutAnEvent(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("A"))
	h.requireSuccess(h.machine.Cancel(h.now, "user"))
	startSeq := h.machine.Seq
	for name, makeTransition := range map[string]func(){
		"task":    func() { h.machine.lifecycle.transitionTask(h.machine.Task("A"), TaskStateChanged{State: TaskLanded}) },
		"mission": func() { h.machine.lifecycle.transitionMission(StatePaused, nil, "") },
	} {
		err := job.CatchPanic(func() error {
			makeTransition()
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "invalid transition from cancelled") || h.machine.Seq != startSeq {
			t.Errorf("the %s transition returned %v, and emitted %d events", name, err, h.machine.Seq-startSeq)
		}
	}
}

func TestReplayAcceptsATransitionOutsideTheTable(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("A"))
	h.machine.lifecycle.forceTransition(h.machine.Task("A"), TaskStateChanged{State: TaskUnchanged})
	h.flushOutput()
	if state := h.replayLog().Task("A").State; state != TaskUnchanged {
		t.Errorf("the replayed task is %s, expected %s", state, TaskUnchanged)
	}
}

func TestQuarantineDuringARollbackRestoresTheEarlierState(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("A"))
	h.produceChange("A", false)
	h.runAllGates()
	h.requireSuccess(h.machine.StartRollback(h.now, RollbackScope{}, "user"))
	m := h.replayLog()
	m.Quarantine(h.now, job.Failf(job.CauseFatal, "panic"))
	if sm := Adopt(h.now, m, "pool"); sm.State != StateSucceeded || sm.IsRollingBack() {
		t.Errorf("the mission is %s, and IsRollingBack is %v", sm.State, sm.IsRollingBack())
	}
}

func TestLogTruncationFailsAMissionThatHasEnded(t *testing.T) {
	h := newHarness(t, spec.Settings{}, nil, newCommandTask("A"))
	h.produceChange("A", false)
	h.machine.RecordLoss(h.now, Summary{Used: job.Cost{Tokens: 7}})
	if !h.machine.HasFatalFailure() || h.machine.Budget.Used.Tokens != 7 {
		t.Errorf("the mission is %s, and has used %+v", h.machine.State, h.machine.Budget.Used)
	}
}

func TestAdmissionAsksForApprovalBeforeItChecksDependencies(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("bad"), withDependencies(newCommandTask("A"), "bad"))
	expectWaitReason := func(expected WaitReason) {
		t.Helper()
		if actual := h.machine.GetWaitReason(h.machine.Task("A")); actual != expected {
			t.Fatalf("the wait reason is %q, expected %q", actual, expected)
		}
	}
	h.produceChange("bad", true)
	expectWaitReason(WaitWorker)
	jobID := h.startJob("A").JobID
	h.runAllGates()
	change := h.createChange(jobID, false)
	change.ApprovalReasons = []string{"deletes a file"}
	h.finishJob(jobID, nil, change)
	expectWaitReason(WaitChangeApproval)
	h.requireSuccess(h.machine.DecideApproval(h.now, ApprovalDecision{Task: "A", Version: change.Commit, Approve: true, By: "user"}))
	expectWaitReason(WaitDependencies)
	h.produceChange("bad", false)
	expectWaitReason(WaitGate)
}
