package job

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Method is the name of a remote procedure, with the types of its request and response.
type Method[Request, Response any] string

// Empty is a request or a response without fields.
type Empty struct{}

// The methods that workers call on a mission's owner. Each may be repeated after a lost response.
const (
	// ClaimJob returns nil if the offer has been withdrawn.
	ClaimJob      Method[Claim, *Assignment]              = "job.claim"
	SendHeartbeat Method[Heartbeat, Empty]                = "job.beat"
	FinishJob     Method[Result, Empty]                   = "job.finish"
	ReserveCall   Method[ReserveRequest, ReserveResponse] = "job.reserve"
	SettleCall    Method[Usage, Empty]                    = "job.settle"
	EmitTask      Method[Proposal, string]                = "job.emit"
	WithdrawTask  Method[WithdrawalRequest, string]       = "job.withdraw"
	SplitTask     Method[Proposal, Empty]                 = "job.split"
	FetchPack     Method[PackRequest, PackResponse]       = "job.pack"
	// SendMessage returns the ids of the recipient tasks.
	SendMessage  Method[SendMessageRequest, []string] = "job.send"
	ReadMessages Method[InboxRequest, InboxPage]      = "job.inbox"
	RecordLesson Method[LessonRequest, Empty]         = "job.lesson"
)

// The methods that a worker serves for each of its running jobs.
const (
	StopJob    Method[Empty, Empty]  = "job.stop"
	ReadOutput Method[Empty, []byte] = "job.output"
)

// ReserveRequest reserves budget for a job's model call.
type ReserveRequest struct {
	JobID ID        `json:"token"`
	Call  ModelCall `json:"call"`
}

// ReserveResponse is the response to a ReserveRequest. If neither field is set, other calls have reserved
// the remaining budget, and the worker retries.
type ReserveResponse struct {
	MaxOutput int64    `json:"max_output,omitempty"`
	Refusal   *Failure `json:"refusal,omitempty"`
}

// Proposal contains unvalidated task specs that a model wrote.
type Proposal struct {
	JobID ID                `json:"token"`
	Tasks []json.RawMessage `json:"tasks"`
}

// WithdrawalRequest takes a task out of the plan. Only a planner may send it.
type WithdrawalRequest struct {
	JobID ID `json:"token"`
	// ID is the idempotency key.
	ID     string `json:"id"`
	TaskID string `json:"task"`
	Reason string `json:"reason,omitempty"`
}

// LessonRequest stores an agent's note for later jobs in the same repository.
type LessonRequest struct {
	JobID ID     `json:"token"`
	Text  string `json:"text"`
}

// PackRequest requests the git objects of the commit Want that are reachable neither from the mission's base nor from Have.
type PackRequest struct {
	Repo string   `json:"repo"`
	Want string   `json:"want"`
	Have []string `json:"have,omitempty"`
}

// PackResponse is a git pack: inline if it is small, and otherwise the name of a temporary object.
type PackResponse struct {
	Pack   []byte `json:"pack,omitempty"`
	Object string `json:"object,omitempty"`
}

// ErrJobEnded is the response to a request about a job that has ended. The worker then cancels the job.
var ErrJobEnded = errors.New("the coordinator has ended this job")

// RefusedError rejects a well-formed request. It is not retryable.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// Refusef returns a *RefusedError with a formatted Reason.
func Refusef(format string, args ...any) error { return &RefusedError{fmt.Sprintf(format, args...)} }
