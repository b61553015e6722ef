package review

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/shared/truncate"
)

// These limits bound what a verdict adds to the event log and to the author's prompt.
const (
	maxFindingCount     = 20
	maxFindingRunes     = 1500
	maxOmittedFileCount = 200
)

// VerdictTool describes the tool with which a reviewer gives its verdict.
type VerdictTool struct {
	Name, Description string
	// Approve and Reject are the two values of the argument verdict.
	Approve, Reject string
}

const verdictSchema = `{"type":"object","properties":{"verdict":{"type":"string","enum":[%q,%q]},` +
	`"findings":{"type":"array","items":{"type":"string"},"description":"One problem in each item: where it is, what is wrong, and what would fix it"}},` +
	`"required":["verdict"]}`

// VerdictRecorder holds the first valid verdict of one conversation. It is safe for concurrent use.
type VerdictRecorder struct {
	VerdictTool
	verdict atomic.Pointer[job.Verdict]
}

// Get returns the verdict, or nil if there is none yet.
func (r *VerdictRecorder) Get() *job.Verdict { return r.verdict.Load() }

// Record parses the arguments of a call of the verdict tool. Its error is meant for the model.
func (r *VerdictRecorder) Record(arguments []byte) error {
	var call struct {
		Verdict  string   `json:"verdict"`
		Findings []string `json:"findings"`
	}
	if err := json.Unmarshal(arguments, &call); err != nil {
		return fmt.Errorf("bad input for %s: verdict is a string, and findings is a list of strings", r.Name)
	}
	findings := slices.DeleteFunc(call.Findings, func(finding string) bool { return strings.TrimSpace(finding) == "" })
	switch {
	case call.Verdict != r.Approve && call.Verdict != r.Reject:
		return fmt.Errorf("verdict is %.40q, expected %q or %q", call.Verdict, r.Approve, r.Reject)
	case call.Verdict == r.Reject && len(findings) == 0:
		return fmt.Errorf("the verdict %q needs at least one item in findings", r.Reject)
	}
	r.verdict.CompareAndSwap(nil, &job.Verdict{IsApproved: call.Verdict == r.Approve, Findings: findings})
	return nil
}

// NewTool returns the tool that calls Record.
func (r *VerdictRecorder) NewTool() toolloop.Tool {
	return toolloop.Tool{
		Tool: model.Tool{Name: r.Name, Description: r.Description, Schema: fmt.Appendf(nil, verdictSchema, r.Approve, r.Reject)},
		Run: func(_ context.Context, arguments json.RawMessage) (string, error) {
			return "The verdict is recorded, and the review is over.", r.Record(arguments)
		},
	}
}

// FormatReminder returns the prompt for a reviewer that has stopped without a verdict.
func (r *VerdictRecorder) FormatReminder() string {
	return fmt.Sprintf("You have not given a verdict, and a reply in text does not count as one. Call %s now.", r.Name)
}

// limitFindings redacts and truncates findings. It counts those that it drops in a last item.
func limitFindings(findings []string, redact func(string) string) []string {
	var limited []string
	for _, finding := range findings[:min(len(findings), maxFindingCount)] {
		limited = append(limited, truncate.Runes(strings.TrimSpace(redact(finding)), maxFindingRunes))
	}
	if droppedCount := len(findings) - len(limited); droppedCount > 0 {
		limited = append(limited, fmt.Sprintf("(%d more findings are in the review's log.)", droppedCount))
	}
	return limited
}
