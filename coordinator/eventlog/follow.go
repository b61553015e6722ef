package eventlog

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// Update is what Follow passes to its callback: one record, or a periodic tick without events.
type Update struct {
	// Mission includes Events. It changes again after the callback returns.
	Mission *mission.Mission
	Events  []mission.Event
	// CaughtUp is true once the reader has reached the position at which the log ended when Follow was called.
	CaughtUp bool
}

// tickInterval is the time between updates without events, which start once the reader has caught up.
const tickInterval = 200 * time.Millisecond

type storedRecord struct {
	position bus.Position
	data     []byte
}

// Follow applies the records after r.Position, waits for new ones, and calls visit after each, until visit returns
// stop or an error. If the reader is already at the end of the log, the first update is immediate and has no events.
func (r *Reader) Follow(ctx context.Context, visit func(Update) (stop bool, err error)) error {
	end, _, err := r.log.GetLogEnd(ctx, r.missionID)
	if err != nil {
		return err
	}
	update := Update{Mission: r.Mission, CaughtUp: r.Position >= end}
	if update.CaughtUp {
		stop, err := visit(update)
		if stop || err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	records := r.streamRecords(ctx, cancel)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case record := <-records:
			update.Events, err = r.applyRecord(record.position, record.data)
			if err != nil {
				return err
			}
			update.CaughtUp = record.position >= end
		case <-ticker.C:
			update.Events = nil
			if !update.CaughtUp {
				continue
			}
		}
		stop, err := visit(update)
		if stop || err != nil {
			return err
		}
	}
}

// streamRecords delivers the records after r.Position until ctx ends. It passes a read error to cancel.
func (r *Reader) streamRecords(ctx context.Context, cancel context.CancelCauseFunc) <-chan storedRecord {
	records := make(chan storedRecord, 16)
	after := r.Position
	go func() {
		err := r.log.ReadLog(ctx, r.missionID, after, func(position bus.Position, data []byte) (bool, error) {
			select {
			case records <- storedRecord{position, data}:
			case <-ctx.Done():
			}
			return false, nil
		})
		cancel(err)
	}()
	return records
}
