package coordinator

import (
	"maps"
	"slices"

	"github.com/muster/muster/coordinator/mission"
)

// Observer receives events once they are stored. Observe is called under the mission's lock, so it must not block or
// retain m, which may already include later events.
type Observer interface {
	Observe(m *mission.Mission, events []mission.Event)
}

// ReplayObserver is an Observer that can also receive all of a mission's earlier events during a takeover.
type ReplayObserver interface {
	// NeedsReplay reports whether ObserveReplayedEvent must be called. If so, a takeover cannot use a snapshot.
	NeedsReplay() bool
	ObserveReplayedEvent(e *mission.Event)
}

func (c *Coordinator) listReplayObservers() []ReplayObserver {
	var replayObservers []ReplayObserver
	for _, observer := range c.observers {
		if replayObserver, ok := observer.(ReplayObserver); ok && replayObserver.NeedsReplay() {
			replayObservers = append(replayObservers, replayObserver)
		}
	}
	return replayObservers
}

func (o *owner) notifyObservers(events []mission.Event) {
	o.withLock(func() {
		for _, observer := range o.observers {
			observer.Observe(o.machine.Mission, events)
		}
	})
}

// VisitMissions calls visit for each mission that the coordinator owns, under the same rules as Observe.
func (c *Coordinator) VisitMissions(visit func(*mission.Mission)) {
	c.mu.Lock()
	owners := slices.Collect(maps.Values(c.owners))
	c.mu.Unlock()
	for _, o := range owners {
		o.withLock(func() {
			if o.ownerCtx.Err() == nil { // otherwise an input may have been only partly applied
				visit(o.machine.Mission)
			}
		})
	}
}
