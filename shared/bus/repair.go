package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// InvalidateLog makes a mission count as truncated until RevalidateLog, and records summary as its last known state.
func (b *Bus) InvalidateLog(ctx context.Context, mission string, summary []byte) error {
	if err := b.ensureStream(ctx, newMarkConfig(b.embedded != nil)); err != nil {
		return err
	}
	return b.storeMark(ctx, Mark{Mission: mission, Position: unreachablePosition, Summary: summary})
}

// RevalidateLog ends InvalidateLog, once a record with summary has been appended at end. Append does not
// wait for its own mark, which is lost if the embedded server stops first.
func (b *Bus) RevalidateLog(ctx context.Context, mission string, end Position, summary []byte) error {
	return b.storeMark(ctx, Mark{Mission: mission, Position: end, Summary: summary})
}

// DeleteRecords removes records from the event log.
func (b *Bus) DeleteRecords(ctx context.Context, positions []Position) error {
	for _, position := range positions {
		err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
			stream, err := b.js.Stream(ctx, logStream)
			if err != nil {
				return err
			}
			_, err = stream.GetMsg(ctx, uint64(position))
			if err != nil {
				return err
			}
			return stream.DeleteMsg(ctx, uint64(position))
		})
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}
