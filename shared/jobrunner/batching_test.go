package jobrunner

import (
	"testing"
	"time"
)

func TestGateRunsWaitOnlyWhileQuickCommandsKeepEnding(t *testing.T) {
	quick := slot{isCommand: true, elapsed: time.Millisecond}
	slow := slot{isCommand: true, elapsed: time.Minute}
	now := time.Unix(0, 0)
	fullBatch := make([]slot, maxBatchSize)
	for i := range fullBatch {
		fullBatch[i] = quick
	}
	for name, c := range map[string]struct {
		ended    []slot
		running  slot
		expected time.Duration
	}{
		"another command runs": {[]slot{quick}, quick, quickJobLimit},
		"only an agent runs":   {[]slot{quick}, slot{}, 0},
		"commands are slow":    {[]slot{slow}, slow, 0},
		"the batch is full":    {fullBatch, quick, 0},
		"the gate is quick":    {[]slot{{isGate: true, elapsed: time.Millisecond}, quick}, quick, 0},
		"the gate is slow":     {[]slot{{isGate: true, elapsed: time.Minute}, quick}, quick, quickJobLimit},
	} {
		var batcher gateBatcher
		for _, ended := range c.ended {
			batcher.recordStart(ended)
			batcher.recordEnd(ended, now)
		}
		batcher.recordStart(c.running)
		if delay := batcher.getDelay(now); delay != c.expected {
			t.Errorf("%s: the delay is %v, expected %v", name, delay, c.expected)
		}
		if delay := batcher.getDelay(now.Add(quickJobLimit)); delay > 0 {
			t.Errorf("%s: the delay is still %v at its deadline", name, delay)
		}
	}
}
