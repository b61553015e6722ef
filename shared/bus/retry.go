package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/retry"
)

// isTransient reports whether a retry may succeed, as after a server restart or a leader election.
func isTransient(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		const temporarilyUnavailable = 10008
		const noLeader = 10009
		return api.ErrorCode == temporarilyUnavailable || api.ErrorCode == noLeader
	}
	for _, known := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrReconnectBufExceeded,
		nats.ErrConnectionReconnecting, jetstream.ErrNoStreamResponse, jetstream.ErrAsyncPublishTimeout, errReconnected,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
}

var errReconnected = errors.New("the connection to NATS was lost during the request")

// attemptOnce runs operation with a timeout. A reconnection also cancels it, since replies to earlier requests are lost.
func (b *Bus) attemptOnce(ctx context.Context, timeout time.Duration, operation func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reconnected := b.Reconnected()
	go func() {
		select {
		case <-reconnected:
			cancel()
		case <-bounded.Done():
		}
	}()
	err := operation(bounded)
	if ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return errReconnected
	}
	return err
}

// retryTimeout is how long an operation is retried while NATS is unavailable.
const retryTimeout = time.Minute

// retryTransient retries an idempotent operation while its error is transient. After each attempt that
// times out, timeout grows by half, since the payload may be large.
func (b *Bus) retryTransient(ctx context.Context, timeout time.Duration, operation func(context.Context) error) error {
	wasTransient := false
	policy := retry.Policy{Delay: 50 * time.Millisecond, Timeout: retryTimeout, IsRetryable: func(error) bool { return wasTransient }}
	err := retry.Do(ctx, policy, func() error {
		err := b.attemptOnce(ctx, timeout, operation)
		wasTransient = err != nil && ctx.Err() == nil && (isTransient(err) || b.isDiskFullError(err))
		if errors.Is(err, context.DeadlineExceeded) {
			timeout += timeout / 2
		}
		return err
	})
	if !wasTransient || ctx.Err() != nil {
		return err
	}
	if blocker := b.GetWriteBlocker(); blocker != nil {
		return fmt.Errorf("%w: %w; it waited for %w", ErrUnavailable, err, blocker)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
