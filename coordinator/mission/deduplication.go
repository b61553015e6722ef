package mission

import "github.com/muster/muster/shared/job"

var errNoRequestID = job.Refusef("the request has no id")

// HandleOnce runs handle for the request with this id. A duplicate gets the first result and has no effect.
//
// A sender repeats a request, with the same id, until it has a reply. The id is stored in the first event
// that the request produces, so the effect and the id reach the log together, and every later owner
// recognizes the duplicate. A request that produced no event is stored in memory, so that its duplicate
// does not take effect once the mission's state allows that.
func (sm *StateMachine) HandleOnce(id string, handle func() error) error {
	if id == "" {
		return errNoRequestID
	}
	if sm.HasHandled(id) {
		return nil
	}
	if err, found := sm.eventlessResults[id]; found {
		return err
	}
	sm.writer.requestID = id
	err := handle()
	sm.writer.requestID = ""
	if !sm.HasHandled(id) {
		sm.eventlessResults[id] = err
	}
	return err
}

// HasHandled reports whether the request with this id has produced an event.
func (m *Mission) HasHandled(id string) bool { return m.handledRequests[id] }

// recordRequest stores the ID of the request that produced e. Claims and reservations have it in their payload.
func (m *Mission) recordRequest(e *Event) {
	if e.RequestID != "" {
		m.handledRequests[e.RequestID] = true
		return
	}
	switch p := e.Payload.(type) {
	case *JobStarted:
		m.handledRequests[p.ClaimID] = true
	case *BudgetReserved:
		m.handledRequests[p.CallID] = true
	}
}
