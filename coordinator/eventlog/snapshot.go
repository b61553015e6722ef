package eventlog

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// Store is a Log with snapshots, and with what is needed to verify one. *bus.Bus implements it.
type Store interface {
	Log
	GetSnapshot(ctx context.Context, missionID, section string) ([]byte, error)
	PutSnapshot(ctx context.Context, missionID, section string, data []byte) error
	CountRecords(ctx context.Context, missionID string) (count int, upTo bus.Position, err error)
	GetRecord(ctx context.Context, position bus.Position) ([]byte, error)
	GetRecordObjectName(ctx context.Context, position bus.Position) (string, error)
	CheckRecordObject(ctx context.Context, name string) error
}

// snapshotFetchTimeout bounds the time that an unavailable snapshot adds to a full replay.
const snapshotFetchTimeout = 10 * time.Second

// section is a part of a snapshot: the state or a Projection.
type section interface {
	SectionName() string
	MarshalSnapshot() ([]byte, error)
	UnmarshalSnapshot(data []byte) error
	Reset()
}

// stateSection is the section that holds a reader's Mission.
type stateSection struct{ reader *Reader }

func (stateSection) SectionName() string { return "state" }

func (s stateSection) MarshalSnapshot() ([]byte, error) { return s.reader.Mission.MarshalSnapshot() }

func (s stateSection) UnmarshalSnapshot(data []byte) (err error) {
	s.reader.Mission, err = mission.UnmarshalSnapshot(data)
	return err
}

func (s stateSection) Reset() { s.reader.Mission = &mission.Mission{} }

func (r *Reader) listSections() []section {
	var sections []section
	if r.Mission != nil {
		sections = append(sections, stateSection{r})
	}
	for _, projection := range r.projections {
		sections = append(sections, projection)
	}
	return sections
}

// WriteSnapshot replaces a mission's snapshot with one at the end of its log, and returns the sequence number of
// the last event in it. It reads the previous snapshot and the tail, so it shares no memory with the mission's owner.
func WriteSnapshot(ctx context.Context, store Store, missionID string, projections ...Projection) (int64, error) {
	r, err := Open(ctx, store, missionID, projections...)
	if err != nil {
		return 0, err
	}
	header := sectionHeader{Version: getVersion(), MissionID: missionID, Checkpoint: checkpoint{
		Seq: r.seq, Position: r.Position, RecordChecksum: crc32.ChecksumIEEE(r.lastRecord),
		RecordCount: r.recordCount, ObjectPositions: r.objectPositions,
	}}
	for _, position := range r.objectPositions {
		name, err := store.GetRecordObjectName(ctx, position)
		if err != nil {
			return 0, err
		}
		if name != "" {
			header.Checkpoint.ObjectNames = append(header.Checkpoint.ObjectNames, name)
		}
	}
	// All are encoded before any is stored, because a reader cannot use sections from different checkpoints.
	encoded := map[string][]byte{}
	for _, part := range r.listSections() {
		header.Section = part.SectionName()
		payload, err := part.MarshalSnapshot()
		if err == nil {
			encoded[header.Section], err = encodeSection(header, payload)
		}
		if err != nil {
			return 0, fmt.Errorf("encode the snapshot section %s: %w", header.Section, err)
		}
	}
	for name, data := range encoded {
		if err := store.PutSnapshot(ctx, missionID, name, data); err != nil {
			return 0, fmt.Errorf("store the snapshot section %s: %w", name, err)
		}
	}
	return r.seq, nil
}

// load advances a new reader to the end of the log: from the snapshot if that is usable, and otherwise from the start.
func (r *Reader) load(ctx context.Context, store Store) error {
	if _, _, err := store.GetLogEnd(ctx, r.missionID); err != nil {
		return err
	}
	sections := r.listSections()
	start, err := r.restoreSections(ctx, store, sections)
	if err == nil {
		err = r.applyTail(ctx, store, start)
		if err == nil || errors.Is(err, bus.ErrUnavailable) {
			return err
		}
	}
	if !errors.Is(err, bus.ErrNotFound) {
		slog.Debug("the snapshot is unusable, so the whole log is replayed", "mission", r.missionID, "error", err)
	}
	r.progress = progress{}
	r.Position = 0
	r.SnapshotSeq = 0
	for _, part := range sections {
		part.Reset()
	}
	return r.CatchUp(ctx)
}

