package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// capacityTTL is how long after its last claim a worker's gate slots still count.
const capacityTTL = 10 * time.Minute

// gateCapacity estimates the number of gate slots from the workers' claims. It is not stored.
type gateCapacity struct {
	workers   map[string]workerCapacity
	slotCount int
}

type workerCapacity struct {
	slotCount int
	claimedAt time.Time
}

func (c *gateCapacity) recordClaim(now time.Time, claim job.Claim) {
	if claim.GateSlotCount == 0 {
		return
	}
	if c.workers == nil {
		c.workers = map[string]workerCapacity{}
	}
	c.slotCount += claim.GateSlotCount - c.workers[claim.Worker].slotCount
	c.workers[claim.Worker] = workerCapacity{slotCount: claim.GateSlotCount, claimedAt: now}
}

func (c *gateCapacity) removeExpiredWorkers(now time.Time) {
	for name, worker := range c.workers {
		if now.Sub(worker.claimedAt) > capacityTTL {
			c.slotCount -= worker.slotCount
			delete(c.workers, name)
		}
	}
}
