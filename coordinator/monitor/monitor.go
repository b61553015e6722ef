// Package monitor provides the health checks, metrics, log lines and traces of a process.
// Mission data is derived from events, so it does not depend on which coordinator owns the mission.
package monitor

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/workerinfo"
)

// maxTimelines limits the unfinished missions that are tracked. A mission that moves to another owner never ends here.
const maxTimelines = 4096

// Monitor is a coordinator.Observer for all of a process's coordinators. The zero value only logs.
type Monitor struct {
	// Metrics and Tracer are nil if they are disabled. They must be set before any coordinator starts.
	Metrics *Metrics
	Tracer  *Tracer

	bus         atomic.Pointer[bus.Bus]
	coordinator atomic.Pointer[coordinator.Coordinator]

	mu        sync.Mutex
	timelines *simplelru.LRU[string, *timeline]
}

// SetBus sets the connection that the health check and the gauges report on.
func (mon *Monitor) SetBus(b *bus.Bus) { mon.bus.Store(b) }

// SetCoordinator sets the fleet coordinator whose missions the gauges report on.
func (mon *Monitor) SetCoordinator(c *coordinator.Coordinator) { mon.coordinator.Store(c) }

func (mon *Monitor) isConnected() bool {
	b := mon.bus.Load()
	return b != nil && b.IsConnected()
}

// IsReady reports whether the process has started a role, can write to NATS, and has no worker with a fault.
func (mon *Monitor) IsReady() bool {
	b := mon.bus.Load()
	workers := workerinfo.ListLocal()
	if b == nil || b.GetWriteBlocker() != nil || slices.ContainsFunc(workers, func(info workerinfo.Info) bool { return info.Fault != "" }) {
		return false
	}
	return mon.coordinator.Load() != nil || len(workers) > 0
}

// Observe implements coordinator.Observer.
func (mon *Monitor) Observe(m *mission.Mission, events []mission.Event) {
	for i := range events {
		e := &events[i]
		logEvent(e)
		mon.Metrics.countEvent(e)
		for _, ended := range mon.applyEvent(e) {
			mon.Metrics.observeInterval(ended)
			mon.Tracer.exportSpan(m, ended)
		}
	}
}

var _ coordinator.ReplayObserver = (*Monitor)(nil)

// NeedsReplay reports whether metrics or traces are enabled, which measure intervals between events.
func (mon *Monitor) NeedsReplay() bool { return mon.Metrics != nil || mon.Tracer != nil }

// ObserveReplayedEvent restores the open intervals after a takeover. The previous owner has exported the ended ones.
func (mon *Monitor) ObserveReplayedEvent(e *mission.Event) { mon.applyEvent(e) }

func (mon *Monitor) applyEvent(e *mission.Event) []*interval {
	if !mon.NeedsReplay() {
		return nil
	}
	mon.mu.Lock()
	defer mon.mu.Unlock()
	if mon.timelines == nil {
		mon.timelines, _ = simplelru.NewLRU[string, *timeline](maxTimelines, nil) // only a size below 1 fails
	}
	missionTimeline, found := mon.timelines.Get(e.MissionID)
	if !found || e.Type() == mission.EventMissionCreated {
		missionTimeline = newTimeline()
		mon.timelines.Add(e.MissionID, missionTimeline)
	}
	ended := missionTimeline.applyEvent(e)
	if missionTimeline.isEmpty() {
		mon.timelines.Remove(e.MissionID)
	}
	return ended
}
