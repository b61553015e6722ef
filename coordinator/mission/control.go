package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// Cancel ends the mission. What has landed stays on the branch.
func (sm *StateMachine) Cancel(now time.Time, user string) error {
	sm.writer.now = now
	if sm.State == StateSucceeded || sm.State == StateFailed {
		return job.Refusef("mission %s has already %s; muster rollback takes back what landed", sm.ID, sm.State)
	}
	sm.lifecycle.abortMission(StateCancelled, nil, user)
	return nil
}

// Pause stops offering tasks. Running attempts finish, and their changes land.
func (sm *StateMachine) Pause(now time.Time, user string) error {
	sm.writer.now = now
	if sm.State.IsTerminal() || sm.IsRollingBack() {
		return job.Refusef("mission %s has no work to pause; muster status shows its state", sm.ID)
	}
	sm.lifecycle.transitionMission(StatePaused, nil, user)
	sm.dispatcher.rescheduleReadyTasks()
	return nil
}

// Interrupt records that the command that ran the mission was stopped. No job is then offered, by any owner,
// until Resume or Attach.
func (sm *StateMachine) Interrupt(now time.Time, user string) {
	sm.writer.now = now
	if sm.State == StateRunning && !sm.Interrupted {
		sm.writer.emitEvent(Event{Payload: &Interrupted{User: user}})
		sm.dispatcher.rescheduleReadyTasks()
		sm.dispatcher.scheduler.CloseAllGateOffers()
	}
}

// Resume continues a mission that was paused or interrupted, or that has a fatal failure.
func (sm *StateMachine) Resume(now time.Time, user string) {
	sm.writer.now = now
	sm.lifecycle.clearInterrupt(user)
	switch {
	case sm.State == StatePaused:
		sm.lifecycle.transitionMission(StateRunning, nil, user)
		sm.dispatcher.rescheduleReadyTasks()
	case sm.HasFatalFailure():
		sm.lifecycle.resumeAbortedMission(user)
	}
}

// Attach continues a mission that was interrupted or aborted, when it is submitted again with the same key.
// If deadline is zero, an earlier deadline that has not passed stays in effect.
func (sm *StateMachine) Attach(now, deadline time.Time, user string) {
	sm.writer.now = now
	sm.lifecycle.clearInterrupt(user)
	if sm.WasAborted() {
		sm.lifecycle.resumeAbortedMission(user)
	}
	if !sm.State.IsTerminal() && (!deadline.IsZero() || !now.Before(sm.Deadline)) {
		sm.SetDeadline(now, deadline, user)
	}
}

// SetDeadline sets the time at which the mission fails unless it has ended. The zero time removes the deadline.
func (sm *StateMachine) SetDeadline(now, deadline time.Time, user string) {
	sm.writer.now = now
	if !deadline.Equal(sm.Deadline) {
		sm.writer.emitEvent(Event{Payload: &DeadlineSet{Deadline: deadline.UTC(), User: user}})
	}
}
