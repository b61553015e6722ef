package mission

import "strings"

// ModelSelection.Reason is stored as text, so code never compares it directly. The functions in this file are the only
// ones that convert between that text and a SelectionCode. The two prefixes are part of the stored format.
const (
	smallModelFailingPrefix = "large, because the small one has failed most "
	probePrefix             = "small, to see whether it still fails "
)

// SelectionCode classifies the reason for a ModelSelection.
type SelectionCode int

// The selection codes.
const (
	// SelectionByTask means that the selection follows from the task itself, or that there is no selection.
	SelectionByTask SelectionCode = iota
	// SelectionSmallModelFailing means that a simple task got the large model, because the small one fails similar tasks.
	SelectionSmallModelFailing
	// SelectionProbe means that a task got the small model despite those failures, to measure it again.
	SelectionProbe
)

// FormatSelectionReason returns the ModelSelection.Reason for SelectionSmallModelFailing or SelectionProbe.
// taskKind names the category of the similar tasks, such as "docs".
func FormatSelectionReason(code SelectionCode, taskKind string) string {
	prefix := smallModelFailingPrefix
	if code == SelectionProbe {
		prefix = probePrefix
	}
	return prefix + taskKind + " tasks in this repository"
}

// Code derives the SelectionCode from the stored reason.
func (s ModelSelection) Code() SelectionCode {
	switch {
	case strings.HasPrefix(s.Reason, smallModelFailingPrefix):
		return SelectionSmallModelFailing
	case strings.HasPrefix(s.Reason, probePrefix):
		return SelectionProbe
	}
	return SelectionByTask
}
