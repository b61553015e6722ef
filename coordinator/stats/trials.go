package stats

import "bytes"

// trialLog has the results of the small model on one task category, oldest first. Its bytes are stored in the history.
type trialLog []byte

const (
	trialSucceeded = 'w'
	trialFailed    = 'l'
	// trialSkipped marks a task with mission.SelectionSmallModelFailing, and trialProbed one with mission.SelectionProbe.
	trialSkipped = '-'
	trialProbed  = '?'
)

const (
	// The success rate covers the last trialWindow attempts, and is ignored below minTrialCount attempts.
	trialWindow   = 10
	minTrialCount = 4
	// probeInterval is the number of consecutive skipped tasks after which the small model is tried again.
	probeInterval = 20
)

// trimToWindow returns a suffix that is long enough to contain the last trialWindow attempts.
func (l trialLog) trimToWindow() trialLog {
	return l[max(0, len(l)-trialWindow*(probeInterval+2)):]
}

// isBelowBreakEven reports whether the small model's success rate is below one third. The model costs about a third
// as much as the large one, so below that rate, trying it first costs more than it saves. The result is false if
// the latest attempt succeeded, so that the rate can recover quickly.
func (l trialLog) isBelowBreakEven() bool {
	successCount := 0
	trialCount := 0
	for i := len(l) - 1; i >= 0 && trialCount < trialWindow; i-- {
		switch l[i] {
		case trialSucceeded:
			if trialCount == 0 {
				return false
			}
			successCount++
			trialCount++
		case trialFailed:
			trialCount++
		}
	}
	return trialCount >= minTrialCount && 3*successCount < trialCount
}

func (l trialLog) isProbeDue() bool {
	return len(l)-len(bytes.TrimRight(l, string(trialSkipped))) >= probeInterval
}
