package jobrunner

import "time"

const (
	// quickJobLimit is the maximum duration of a quick job, and how long a gate run waits for the next quick job to end.
	quickJobLimit = 250 * time.Millisecond
	// maxBatchSize is the number of changes that one gate run tests at the default failure rate.
	maxBatchSize = 12
)

// gateBatcher delays a gate run while quick commands keep adding changes to the queue. The coordinator picks a gate run's
// commit when the run is claimed. Without the delay, the first run would test one change, and a second the rest.
type gateBatcher struct {
	runningCommandCount int
	// batchSize counts the quick commands that have ended since the last gate run started.
	batchSize    int
	lastQuickEnd time.Time
	// isGateQuick is true if the last gate run took less than quickJobLimit, so that a delay would save no time.
	isGateQuick bool
}

func (b *gateBatcher) recordStart(started slot) {
	switch {
	case started.isGate:
		b.batchSize = 0
	case started.isCommand:
		b.runningCommandCount++
	}
}

func (b *gateBatcher) recordEnd(ended slot, now time.Time) {
	isQuick := ended.elapsed < quickJobLimit
	switch {
	case ended.elapsed == 0: // the claim was refused, or the job ended before its timeout started
	case ended.isGate:
		b.isGateQuick = isQuick
	case ended.isCommand && isQuick:
		b.batchSize++
		b.lastQuickEnd = now
	}
	if ended.isCommand {
		b.runningCommandCount--
	}
}

// getDelay returns the remaining delay of gate runs. It is not positive if one may start.
func (b *gateBatcher) getDelay(now time.Time) time.Duration {
	if b.runningCommandCount == 0 || b.batchSize == 0 || b.batchSize >= maxBatchSize || b.isGateQuick {
		return 0
	}
	return b.lastQuickEnd.Add(quickJobLimit).Sub(now)
}
