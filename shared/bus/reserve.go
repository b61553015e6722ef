package bus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ReserveName assigns a name, such as a branch's, to a mission, unless mayReplace returns false for its current
// holder. It returns the mission that holds the name afterwards. Each of parts must be a valid subject token.
func (b *Bus) ReserveName(ctx context.Context, parts []string, mission string, mayReplace func(holder string, since time.Time) (bool, error)) (string, error) {
	subject := logPrefix + strings.Join(parts, ".")
	holder := mission
	err := b.retryTransient(ctx, requestTimeout, func(ctx context.Context) error {
		var after uint64
		switch last, err := b.getLastLogMessage(ctx, subject); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return err
		case string(last.Data) == mission:
			return nil
		default:
			if free, err := mayReplace(string(last.Data), last.Time); !free || err != nil {
				holder = string(last.Data)
				return err
			}
			after = last.Sequence
		}
		_, err := b.js.Publish(ctx, subject, []byte(mission), jetstream.WithExpectLastSequencePerSubject(after))
		if isConflict(err) {
			return nats.ErrTimeout // read the holder again
		}
		return err
	})
	return holder, err
}