// restoreSections fetches and decodes sections concurrently, and returns their common checkpoint.
func (r *Reader) restoreSections(ctx context.Context, store Store, sections []section) (checkpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, snapshotFetchTimeout)
	defer cancel()
	checkpoints := make([]checkpoint, len(sections))
	var group errgroup.Group
	for i, part := range sections {
		group.Go(func() (err error) {
			checkpoints[i], err = restoreSection(ctx, store, r.missionID, part)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return checkpoint{}, err
	}
	first := checkpoints[0]
	for _, other := range checkpoints[1:] {
		if other.Position != first.Position || other.RecordChecksum != first.RecordChecksum {
			return checkpoint{}, fmt.Errorf("its sections are from the positions %d and %d", first.Position, other.Position)
		}
	}
	return first, nil
}

func restoreSection(ctx context.Context, store Store, missionID string, part section) (checkpoint, error) {
	name := part.SectionName()
	data, err := store.GetSnapshot(ctx, missionID, name)
	if err != nil {
		return checkpoint{}, err
	}
	header, payload, err := decodeSection(data)
	switch {
	case err != nil:
	case header.Version != getVersion():
		err = fmt.Errorf("its version is %q, expected %q", header.Version, getVersion())
	case header.MissionID != missionID || header.Section != name:
		err = fmt.Errorf("it is the section %s of mission %s", header.Section, header.MissionID)
	default:
		err = job.CatchPanic(func() error { return part.UnmarshalSnapshot(payload) })
	}
	if err != nil {
		return checkpoint{}, fmt.Errorf("section %s: %w", name, err)
	}
	return header.Checkpoint, nil
}

// applyTail applies the records after start, and verifies that the log up to start is intact.
func (r *Reader) applyTail(ctx context.Context, store Store, start checkpoint) error {
	for _, name := range start.ObjectNames {
		if err := store.CheckRecordObject(ctx, name); err != nil {
			return err
		}
	}
	// The end is read after the count, so the tail includes every record that was counted.
	storedCount, countedUpTo, err := store.CountRecords(ctx, r.missionID)
	if err != nil {
		return err
	}
	end, _, err := store.GetLogEnd(ctx, r.missionID)
	if err != nil {
		return err
	}
	if start.Position == 0 || start.Position > min(end, countedUpTo) {
		return fmt.Errorf("its position %d is not in the log, which ends at %d", start.Position, end)
	}
	expectedCount := start.RecordCount
	err = store.ReadLog(ctx, r.missionID, start.Position-1, func(position bus.Position, record []byte) (bool, error) {
		if r.Position == 0 {
			return position >= end, r.seekToCheckpoint(start, position, record)
		}
		if position <= countedUpTo {
			expectedCount++
		}
		_, err := r.applyRecord(position, record)
		return position >= end, err
	})
	if err == nil && storedCount != expectedCount {
		return fmt.Errorf("the log has %d records, expected %d", storedCount, expectedCount)
	}
	return err
}

// seekToCheckpoint positions the reader at start, if record is the one at which the snapshot was taken.
func (r *Reader) seekToCheckpoint(start checkpoint, position bus.Position, record []byte) error {
	if position != start.Position || crc32.ChecksumIEEE(record) != start.RecordChecksum {
		return fmt.Errorf("the record at its position %d was removed or replaced", start.Position)
	}
	r.Position = position
	r.SnapshotSeq = start.Seq
	r.progress = progress{seq: start.Seq, recordCount: start.RecordCount, objectPositions: start.ObjectPositions, lastRecord: record}
	return nil
}
