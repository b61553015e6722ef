package job

import "time"

// The methods with which the first calls of a mission's agents take turns to write a prompt prefix to a provider's cache.
const (
	LockPrefix   Method[PrefixRequest, PrefixStatus] = "job.prefix_lock"
	UnlockPrefix Method[PrefixRequest, Empty]        = "job.prefix_unlock"
)

// PrefixLockTimeout is how long a call waits for another call's response to begin.
const PrefixLockTimeout = 5 * time.Second

// PrefixRequest names a prompt prefix.
type PrefixRequest struct {
	JobID ID     `json:"token"`
	Key   string `json:"key"`
	// IsCached is set with UnlockPrefix if the response has begun. Otherwise another call gets the lock.
	IsCached bool `json:"cached,omitempty"`
}

// PrefixStatus is the response to LockPrefix.
type PrefixStatus string

// The statuses.
const (
	// PrefixGranted means that the caller writes the prefix, and must call UnlockPrefix.
	PrefixGranted PrefixStatus = "granted"
	// PrefixBusy means that another call writes the prefix, and the caller asks again.
	PrefixBusy PrefixStatus = "busy"
	// PrefixReady means that there is nothing to wait for.
	PrefixReady PrefixStatus = "ready"
)
