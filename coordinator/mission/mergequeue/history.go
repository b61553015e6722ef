package mergequeue

import (
	"math"
	"math/bits"
)

const (
	// priorChangeCount makes the estimated failure rate start at one change in twenty.
	priorChangeCount = 20.0
	maxFailureRate   = 0.5
	// A group has this many bad changes on average. If outputs name their culprits, one failed run finds several.
	badChangesPerGroup       = 0.7
	badChangesPerHintedGroup = 1.5
	// badChangesPerIdleGroup applies while slots are idle, when finding a culprit early matters more than saving runs.
	badChangesPerIdleGroup = 0.5
)

// history counts the outcomes from which the policy estimates those of new changes.
type history struct {
	goodCount, badCount int
	// hintedBadCount counts the bad changes that the output of a run with other changes had named.
	hintedBadCount int
}

// estimateFailureRate returns the probability that a new change is bad. Each of clusterCount clusters holds a bad change.
func (h history) estimateFailureRate(clusterCount int) float64 {
	badCount := float64(h.badCount + clusterCount)
	return min(maxFailureRate, (badCount+1)/(badCount+float64(h.goodCount)+priorChangeCount))
}

// computeGroupSize returns how many unproven changes one screening run should test.
func (h history) computeGroupSize(failureRate float64) int {
	hintRate := (float64(h.hintedBadCount) + 0.5) / float64(h.badCount+1)
	expectedBadCount := badChangesPerGroup + hintRate*(badChangesPerHintedGroup-badChangesPerGroup)
	return int(math.Round(expectedBadCount / failureRate))
}

// EstimateRunTimes returns how many gate runs' time the queued changes need, if slotCount runs are in progress at once.
// It assumes that no further change turns out to be bad.
func (q *Queue) EstimateRunTimes(slotCount int) int {
	clusters := q.listClusters()
	suspects := joinClusters(clusters)
	var unscreenedCount, runCount, maxDepth int
	for _, e := range q.entries {
		if e.passCount == 0 && !suspects.contains(e.id) {
			unscreenedCount++
		}
	}
	runCount = divideRoundingUp(unscreenedCount, q.history.computeGroupSize(q.history.estimateFailureRate(len(clusters))))
	for _, c := range clusters {
		depth := bits.Len(uint(len(c.changes)))
		runCount += depth
		maxDepth = max(maxDepth, depth)
	}
	runTimes := max(1, maxDepth, divideRoundingUp(runCount, slotCount))
	if runCount > 1 && slotCount > 1 { // runs that were side by side must be confirmed together
		runTimes++
	}
	return runTimes
}
