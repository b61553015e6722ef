package coordinator

import (
	"errors"
	"log/slog"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

// quarantineRetryPolicy allows for a record that the panicking owner was still appending.
var quarantineRetryPolicy = retry.Policy{MaxAttempts: 3, IsRetryable: func(err error) bool { return errors.Is(err, bus.ErrConflict) }}

// quarantineRecord is the record that stops a mission, with what is needed to append and announce it.
type quarantineRecord struct {
	// mission includes events. If the log cannot be replayed, it has only its configuration, state and job ids.
	mission *mission.Mission
	events  []mission.Event
	summary mission.Summary
	// after is the position of the log's last record.
	after bus.Position
}

// quarantineMission stops the mission that caused a panic, so that it cannot make each coordinator panic in turn.
func (c *Coordinator) quarantineMission(id string, cause *job.PanicError) {
	slog.Error("a mission caused a panic", "mission", id, "error", cause, "stack", cause.Stack)
	err := retry.Do(c.ctx, quarantineRetryPolicy, func() error {
		return job.CatchPanic(func() error { return c.storeQuarantine(id, cause.AsFatal("coordinator")) })
	})
	if !errors.Is(err, bus.ErrNotFound) { // otherwise the panic preceded the mission's first record
		c.logError("mission "+id+" could not be quarantined", err)
	}
}

// storeQuarantine starts from the stored log, because the state in memory may be partly updated. It leaves a
// quiescent mission unchanged, since no coordinator takes that over without a request.
func (c *Coordinator) storeQuarantine(id string, failure *job.Failure) error {
	record, err := c.buildQuarantineRecord(id, failure)
	if _, panicked := errors.AsType[*job.PanicError](err); panicked {
		record, err = c.buildQuarantineRecordWithoutReplay(id, failure)
	}
	if record == nil {
		return err
	}
	if _, err := c.appendEvents(c.ctx, record.after, record.events, record.summary); err != nil {
		return err
	}
	for jobID := range record.mission.Jobs {
		bus.Publish(c.bus, bus.RunnerAddress(id, jobID), job.StopJob, job.Empty{})
	}
	for _, observer := range c.observers {
		c.logError("an observer failed", job.CatchPanic(func() error {
			observer.Observe(record.mission, record.events)
			return nil
		}))
	}
	return nil
}

// buildQuarantineRecord returns nil if the mission is quiescent.
func (c *Coordinator) buildQuarantineRecord(id string, failure *job.Failure) (*quarantineRecord, error) {
	reader, err := eventlog.Open(c.ctx, c.log, id)
	if err != nil || reader.Mission.IsQuiescent() {
		return nil, err
	}
	m := reader.Mission
	events := m.Quarantine(time.Now(), failure)
	return &quarantineRecord{m, events, m.Summary(), reader.Position}, nil
}

// buildQuarantineRecordWithoutReplay is buildQuarantineRecord for a log that panics when it is applied. It only
// decodes the events, and derives the summary from the stored one.
func (c *Coordinator) buildQuarantineRecordWithoutReplay(id string, failure *job.Failure) (*quarantineRecord, error) {
	m := &mission.Mission{State: mission.StateFailed, Failure: failure, Jobs: map[job.ID]*mission.Job{}}
	scannedEnd, err := eventlog.ScanEvents(c.ctx, c.log, id, func(e *mission.Event) {
		m.Seq = e.Seq
		switch p := e.Payload.(type) {
		case *mission.Created:
			m.Config = *p.Config
		case *mission.JobStarted:
			m.Jobs[e.JobID] = &mission.Job{ID: e.JobID}
		case *mission.JobEnded:
			delete(m.Jobs, e.JobID)
		}
	})
	if err != nil {
		return nil, err
	}
	_, encodedSummary, err := c.log.GetLogEnd(c.ctx, id)
	if err != nil {
		return nil, err
	}
	summary, err := decodeSummary(encodedSummary)
	if err != nil || summary.IsQuiescent {
		return nil, err
	}
	summary.State = mission.StateFailed
	summary.IsQuiescent = true
	summary.Interrupted = false
	summary.PendingActionCount++
	m.Seq++
	event := mission.Event{
		FormatVersion: mission.FormatVersion, Seq: m.Seq, Time: time.Now().UTC(), MissionID: id, TraceID: m.Trace,
		Payload: &mission.StateChanged{State: mission.StateFailed, Failure: failure, Quarantined: true},
	}
	return &quarantineRecord{m, []mission.Event{event}, summary, scannedEnd}, nil
}
