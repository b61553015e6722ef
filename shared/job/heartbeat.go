package job

import "time"

// A worker sends a heartbeat for each job every HeartbeatInterval. The coordinator ends a job after HeartbeatTimeout without one.
const (
	HeartbeatInterval = 2 * time.Second
	HeartbeatTimeout  = 15 * time.Second
)

// Wait is the reason why a running job makes no progress. The job's timeout is paused while Reason is set.
type Wait struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// Heartbeat reports that a job is still running.
type Heartbeat struct {
	JobID ID   `json:"token"`
	Wait  Wait `json:"wait,omitzero"`
	// Saved is true once the job's conversation and edits are in the object store.
	Saved bool `json:"saved,omitempty"`
}
