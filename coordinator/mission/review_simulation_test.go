package mission

import (
	"testing"

	"github.com/muster/muster/shared/spec"
)

// simulatedReviewSlots is the least number of reviews that a worker runs at once.
const simulatedReviewSlots = 64

// Each review takes as long as a gate run. The clock is simulated, so the bound does not depend on the machine.
func TestReviewsAddLessThanOneTenthToMissionTime(t *testing.T) {
	const seedCount = 10
	for name, w := range map[string]workload{
		"one task":          {tasks: 1, files: 500, slots: 4, gateSlots: 1},
		"laptop":            {tasks: 20, files: 500, slots: 4, gateSlots: 1, failureRate: 0.05},
		"laptop, no faults": {tasks: 8, files: 500, slots: 8, gateSlots: 2},
		"chain":             {tasks: 20, files: 1, slots: 4, gateSlots: 2},
		"independent":       {tasks: 200, files: 500, slots: 32, gateSlots: 16, failureRate: 0.05},
		"layered":           {tasks: 200, files: 500, layers: 10, slots: 32, gateSlots: 16, failureRate: 0.05},
		"one gate slot":     {tasks: 200, files: 500, slots: 32, gateSlots: 1, failureRate: 0.05},
		"no bad change":     {tasks: 200, files: 500, slots: 32, gateSlots: 16},
	} {
		w.review = spec.NoReview
		unreviewed := w.computeMeans(t, simulateMuster, seedCount)
		w.review = spec.AutoModel
		reviewed := w.computeMeans(t, simulateMuster, seedCount)
		addedShare := reviewed.units/unreviewed.units - 1
		t.Logf("%s: %.1f units without reviews, %.1f with (%+.1f%%); %.0f and %.0f gate runs",
			name, unreviewed.units, reviewed.units, 100*addedShare, unreviewed.gates, reviewed.gates)
		if addedShare >= 0.1 {
			t.Errorf("%s: reviews add %.1f%% to the mission's time, expected under 10%%", name, 100*addedShare)
		}
	}
}
