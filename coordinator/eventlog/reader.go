package eventlog

import (
	"context"
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// Log is the part of *bus.Bus that a Reader uses.
type Log interface {
	GetLogEnd(ctx context.Context, missionID string) (end bus.Position, summary []byte, err error)
	ReadLog(ctx context.Context, missionID string, after bus.Position, visit func(bus.Position, []byte) (stop bool, err error)) error
}

// Projection is derived from a mission's events, and is stored as a section of its snapshot.
type Projection interface {
	// SectionName is unique to the projection's type.
	SectionName() string
	// ApplyEvents receives the events of the record at position. m includes them, and is nil in LoadProjection.
	ApplyEvents(m *mission.Mission, position bus.Position, events []mission.Event)
	MarshalSnapshot() ([]byte, error)
	UnmarshalSnapshot(data []byte) error
	// Reset returns the projection to its state before the first event.
	Reset()
}

// DiscontinuityError reports a record that is corrupt, or that does not continue the previous one.
type DiscontinuityError struct{ error }

// Reader holds a mission as of a position in its log. It is not safe for concurrent use, and must be discarded
// after a record has failed to apply.
type Reader struct {
	// Mission is updated in place as the reader advances.
	Mission *mission.Mission
	// Position is that of the last record that was applied.
	Position bus.Position
	// SnapshotSeq is the sequence number of the last event in the snapshot that Open used, or 0 if it used none.
	SnapshotSeq int64
	// BeforeEvent, if set, receives each event before it is applied to Mission.
	BeforeEvent func(*mission.Event) error

	log         Log
	missionID   string
	projections []Projection
	progress
}

// progress describes the records up to a reader's position. A snapshot's checkpoint is built from it.
type progress struct {
	// seq is that of the last event.
	seq         int64
	recordCount int
	lastRecord  []byte
	// objectPositions lists the records that are stored as objects.
	objectPositions []bus.Position
}

// NewReader returns a reader that is positioned before the first event. It does no I/O and uses no snapshot.
func NewReader(log Log, missionID string, projections ...Projection) *Reader {
	return &Reader{Mission: &mission.Mission{}, log: log, missionID: missionID, projections: projections}
}

// Open returns a reader at the end of the log, with projections filled in. The error is bus.ErrNotFound if the
// mission has no log.
func Open(ctx context.Context, store Store, missionID string, projections ...Projection) (*Reader, error) {
	r := NewReader(store, missionID, projections...)
	return r, r.load(ctx, store)
}

// LoadProjection fills in a projection as of the end of the log, without decoding the mission's state.
func LoadProjection(ctx context.Context, store Store, missionID string, projection Projection) error {
	r := &Reader{log: store, missionID: missionID, projections: []Projection{projection}}
	return r.load(ctx, store)
}

// ScanEvents passes every event in the log to visit without applying it, and returns the position of the last record.
func ScanEvents(ctx context.Context, log Log, missionID string, visit func(*mission.Event)) (bus.Position, error) {
	r := &Reader{log: log, missionID: missionID}
	err := r.Follow(ctx, func(update Update) (bool, error) {
		for i := range update.Events {
			visit(&update.Events[i])
		}
		return update.CaughtUp, nil
	})
	return r.Position, err
}

// CatchUp applies the records that the log has now and the reader has not applied.
func (r *Reader) CatchUp(ctx context.Context) error {
	end, _, err := r.log.GetLogEnd(ctx, r.missionID)
	if err != nil || end <= r.Position {
		return err
	}
	return r.log.ReadLog(ctx, r.missionID, r.Position, func(position bus.Position, record []byte) (bool, error) {
		_, err := r.applyRecord(position, record)
		return position >= end, err
	})
}

// applyRecord advances the reader by one record, and returns that record's events.
func (r *Reader) applyRecord(position bus.Position, record []byte) ([]mission.Event, error) {
	events, err := r.replayRecord(record)
	if err != nil && mission.IsDiscontinuous(record, r.seq) {
		return nil, &DiscontinuityError{err}
	}
	if err != nil {
		return nil, err
	}
	for _, projection := range r.projections {
		projection.ApplyEvents(r.Mission, position, events)
	}
	r.Position = position
	r.seq += int64(len(events))
	r.recordCount++
	r.lastRecord = record
	if bus.IsStoredAsObject(record) {
		r.objectPositions = append(r.objectPositions, position)
	}
	return events, nil
}

// replayRecord applies a record to r.Mission. If that is nil, it only decodes the record and checks its sequence number.
func (r *Reader) replayRecord(record []byte) ([]mission.Event, error) {
	if r.Mission != nil {
		return r.Mission.Replay(record, r.BeforeEvent)
	}
	events, err := mission.DecodeRecord(record)
	if err != nil {
		return nil, fmt.Errorf("the log of mission %s cannot be decoded after event %d: %w", r.missionID, r.seq, err)
	}
	if len(events) > 0 && events[0].Seq != r.seq+1 {
		return nil, fmt.Errorf("the log of mission %s is damaged: event %d follows event %d; restore a backup", r.missionID, events[0].Seq, r.seq)
	}
	return events, nil
}
