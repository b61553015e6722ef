package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// Event is one entry of a mission's log: a header that every event has, and a payload.
type Event struct {
	FormatVersion int
	// Seq numbers the events of a mission from 1, without gaps.
	Seq       int64
	Time      time.Time
	MissionID string
	TraceID   string
	// TaskID is empty if the event is about no task. ParentID is the planner or task that proposed that task.
	TaskID   string
	ParentID string
	// JobID is zero if the event is about no job.
	JobID job.ID
	// RequestID identifies the request that caused the event. Only the first event of a request has it.
	RequestID string

	Payload Payload

	// original is the stored form of an event that has an unknown type or an older format. Such an event can have
	// fields that its payload lacks, such as the request id that format 2 stores as "call".
	original *StoredEvent
}

// Payload is the part of an event that depends on its type. The implementations are pointers to the
// structs in event_payloads.go.
type Payload interface {
	eventType() EventType
}

// Type returns the event's name in the log.
func (e *Event) Type() EventType {
	if e.original != nil {
		return e.original.Type
	}
	return e.Payload.eventType()
}

// NewTaskState returns the state that the event's task enters, or "" if the event is not a TaskStateChanged.
func (e *Event) NewTaskState() TaskState {
	if change, ok := e.Payload.(*TaskStateChanged); ok {
		return change.State
	}
	return ""
}

// NewMissionState returns the state that the mission enters, or "" if the event is not a StateChanged.
func (e *Event) NewMissionState() State {
	if change, ok := e.Payload.(*StateChanged); ok {
		return change.State
	}
	return ""
}

// EventType is an event's name in the log. In addition to the constants, each task state has the type
// "task.<state>", and each mission state has the type "mission.<state>".
type EventType string

// The event types that are not named after a state.
const (
	EventMissionCreated     EventType = "mission.created"
	EventOwnerChanged       EventType = "mission.adopted"
	EventMissionInterrupted EventType = "mission.interrupted"
	EventMissionContinued   EventType = "mission.continued"
	EventMissionQuarantined EventType = "mission.quarantined"
	EventDeadlineSet        EventType = "mission.deadline"
	EventMissionReplanned   EventType = "mission.replanned"
	EventLogTruncated       EventType = "mission.events_lost"
	EventTaskAdded          EventType = "task.added"
	EventTaskLinked         EventType = "task.linked"
	EventTaskSplit          EventType = "task.split"
	EventTaskRetried        EventType = "task.revived"
	EventTaskWithdrawn      EventType = "task.withdrawn"
	EventTaskApproved       EventType = "task.approved"
	EventTaskAnswered       EventType = "task.answered"
	EventPatchAttached      EventType = "task.given"
	EventMessageSent        EventType = "message.sent"
	EventMessageRead        EventType = "message.read"
	EventJobStarted         EventType = "job.started"
	EventJobSaved           EventType = "job.saved"
	EventJobWaiting         EventType = "job.waiting"
	EventLessonRecorded     EventType = "job.lesson"
	EventJobEnded           EventType = "job.ended"
	EventChangeMerged       EventType = "queue.merged"
	EventVerdictReused      EventType = "queue.reused"
	EventFlakyRunFound      EventType = "queue.flaky"
	EventGateDropped        EventType = "queue.gate_dropped"
	EventBranchRecovered    EventType = "queue.recovered"
	EventBudgetReserved     EventType = "budget.reserved"
	EventBudgetSettled      EventType = "budget.settled"
	EventBudgetExhausted    EventType = "budget.spent"
	EventDailyWaitChanged   EventType = "budget.daily_wait"
	EventBudgetRaised       EventType = "budget.raised"
	EventRollbackStarted    EventType = "rollback.started"
	EventRollbackMerged     EventType = "rollback.merged"
	EventRollbackEnded      EventType = "rollback.ended"
)
