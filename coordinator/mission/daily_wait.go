package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// DailyWaitChanged records that the mission waits for the daily budget, which all missions share. An empty Wait.Reason
// ends the wait.
type DailyWaitChanged struct{ Wait job.Wait }

func (*DailyWaitChanged) eventType() EventType { return EventDailyWaitChanged }

// IsWaitingForDailyBudget reports whether the mission offers no job that calls a model. Its other jobs still run.
func (m *Mission) IsWaitingForDailyBudget() bool { return m.DailyWait.Reason != "" }

// SetDailyWait starts, updates or ends the wait for the daily budget. The TTL of a ready task restarts when it ends.
func (sm *StateMachine) SetDailyWait(now time.Time, wait job.Wait) {
	sm.writer.now = now
	if sm.State.IsTerminal() || wait.Reason == sm.DailyWait.Reason && wait.Until.Equal(sm.DailyWait.Until) {
		return
	}
	wasWaiting := sm.IsWaitingForDailyBudget()
	sm.writer.emitEvent(Event{Payload: &DailyWaitChanged{Wait: wait}})
	if wasWaiting != sm.IsWaitingForDailyBudget() {
		sm.dispatcher.rescheduleReadyTasks()
	}
}
