package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Cause classifies a failure by the coordinator's response to it.
type Cause string

// The causes. Each has its own retry limit.
const (
	// CauseTaskFailed means that a command or a test failed, the job timed out, or the change violates the policy.
	CauseTaskFailed Cause = "failed"
	// CauseConflict means that the change does not merge onto the queue.
	CauseConflict Cause = "conflict"
	// CauseWorkerLost means that the worker sent no heartbeats or had an internal error.
	CauseWorkerLost Cause = "lost"
	// CauseOutage means that the model provider was unavailable for longer than the worker's retry timeout.
	CauseOutage Cause = "outage"
	// CauseInterrupted means that the job was stopped. It counts toward no retry limit.
	CauseInterrupted Cause = "interrupted"
	// CauseOverBudget means that the next model call exceeds the budget. The task waits until the budget is raised.
	CauseOverBudget Cause = "budget"
	// CauseQuestion means that the agent asked the question in Detail. The task waits for the answer.
	CauseQuestion Cause = "question"
	// CauseIncomplete means that the agent reported its work as partial or blocked, or ended without edits and without
	// reporting it as done. Detail is its summary. The task fails at once, and keeps its edits and conversation.
	CauseIncomplete Cause = "incomplete"
	// CauseReview means that no reviewer will approve the change, so a user must decide. Detail has any findings.
	CauseReview Cause = "review"
	// CauseRefused means that the model refused the request. The task fails at once, since a retry is usually refused too.
	CauseRefused Cause = "refused"
	// CauseFatal means that retries fail until a user intervenes, as with an invalid API key. It stops the mission.
	CauseFatal Cause = "fatal"
)

// Failure is the reason why a job did not succeed.
type Failure struct {
	Cause Cause `json:"cause"`
	// Reason is a one-line message for users.
	Reason string `json:"reason"`
	// Detail is diagnostic text, such as the end of a command's output. It is passed to the next attempt.
	Detail string `json:"detail,omitempty"`
}

func (f *Failure) Error() string { return f.Reason }

// IsTaskFault reports whether the attempt itself failed, or its agent gave up.
func (f *Failure) IsTaskFault() bool { return f.Cause == CauseTaskFailed || f.Cause == CauseIncomplete }

// Failf returns a Failure with a formatted Reason.
func Failf(cause Cause, format string, args ...any) *Failure {
	return &Failure{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

// AsFailure returns the Failure in the chain of err. Any other non-nil error becomes a CauseWorkerLost failure.
func AsFailure(err error) *Failure {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Cause: CauseWorkerLost, Reason: err.Error()}
}

// SummarizeNames joins the first 5 names and counts the others, for a one-line Reason.
func SummarizeNames(names []string) string {
	const maxListed = 5
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// Outcomes lists the values of Failure.Outcome, which metrics use as labels.
var Outcomes = []string{
	"ok", string(CauseTaskFailed), string(CauseConflict), string(CauseWorkerLost), string(CauseOutage), string(CauseInterrupted),
	string(CauseOverBudget), string(CauseQuestion), string(CauseIncomplete), string(CauseReview), string(CauseRefused), string(CauseFatal),
}

// Outcome returns "ok" for a nil failure, and otherwise its cause. An unknown cause is reported as CauseWorkerLost.
func (f *Failure) Outcome() string {
	switch {
	case f == nil:
		return "ok"
	case slices.Contains(Outcomes, string(f.Cause)):
		return string(f.Cause)
	}
	return string(CauseWorkerLost)
}
