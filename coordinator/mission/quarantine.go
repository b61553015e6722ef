package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// Quarantine fails a mission that made its coordinator panic, and returns the event to store.
//
// It makes none of the state machine's decisions, since any of them may be what panics. The mission is then
// quiescent, so no coordinator adopts it without a request. The next Adopt ends its jobs and tasks.
func (m *Mission) Quarantine(now time.Time, failure *job.Failure) []Event {
	writer := &eventWriter{mission: m, now: now}
	writer.emitEvent(Event{Payload: &StateChanged{State: StateFailed, Failure: failure, Quarantined: true}})
	return writer.takeEvents()
}
