package mission

import (
	"errors"
	"fmt"

	"github.com/muster/muster/shared/job"
)

// Replay applies a stored record. If before is set, it sees each event while the mission is still as it was.
func (m *Mission) Replay(record []byte, before func(*Event) error) (events []Event, err error) {
	err = job.CatchPanic(func() (err error) {
		events, err = m.replayRecord(record, before)
		return err
	})
	if _, panicked := errors.AsType[*job.PanicError](err); panicked {
		return nil, fmt.Errorf("the log of mission %s cannot be replayed near event %d: %w; upgrade Muster or restore a backup", m.ID, m.Seq, err)
	}
	return events, err
}

func (m *Mission) replayRecord(record []byte, before func(*Event) error) ([]Event, error) {
	events, err := decodeEvents(record)
	if err != nil {
		if format := readFormatVersion(record); format > FormatVersion {
			return nil, newFormatError(format)
		}
		return nil, fmt.Errorf("the log of mission %s is damaged after event %d: %w; restore a backup", m.ID, m.Seq, err)
	}
	for i := range events {
		e := &events[i]
		if e.FormatVersion > FormatVersion {
			return nil, newFormatError(e.FormatVersion)
		}
		if e.Seq != m.Seq+1 {
			return nil, fmt.Errorf("the log of mission %s is damaged: event %d follows event %d; restore a backup", e.MissionID, e.Seq, m.Seq)
		}
		if before != nil {
			if err := before(e); err != nil {
				return nil, err
			}
		}
		m.applyEvent(e)
	}
	return events, nil
}
