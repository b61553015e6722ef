package toolloop

import (
	"crypto/sha256"
	"fmt"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
)

// A turn is a repeat if each of its calls has been made before, with the same result. Counting consecutive repeats
// detects a cycle of any length, and ignores a test that is rerun after each new edit.
const (
	repeatWarningThreshold = 3
	repeatFailureThreshold = 6
)

const repeatWarning = "You are repeating calls that you have already made, and their results have not changed. " +
	"Try something different, or stop and say what is in the way. If you go on repeating them, this attempt ends as a failure."

// RepeatDetector detects a model that is stuck in a cycle of tool calls. The zero value is ready for use.
type RepeatDetector struct {
	seen        map[[sha256.Size]byte]bool
	repeatCount int
}

// RecordTurn records a turn, and returns the number of consecutive turns that have been repeats.
func (d *RepeatDetector) RecordTurn(calls []model.ToolCall, results []model.ToolResult) int {
	if d.seen == nil {
		d.seen = map[[sha256.Size]byte]bool{}
	}
	d.repeatCount++
	for i, call := range calls {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", call.Name, call.Input, results[i].Text))
		if !d.seen[key] {
			d.seen[key] = true
			d.repeatCount = 0
		}
	}
	return d.repeatCount
}

// NewRepeatFailure returns the failure for a model that was stopped while it repeated calls. tool is the name of the
// last one.
func NewRepeatFailure(tool string) error {
	return job.Failf(job.CauseTaskFailed, "the model kept repeating the same calls with the same results, the last of them %.40q", tool)
}

// checkTurn records a turn, and returns a warning for the model or the failure that stops the loop.
func (d *RepeatDetector) checkTurn(calls []model.ToolCall, results []model.ToolResult) (warning string, err error) {
	switch d.RecordTurn(calls, results) {
	case repeatWarningThreshold:
		return repeatWarning, nil
	case repeatFailureThreshold:
		return "", NewRepeatFailure(calls[0].Name)
	}
	return "", nil
}
