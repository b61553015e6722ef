package mission

// State is the lifecycle state of a mission.
type State string

// The states of a mission.
const (
	StateRunning State = "running"
	// StateWaiting means that no task can progress until a user acts.
	StateWaiting   State = "waiting"
	StatePaused    State = "paused"
	StateSucceeded State = "succeeded"
	StateFailed    State = "failed"
	StateCancelled State = "cancelled"
)

// IsTerminal reports whether the mission has an outcome. A retry or a rollback can reopen it.
func (s State) IsTerminal() bool {
	return s == StateSucceeded || s == StateFailed || s == StateCancelled
}

// missionTransitions lists the states that a mission can enter from each state. It applies to new decisions
// only, and never to a replay.
//
// A truncated log fails a mission in any state. A mission that was quarantined during a rollback is
// StateFailed, and ending that rollback restores the state from before it.
var missionTransitions = map[State][]State{
	StateRunning:   {StateWaiting, StatePaused, StateSucceeded, StateFailed, StateCancelled},
	StateWaiting:   {StateRunning, StatePaused, StateSucceeded, StateFailed, StateCancelled},
	StatePaused:    {StateRunning, StateSucceeded, StateFailed, StateCancelled},
	StateSucceeded: {StateRunning, StateFailed},
	StateCancelled: {StateRunning, StateFailed},
	StateFailed:    {StateRunning, StateWaiting, StatePaused, StateSucceeded, StateCancelled},
}
