package job

import (
	"time"

	"github.com/muster/muster/shared/spec"
)

// Offer is a job on the work queue.
type Offer struct {
	Mission     string      `json:"mission"`
	WorkerClass WorkerClass `json:"lane"`
	// Number is unique among the mission's open offers. Publishing it again replaces the queued message.
	Number   int           `json:"number"`
	Priority spec.Priority `json:"priority,omitempty"`
	TTL      time.Duration `json:"ttl"`
	// Task is nil for a gate run or a review, whose commit the coordinator selects when a worker claims it.
	Task *spec.Task `json:"task,omitempty"`
}

// Claim requests an offered job.
type Claim struct {
	// ID is the idempotency key: a repeated claim receives the same Assignment.
	ID     string `json:"id"`
	Number int    `json:"number"`
	// Task is empty for a gate run or a review. ReviewClass is the class of the offer, if that is for a review.
	Task        string      `json:"task,omitempty"`
	ReviewClass WorkerClass `json:"review_lane,omitempty"`
	Worker      string      `json:"worker"`
	Slot        int         `json:"slot"`
	// GateSlotCount is how many gate runs the worker takes at once.
	GateSlotCount int `json:"gate_slots,omitempty"`
}
