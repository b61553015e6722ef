package coordinator

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// The methods that clients call. Any coordinator serves Submit, and a mission's owner serves the others.
const (
	Submit          job.Method[Submission, job.Empty]              = "control.submit"
	AddTasks        job.Method[mission.AddTasksRequest, job.Empty] = "control.add"
	Pause           job.Method[ControlRequest, job.Empty]          = "control.pause"
	Resume          job.Method[ControlRequest, job.Empty]          = "control.resume"
	Interrupt       job.Method[ControlRequest, job.Empty]          = "control.interrupt"
	Cancel          job.Method[ControlRequest, job.Empty]          = "control.cancel"
	Retry           job.Method[ControlRequest, job.Empty]          = "control.retry"
	Replan          job.Method[ControlRequest, job.Empty]          = "control.replan"
	Approve         job.Method[ControlRequest, job.Empty]          = "control.approve"
	Reject          job.Method[ControlRequest, job.Empty]          = "control.reject"
	AnswerQuestion  job.Method[ControlRequest, job.Empty]          = "control.answer"
	SendUserMessage job.Method[ControlRequest, job.Empty]          = "control.tell"
	Attach          job.Method[ControlRequest, job.Empty]          = "control.attach"
	RaiseBudget     job.Method[ControlRequest, job.Empty]          = "control.raise"
	RollBack        job.Method[ControlRequest, job.Empty]          = "control.rollback"
	RecoverCommits  job.Method[mission.RecoveryRequest, job.Empty] = "control.recover"
	GetDiff         job.Method[DiffRequest, []byte]                = "control.diff"
)

// Submission is a new mission. Its base commit must already be in the object store.
type Submission struct {
	Config   mission.Config `json:"charter"`
	Planners []string       `json:"planners,omitempty"`
	Tasks    []spec.Task    `json:"tasks,omitempty"`
	Deadline time.Time      `json:"deadline,omitzero"`
	// Patches holds, by task id, edits that are applied before the task's command runs.
	Patches map[string]job.Blob `json:"given,omitempty"`
}

// ControlRequest is the wire form of a user's request about a mission or one of its tasks. Package client has a
// separate type for each method, with the fields that apply to it.
type ControlRequest struct {
	// ID is the idempotency key.
	ID   string `json:"id"`
	By   string `json:"by"`
	Task string `json:"task,omitempty"`
	// Version is the PendingAction.Version that the request resolves.
	Version string `json:"version,omitempty"`
	// Text is an answer, a message, a hint, a replan request, or the reason for a rejection.
	Text          string                `json:"text,omitempty"`
	Priority      spec.Priority         `json:"priority,omitempty"`
	TTL           time.Duration         `json:"ttl,omitempty"`
	Deadline      time.Time             `json:"deadline,omitzero"`
	Budget        spec.Budget           `json:"budget,omitzero"`
	RollbackScope mission.RollbackScope `json:"undo,omitzero"`
}

// DiffRequest selects the patch of Commit or, if Edits is set, that of Edits applied to Commit.
type DiffRequest struct {
	Repo   string   `json:"repo"`
	Commit string   `json:"commit"`
	Edits  job.Blob `json:"edits,omitzero"`
}
