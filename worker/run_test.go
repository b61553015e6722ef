package worker

import (
	"context"
	"errors"
	"testing"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestAttemptResumesAfterALostSaveReplyWithoutRepeatingWork(t *testing.T) {
	h := newTestHarness(t)
	j, server := h.newAgentAttempt(newBashReply("echo tool >> $TRACE; echo new > a"))
	h.coordinator.loseReply("SaveProgress", 2) // the save that follows the tool call
	result := h.runJob(j)
	h.expectFailure(result, job.CauseWorkerLost, bus.ErrUnavailable.Error())
	h.expectEdits(result.archive, "a=new")
	h.expectLeaseCount(0)

	h.expectSuccess(h.runJob(j), "a=new")
	h.expectTrace("tool")
	if server.RequestCount() != 2 {
		t.Errorf("the model was called %d times; expected 2", server.RequestCount())
	}
}

func TestLostSettleReplyDoesNotFailTheAttempt(t *testing.T) {
	h := newTestHarness(t)
	j, _ := h.newAgentAttempt(newBashReply("echo new > a"))
	h.coordinator.loseReply("Settle", 1)
	h.expectSuccess(h.runJob(j), "a=new")
}

func TestLostReplyInAGateRunDoesNotCountAgainstTheCommit(t *testing.T) {
	for _, method := range []string{"LoadBlob", "StoreBlob"} {
		t.Run(method, func(t *testing.T) {
			h := newTestHarness(t)
			h.coordinator.loseReply(method, 1)
			h.expectFailure(h.runJob(h.newReportGate("true")), job.CauseWorkerLost, bus.ErrUnavailable.Error())
		})
	}
}

func TestDelayedReservationBlocksTheModelCallAndKeepsTheLease(t *testing.T) {
	h := newTestHarness(t)
	j, server := h.newAgentAttempt(newBashReply("echo new > a"))
	received, resume := h.coordinator.delayReplies("Reserve")
	results := h.startJob(t.Context(), j)
	receiveValue(t, received)
	h.expectLeaseCount(1)
	if server.RequestCount() != 0 {
		t.Errorf("the model was called %d times before the reservation was granted", server.RequestCount())
	}
	resume()
	h.expectSuccess(receiveValue(t, results), "a=new")
	h.expectLeaseCount(0)
}

func TestJobThatEndsDuringADelayedReplyRunsNoCommandAndReleasesItsLease(t *testing.T) {
	h := newTestHarness(t)
	received, _ := h.coordinator.delayReplies("LoadBlob")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	results := h.startJob(ctx, h.newAttempt(spec.Task{Run: "echo task >> $TRACE"}))
	receiveValue(t, received)
	cancel(job.ErrJobEnded)
	if result := receiveValue(t, results); !errors.Is(result.err, job.ErrJobEnded) {
		t.Errorf("got %v; expected %v", result.err, job.ErrJobEnded)
	}
	h.expectTrace()
	h.expectLeaseCount(0)
}
