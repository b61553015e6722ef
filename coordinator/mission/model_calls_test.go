package mission

import (
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestCallWaitsOnlyForOthersInFlight(t *testing.T) {
	h := newHarness(t, spec.Settings{Budget: spec.Budget{USD: 1}}, nil, newAgentTask("A", 0), newAgentTask("B", 0))
	a := h.machine.Jobs[h.startJob("A").JobID]
	b := h.machine.Jobs[h.startJob("B").JobID]
	newCall := func(id string) job.ModelCall {
		return job.ModelCall{ID: id, Input: job.Cost{Tokens: 1, Money: job.FromUSD(0.6)}, MaxOutput: 100, MinOutput: 10, OutputPrice: 1}
	}
	h.machine.ReserveBudget(h.now, a, newCall("1"))
	if actual := h.machine.ReserveBudget(h.now, b, newCall("2")); actual != (job.ReserveResponse{}) {
		t.Fatalf("a call that must be deferred returned %+v", actual)
	}
	h.machine.SettleCall(h.now, job.Usage{CallID: "1", Cost: job.Cost{Money: job.FromUSD(0.1)}})
	if actual := h.machine.ReserveBudget(h.now, b, newCall("2")); actual.MaxOutput != 100 {
		t.Fatalf("a call that fits returned %+v", actual)
	}
	h.finishJob(b.ID, job.Failf(job.CauseWorkerLost, "killed"), nil)
	if actual := h.machine.ReserveBudget(h.now, a, newCall("3")); actual.Refusal == nil || actual.Refusal.Cause != job.CauseOverBudget {
		t.Fatalf("a call that cannot fit returned %+v", actual)
	}
	if actual := h.machine.ReserveBudget(h.now, a, job.ModelCall{ID: "4", MaxOutput: 1}); actual.Refusal == nil || actual.Refusal.Cause != job.CauseFatal {
		t.Fatalf("a call without a price returned %+v", actual)
	}
}
