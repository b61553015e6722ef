package mission

import "time"

// eventWriter completes the header of each new event, applies it to the mission, and collects it for Flush.
type eventWriter struct {
	mission *Mission
	// now is the time of the current input.
	now    time.Time
	events []Event
	// unrecordedPool is the owner's pool, until an OwnerChanged event records it.
	unrecordedPool string
	// requestID identifies the current request, until an event carries it.
	requestID string
}

func (w *eventWriter) emitEvent(e Event) {
	w.recordOwner()
	e.RequestID = w.requestID
	w.requestID = ""
	w.appendEvent(e)
}

// recordOwner emits OwnerChanged if it is outstanding. That event belongs to no request.
func (w *eventWriter) recordOwner() {
	if w.unrecordedPool != "" {
		w.appendEvent(Event{Payload: &OwnerChanged{Pool: w.unrecordedPool}})
		w.unrecordedPool = ""
	}
}

func (w *eventWriter) appendEvent(e Event) {
	m := w.mission
	e.FormatVersion = FormatVersion
	e.Seq = m.Seq + 1
	e.Time = w.now.UTC()
	if t := m.tasksByID[e.TaskID]; t != nil && t.Parent != nil {
		e.ParentID = t.Parent.ID()
	}
	m.applyEvent(&e)
	// The mission has these only after its first event.
	e.MissionID = m.ID
	e.TraceID = m.Trace
	w.events = append(w.events, e)
}

func (w *eventWriter) takeEvents() []Event {
	events := w.events
	w.events = nil
	return events
}
