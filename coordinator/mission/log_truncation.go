package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// lostJobIDGap exceeds the number of jobs that lost events can have started, so that none of their IDs is issued again.
const lostJobIDGap = 1_000_000

// Spending is the state of a mission's budget account, as known from outside its log.
type Spending struct {
	Used     job.Cost `json:"used"`
	Reserved job.Cost `json:"reserved,omitzero"`
}

// Exceeds reports whether more was spent than used. Spending only grows, so a log with used has then lost events.
func (s Spending) Exceeds(used job.Cost) bool {
	return s.Used.Tokens > used.Tokens || s.Used.Money > used.Money
}

// RecordLoss fails a mission whose log was truncated, and charges what the lost events spent. known is the last
// summary from before the truncation.
func (sm *StateMachine) RecordLoss(now time.Time, known Summary) {
	sm.writer.now = now
	failure := job.Failf(job.CauseFatal, "its log was damaged, and what happened after event %d is lost", sm.Seq)
	// This charges the calls that are open at the end of the log, so it must come first.
	sm.lifecycle.abortMission(StateFailed, failure, "")
	chargeUnrecorded(sm.writer, Spending{Used: known.Used, Reserved: known.Reserved})
}

// chargeUnrecorded charges the part of known that the log lacks. The calls that were in progress count as billed.
func chargeUnrecorded(writer *eventWriter, known Spending) {
	unrecorded := known.Used.Add(known.Reserved).Sub(writer.mission.Budget.Used)
	lostCost := job.Cost{Tokens: max(0, unrecorded.Tokens), Money: max(0, unrecorded.Money)}
	writer.emitEvent(Event{Payload: &LogTruncated{LostCost: lostCost}})
}

func (m *Mission) applyLogTruncated(p *LogTruncated) {
	m.LastJobID += lostJobIDGap
	m.Budget.ChargeUnattributed(p.LostCost, func(taskID string) bool { return m.tasksByID[taskID].State != TaskLanded })
}
