package mission

import "testing"

// The clock is simulated, so the results in this file do not depend on the machine.

func TestThousandSlotsLandHundredsOfTasksInAGateRunsTime(t *testing.T) {
	w := workload{tasks: 5000, files: 50000, slots: 1000, gateSlots: 250, failureRate: 0.05}
	mean := w.computeMeans(t, simulateMuster, 1)
	rate := float64(w.tasks) / mean.units
	t.Logf("%.0f tasks in a gate run's time, with %.2f gate runs and %.0f merges a task", rate, mean.gates/float64(w.tasks), mean.merges)
	if rate < 250 {
		t.Errorf("%.0f tasks landed in a gate run's time, expected at least 250", rate)
	}
}

func TestQueueOutpacesConventionalQueues(t *testing.T) {
	const seedCount = 6
	const distinctFiles = 1_000_000
	speculative := newConventionalSystem(advanceSpeculatively)
	batching := newConventionalSystem(advanceInBatches)
	for name, test := range map[string]struct {
		workload
		baseline simulatedSystem
		// minSpeedup bounds the baseline's time as a multiple of Muster's, and maxRunShare Muster's gate runs as a share of the baseline's.
		minSpeedup, maxRunShare float64
	}{
		"5% bad":            {workload{tasks: 200, files: 500, slots: 32, gateSlots: 16, failureRate: 0.05, output: outputFileNames}, speculative, 1.4, 0.5},
		"5% bad, no output": {workload{tasks: 200, files: 500, slots: 32, gateSlots: 16, failureRate: 0.05}, speculative, 1.4, 0.5},
		"20% bad":           {workload{tasks: 200, files: 500, slots: 32, gateSlots: 16, failureRate: 0.2, output: outputFileNames}, speculative, 2, 0.5},
		"128 slots":         {workload{tasks: 300, files: distinctFiles, slots: 128, gateSlots: 64, failureRate: 0.1, output: outputFileNames}, speculative, 2.5, 0.5},
		"layered":           {workload{tasks: 200, files: 500, layers: 10, slots: 32, gateSlots: 16, failureRate: 0.05, output: outputFileNames}, speculative, 1.35, 1},
		"hot files":         {workload{tasks: 200, files: 500, hasHotFiles: true, slots: 32, gateSlots: 16, failureRate: 0.05, output: outputFileNames}, speculative, 1.1, 1},
		"go test, 1 slot":   {workload{tasks: 40, packages: 16, slots: 8, gateSlots: 1, failureRate: 0.2, output: outputPackages}, batching, 2, 0.5},
		"go test, 2 slots":  {workload{tasks: 40, packages: 16, slots: 8, gateSlots: 2, failureRate: 0.2, output: outputPackages}, batching, 3, 0.7},
		"no output, 1 slot": {workload{tasks: 200, files: 500, slots: 32, gateSlots: 1, failureRate: 0.05}, batching, 0.95, 1.05},
	} {
		actual := test.computeMeans(t, simulateMuster, seedCount)
		baseline := test.computeMeans(t, test.baseline, seedCount)
		speedup := baseline.units / actual.units
		t.Logf("%s: %.1f units and %.0f gate runs, against %.1f and %.0f: %.2f times as fast", name, actual.units, actual.gates, baseline.units, baseline.gates, speedup)
		if speedup < test.minSpeedup || actual.gates > test.maxRunShare*baseline.gates || actual.attempts > 1.001+test.failureRate {
			t.Errorf("%s: expected %g times the speed, %g times the gate runs, and one rerun for each bad change", name, test.minSpeedup, test.maxRunShare)
		}
	}
}

func TestReliableChangesShareTheirGateRuns(t *testing.T) {
	w := workload{tasks: 200, files: 500, slots: 32, gateSlots: 16}
	mean := w.computeMeans(t, simulateMuster, 6)
	t.Logf("%.1f units and %.0f gate runs", mean.units, mean.gates)
	if mean.units > 14 || mean.gates > 70 {
		t.Errorf("expected at most 14 units and 70 gate runs")
	}
}
