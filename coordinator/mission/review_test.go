package mission

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

var (
	reviewedSettings = spec.Settings{Gate: "gate", Review: spec.AutoModel}
	approval         = &job.Verdict{IsApproved: true}
	revision         = &job.Verdict{Findings: []string{"a.go: the error is dropped"}}
)

// startReview claims review offers until one starts a job. It returns nil if none does.
func (h *testHarness) startReview() *job.Assignment {
	for {
		index := slices.IndexFunc(h.offers, func(offer job.Offer) bool { return offer.WorkerClass.IsReview() })
		if index < 0 {
			return nil
		}
		if assignment := h.claimOffer(index); assignment != nil {
			return assignment
		}
	}
}

func (h *testHarness) finishReview(jobID job.ID, verdict *job.Verdict) {
	h.machine.FinishJob(h.now, h.machine.Jobs[jobID], job.Result{JobID: jobID, Verdict: verdict}, nil)
	h.flushOutput()
}

// runReview runs the next due review, and returns its payload.
func (h *testHarness) runReview(verdict *job.Verdict) *job.ReviewPayload {
	h.t.Helper()
	assignment := h.startReview()
	if assignment == nil {
		h.t.Fatalf("no review is due")
	}
	h.finishReview(assignment.JobID, verdict)
	return assignment.Payload.(*job.ReviewPayload)
}

func (h *testHarness) expectNoReview() {
	h.t.Helper()
	if assignment := h.startReview(); assignment != nil {
		h.t.Fatalf("a review of %s started, expected none", assignment.StartCommit)
	}
}

// producePatch runs an attempt of the task a, whose change has this PatchID.
func (h *testHarness) producePatch(patchID string, breaksGate bool) *job.Assignment {
	h.t.Helper()
	assignment := h.startJob("a")
	change := h.createChange(assignment.JobID, breaksGate)
	change.PatchID = patchID
	h.finishJob(assignment.JobID, nil, change)
	return assignment
}

// newReviewHarness returns a mission whose base has passed the gate, and whose only task, a, has queued a change.
func newReviewHarness(t *testing.T) *testHarness {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0))
	h.runAllGates()
	h.producePatch("first", false)
	return h
}

// exhaustRevisions has the reviewer reject each change of task a until it waits for a user.
func (h *testHarness) exhaustRevisions() *PendingAction {
	h.t.Helper()
	for range MaxRevisionRounds {
		h.runReview(revision)
		h.producePatch("first", false)
	}
	h.runReview(revision)
	h.runAllGates()
	h.expectStates("a", "waiting")
	return h.machine.Task("a").PendingAction()
}

func TestChangeLandsOnlyWithApprovalAndGate(t *testing.T) {
	for _, gate := range []string{"gate", "", spec.NoGate} {
		h := newHarness(t, spec.Settings{Gate: gate, Review: spec.AutoModel}, nil, newAgentTask("a", 0))
		h.runAllGates()
		h.produceChange("a", false)
		h.runAllGates()
		h.expectStates("a", "queued")
		if reason := h.machine.GetWaitReason(h.machine.Task("a")); reason != WaitReview {
			t.Errorf("with the gate %q, the wait reason is %q, expected %q", gate, reason, WaitReview)
		}
		h.runReview(approval)
		h.runAllGates()
		h.expectStates("a", "landed")
	}
}

func TestOnlyAgentsChangesInMissionsWithReviewsAreReviewed(t *testing.T) {
	for review, task := range map[string]spec.Task{spec.AutoModel: newCommandTask("a"), spec.NoReview: newAgentTask("a", 0), "": newAgentTask("a", 0)} {
		h := newHarness(t, spec.Settings{Gate: "gate", Review: review}, nil, task)
		h.runAllGates()
		h.produceChange("a", false)
		h.expectNoReview()
		h.runAllGates()
		h.expectStates("a", "landed")
	}
}

