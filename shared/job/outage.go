package job

import "time"

// ModelOutage reports that a model should not be called before Until.
type ModelOutage struct {
	Model  string    `json:"model"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
	// MayBeBilled is true if the provider may bill the failing calls, so that a probe must precede them.
	MayBeBilled bool `json:"may_be_billed,omitempty"`
}
