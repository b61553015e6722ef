package jobrunner

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// Throttle decides when a server with free slots starts another job.
type Throttle interface {
	// CanStartJob reports whether another job may join the jobCount that run. Gate runs do not count.
	CanStartJob(jobCount int) bool
	// Wakeups signals that CanStartJob may have become true.
	Wakeups() <-chan struct{}
}

// slot is an acquired slot, with the properties of its job.
type slot struct {
	index int
	// isGate and isCommand are true for job.GateClass and job.CommandClass respectively.
	isGate, isCommand bool
	// elapsed is the time that counted toward the job's timeout. It is set when the job ends.
	elapsed time.Duration
}

// slotTable tracks which of a server's slots are in use. It is not safe for concurrent use.
type slotTable struct {
	isBusy               []bool
	busyCount, gateCount int
	batcher              gateBatcher
}

func newSlotTable(slotCount int) *slotTable { return &slotTable{isBusy: make([]bool, slotCount)} }

func (t *slotTable) hasFreeSlot() bool { return t.busyCount < len(t.isBusy) }

// acceptsTask reports whether throttle, which may be nil, allows another job that is not a gate run.
func (t *slotTable) acceptsTask(throttle Throttle) bool {
	return throttle == nil || throttle.CanStartJob(t.busyCount-t.gateCount)
}

// acquire takes the free slot with the lowest index. It requires hasFreeSlot.
func (t *slotTable) acquire(class job.WorkerClass) slot {
	acquired := slot{index: slices.Index(t.isBusy, false), isGate: class == job.GateClass, isCommand: class == job.CommandClass}
	t.isBusy[acquired.index] = true
	t.busyCount++
	if acquired.isGate {
		t.gateCount++
	}
	t.batcher.recordStart(acquired)
	return acquired
}

func (t *slotTable) release(ended slot) {
	t.isBusy[ended.index] = false
	t.busyCount--
	if ended.isGate {
		t.gateCount--
	}
	t.batcher.recordEnd(ended, time.Now())
}