func TestFindingsReachAuthorAndNextReviewerWithoutCountingAsFailure(t *testing.T) {
	h := newReviewHarness(t)
	h.runReview(revision)
	feedback := h.producePatch("second", false).TaskInput().Feedback
	if !strings.Contains(feedback, revision.Findings[0]) || h.machine.Task("a").FailureCount() != 0 {
		t.Errorf("the feedback is %q after %d failures, expected the finding and none", feedback, h.machine.Task("a").FailureCount())
	}
	if previous := h.runReview(approval).Change.PreviousFindings; !slices.Equal(previous, revision.Findings) {
		t.Errorf("the previous findings are %q, expected %q", previous, revision.Findings)
	}
	h.runAllGates()
	h.expectStates("a", "landed")
}

func TestUserDecidesAfterLastRevision(t *testing.T) {
	t.Run("approve", func(t *testing.T) {
		h := newReviewHarness(t)
		action := h.exhaustRevisions()
		if action.Kind != ActionApproveChange || action.Evidence != "- "+revision.Findings[0] || h.machine.State != StateWaiting {
			t.Fatalf("the mission is %s with the action %+v, expected it to wait for an approval with the finding", h.machine.State, action)
		}
		for range 2 { // the second approval has no effect
			h.requireSuccess(h.machine.DecideApproval(h.now, ApprovalDecision{Task: "a", Version: action.Version, Approve: true, By: "ann"}))
		}
		h.expectNoReview()
		h.runAllGates()
		h.expectStates("a", "landed")
		if review := h.machine.Task("a").Review; review.Outcome != ReviewOverridden || review.OverriddenBy != "ann" {
			t.Errorf("the review is %+v, expected it to be overridden by ann", review)
		}
	})
	t.Run("reject", func(t *testing.T) {
		h := newReviewHarness(t)
		h.requireSuccess(h.machine.DecideApproval(h.now, ApprovalDecision{Task: "a", Version: h.exhaustRevisions().Version, By: "ann"}))
		h.expectStates("a", "failed")
	})
	t.Run("retry", func(t *testing.T) {
		h := newReviewHarness(t)
		h.exhaustRevisions()
		h.requireSuccess(h.machine.RetryTasks(h.now, "a", "wrap it", "ann"))
		if feedback := h.producePatch("second", false).TaskInput().Feedback; !strings.Contains(feedback, "wrap it") || !strings.Contains(feedback, revision.Findings[0]) {
			t.Errorf("the feedback is %q, expected the hint and the finding", feedback)
		}
		if guidance := h.runReview(revision).Change.Guidance; !slices.Equal(guidance, []string{"wrap it"}) {
			t.Errorf("the reviewer's guidance is %q, expected the hint", guidance)
		}
		h.expectStates("a", "ready")
	})
}

func TestMissingVerdictIsNoApproval(t *testing.T) {
	h := newReviewHarness(t)
	for range maxMissingVerdicts {
		h.runReview(nil)
	}
	h.runAllGates()
	h.expectStates("a", "waiting")
	if text := h.machine.Task("a").PendingAction().Text; text != "its change is not reviewed: the reviewer gave no verdict" {
		t.Errorf("the action's text is %q", text)
	}
	h.requireSuccess(h.machine.RetryTasks(h.now, "a", "", "ann"))
	h.runReview(approval)
	h.runAllGates()
	h.expectStates("a", "landed")
	if count := h.machine.Task("a").AttemptCount; count != 1 {
		t.Errorf("the task has %d attempts, expected 1", count)
	}
}

func TestReviewAndOtherChecksDoNotReplaceEachOther(t *testing.T) {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0))
	h.runAllGates()
	jobID := h.startJob("a").JobID
	change := h.createChange(jobID, true)
	change.ApprovalReasons = []string{"deletes a test"}
	h.finishJob(jobID, nil, change)
	h.expectNoReview()
	decision := ApprovalDecision{Task: "a", Version: change.Commit, Approve: true, By: "ann"}
	h.requireSuccess(h.machine.DecideApproval(h.now, decision))
	for range maxMissingVerdicts {
		h.runReview(nil)
	}
	h.requireSuccess(h.machine.DecideApproval(h.now, decision))
	h.expectStates("a", "waiting")
	h.requireSuccess(h.machine.RetryTasks(h.now, "a", "", "ann"))
	h.runReview(approval)
	h.runAllGates()
	h.expectStates("a", "ready") // it failed the gate
}

