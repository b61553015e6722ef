package job

import (
	"unicode"

	"github.com/muster/muster/shared/truncate"
)

// FinishStatus is the outcome that an agent reports with the finish tool.
type FinishStatus string

// The values of the finish tool's status argument.
const (
	FinishDone    FinishStatus = "done"
	FinishPartial FinishStatus = "partial"
	FinishBlocked FinishStatus = "blocked"
)

// IsIncomplete reports whether the agent says that the task is not done.
func (s FinishStatus) IsIncomplete() bool { return s == FinishPartial || s == FinishBlocked }

const (
	// MaxSummaryBytes limits Conclusion.Summary.
	MaxSummaryBytes = 4 << 10
	// maxAbbreviatedRunes limits the result of AbbreviateSummary.
	maxAbbreviatedRunes = 300
)

// Conclusion is what an agent or a planner reports about its work. It is untrusted text from a model.
type Conclusion struct {
	// Status is empty if the model ended with a plain reply, which is then Summary.
	Status  FinishStatus `json:"status,omitempty"`
	Summary string       `json:"summary,omitempty"`
}

// NewIncompleteFailure returns the failure of an agent that reported its work as partial or blocked.
func (c Conclusion) NewIncompleteFailure() *Failure {
	if c.Status == FinishPartial {
		return c.newFailure("the agent did only part of the task")
	}
	return c.newFailure("the agent is blocked")
}

// NewNoChangeFailure returns the failure of an agent that ended without edits, and did not report its task as done.
func (c Conclusion) NewNoChangeFailure() *Failure {
	return c.newFailure("the agent changed nothing")
}

func (c Conclusion) newFailure(reason string) *Failure {
	if summary := AbbreviateSummary(c.Summary); summary != "" {
		reason += ": " + summary
	}
	return &Failure{Cause: CauseIncomplete, Reason: reason, Detail: c.Summary}
}

// AbbreviateSummary returns the start of summary, on one line.
func AbbreviateSummary(summary string) string {
	line := truncate.ToSingleLine(summary, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return truncate.Runes(line, maxAbbreviatedRunes)
}
