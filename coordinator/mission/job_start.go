package mission

import "github.com/muster/muster/shared/job"

// JobStart describes a job as it was assigned.
type JobStart struct {
	Kind    job.Kind    `json:"kind"`
	Purpose GatePurpose `json:"purpose,omitempty"`
	ClaimID string      `json:"claim"`
	Worker  string      `json:"worker"`
	Slot    int         `json:"slot"`
	// ContinuedJobID is the job whose saved conversation and edits this one continues.
	ContinuedJobID job.ID `json:"continues,omitempty"`
	// RepairedCommit is set if the job is a repair. It is the commit to which the saved edits apply.
	RepairedCommit string         `json:"repairs,omitempty"`
	ModelSelection ModelSelection `json:"pick,omitzero"`
}

// GatePurpose is the reason for a gate run.
type GatePurpose string

// The purposes of a gate run.
const (
	// PurposeQueue confirms the changes that are expected to land next.
	PurposeQueue GatePurpose = "queue"
	// PurposeScreening tests a group of changes beside the others.
	PurposeScreening GatePurpose = "screen"
	// PurposeIsolation tests one suspect.
	PurposeIsolation GatePurpose = "blame"
	PurposeBase      GatePurpose = "base"
	PurposeRollback  GatePurpose = "rollback"
	PurposeUntil     GatePurpose = "until"
)

// testsCandidate reports whether the run tests changes in the merge queue.
func (p GatePurpose) testsCandidate() bool {
	return p == PurposeQueue || p == PurposeScreening || p == PurposeIsolation
}