func TestSameEditsAreReviewedOnce(t *testing.T) {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 0))
	h.runAllGates()
	h.producePatch("first", true)
	h.runReview(approval)
	h.runAllGates()
	h.producePatch("first", true)
	h.expectNoReview()
	h.runAllGates()
	h.producePatch("second", false)
	h.runAllGates()
	h.expectStates("a", "queued")
	h.runReview(approval)
	h.runAllGates()
	h.expectStates("a", "landed")
}

func TestReviewSurvivesInterruptions(t *testing.T) {
	for name, interrupt := range map[string]func(h *testHarness, jobID job.ID){
		"takeover by another pool": func(h *testHarness, _ job.ID) {
			h.machine = Adopt(h.now, h.replayLog(), "other")
			h.flushOutput()
		},
		"lost worker": func(h *testHarness, jobID job.ID) {
			h.advanceClock(2*job.HeartbeatTimeout, func(j *Job) bool { return j.ID != jobID })
		},
		"pause": func(h *testHarness, jobID job.ID) {
			h.requireSuccess(h.machine.Pause(h.now, "ann"))
			h.finishJob(jobID, job.Failf(job.CauseInterrupted, "stopped"), nil)
		},
		"cancel": func(h *testHarness, jobID job.ID) {
			h.requireSuccess(h.machine.Cancel(h.now, "ann"))
			if !slices.Contains(h.stoppedJobs, jobID) {
				h.t.Fatalf("the review was not stopped")
			}
			h.requireSuccess(h.machine.RetryTasks(h.now, "", "", "ann"))
		},
		"exhausted budget": func(h *testHarness, jobID job.ID) {
			call := job.ModelCall{ID: "call", Input: job.Cost{Money: job.FromUSD(2 * spec.DefaultDollars)}, MaxOutput: 10, OutputPrice: 1}
			h.finishJob(jobID, h.machine.ReserveBudget(h.now, h.machine.Jobs[jobID], call).Refusal, nil)
			h.expectStates("a", "waiting")
			h.expectNoReview()
			h.requireSuccess(h.machine.RaiseBudget(h.now, "", spec.Budget{USD: 1}, "ann"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newReviewHarness(t)
			interrupt(h, h.startReview().JobID)
			h.runReview(approval)
			h.runAllGates()
			h.expectStates("a", "landed")
			if count := h.machine.Task("a").AttemptCount; count != 1 || !reflect.DeepEqual(h.replayLog(), h.machine.Mission) {
				t.Errorf("the task has %d attempts, expected 1; or the replayed state differs", count)
			}
		})
	}
}

func TestReviewIsChargedToMissionAndNotToTask(t *testing.T) {
	h := newHarness(t, reviewedSettings, nil, newAgentTask("a", 10))
	h.runAllGates()
	h.produceChange("a", false)
	j := h.machine.Jobs[h.startReview().JobID]
	response := h.machine.ReserveBudget(h.now, j, job.ModelCall{ID: "call", Model: "reviewer", Input: job.Cost{Tokens: 500}, MaxOutput: 100})
	h.machine.SettleCall(h.now, job.Usage{CallID: "call", Cost: job.Cost{Tokens: 400}})
	budget := h.machine.Budget
	if response.MaxOutput != 100 || budget.Used.Tokens != 400 || h.machine.ReviewCost != budget.Used || j.Task.Review.Cost != budget.Used ||
		budget.GetAccount("a").Used.Tokens != 0 || j.Task.Model != "" {
		t.Errorf("the response is %+v, the mission used %+v, and the task %+v with the model %q", response, budget.Used, budget.GetAccount("a").Used, j.Task.Model)
	}
}
