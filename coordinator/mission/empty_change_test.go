package mission

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
)

// newEmptyChangeHarness returns a mission whose task a has reported that it needed no change, and whose task b depends on a.
func newEmptyChangeHarness(t *testing.T) *testHarness {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0), withDependencies(newCommandTask("b"), "a"))
	h.runAllGates()
	h.produceEmptyChange("a")
	return h
}

func (h *testHarness) produceEmptyChange(taskID string) {
	j := h.machine.Jobs[h.startJob(taskID).JobID]
	h.finishJob(j.ID, nil, h.createEmptyChange(j))
}

func TestEmptyChangeCountsOnlyOnceApproved(t *testing.T) {
	h := newEmptyChangeHarness(t)
	h.expectStates("a", "provisional", "b", "pending")
	if reason := h.machine.GetWaitReason(h.machine.Task("a")); reason != WaitReview {
		t.Errorf("the wait reason is %q, expected %q", reason, WaitReview)
	}
	h.runReview(approval)
	h.expectStates("a", "unchanged", "b", "ready")
}

func TestRejectedEmptyChangeGoesToItsAuthorAndThenToAUser(t *testing.T) {
	h := newEmptyChangeHarness(t)
	for range MaxRevisionRounds {
		h.runReview(revision)
		h.produceEmptyChange("a")
	}
	h.runReview(revision)
	h.expectStates("a", "waiting", "b", "pending")
	decision := ApprovalDecision{Task: "a", Version: h.machine.Task("a").PendingAction().Version, Approve: true, By: "ann"}
	h.requireSuccess(h.machine.DecideApproval(h.now, decision))
	h.expectStates("a", "unchanged", "b", "ready")
}

func TestSplitTaskIsReviewedAgainstItsOwnInstructions(t *testing.T) {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0))
	h.runAllGates()
	splitting := h.machine.Jobs[h.startJob("a").JobID]
	h.requireSuccess(h.machine.SplitTask(h.now, splitting, []json.RawMessage{[]byte(`{"task_id": "sub", "instructions": ["Add a comment"]}`)}))
	h.produceChange("sub", false)
	h.runReview(approval)
	h.runAllGates()

	j := h.machine.Jobs[h.startJob("a").JobID]
	if !j.NeedsEmptyChange(job.Result{}) {
		t.Fatal("NeedsEmptyChange is false for a split task whose agent did not run, expected true")
	}
	h.finishJob(j.ID, nil, h.createEmptyChange(j))
	if change := h.runReview(revision).Change; change.Task.ID != "a" || !change.WasSplit {
		t.Errorf("the review is of %+v, expected the split task a", change)
	}
	if input := h.startJob("a").TaskInput(); input.TestFirst || !strings.Contains(input.Feedback, revision.Findings[0]) {
		t.Errorf("TestFirst is %v and the feedback is %q, expected false and the findings", input.TestFirst, input.Feedback)
	}
}

func TestChangeThatOtherTasksHaveMadeIsStillReviewed(t *testing.T) {
	for verdict, expectedState := range map[*job.Verdict]string{approval: "unchanged", revision: "ready"} {
		h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0))
		h.runAllGates()
		j := h.machine.Jobs[h.startJob("a").JobID]
		h.machine.FinishJob(h.now, j, job.Result{JobID: j.ID}, h.createChange(j.ID, false))
		h.machine.CompleteMerge(h.machine.NextMerge(), MergeResult{})
		h.flushOutput()
		h.expectStates("a", "provisional")
		h.runReview(verdict)
		h.expectStates("a", expectedState)
	}
}
