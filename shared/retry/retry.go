// Package retry repeats an operation that fails with a retryable error.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy specifies which errors are retried, how often, and for how long.
type Policy struct {
	// IsRetryable selects the errors that are retried. If it is nil, all are.
	IsRetryable func(error) bool
	// Delay precedes the first retry. It doubles up to MaxDelay, or stays constant if MaxDelay is not larger.
	Delay    time.Duration
	MaxDelay time.Duration
	// Jitter randomizes each delay by this fraction, from 0 to 1.
	Jitter float64
	// Timeout is the time after which no attempt starts. Zero is no limit.
	Timeout time.Duration
	// MaxAttempts includes the first attempt. Zero is no limit.
	MaxAttempts uint
}

// Do calls operation until it succeeds, and at least once. It returns the last error if that is not
// retryable or a limit of the policy is reached, and the cause of ctx if ctx ends before a retry.
func Do(ctx context.Context, policy Policy, operation func() error) error {
	_, err := DoValue(ctx, policy, func() (struct{}, error) { return struct{}{}, operation() })
	return err
}

// DoValue is Do for an operation that returns a value.
func DoValue[T any](ctx context.Context, policy Policy, operation func() (T, error)) (T, error) {
	delays := &backoff.ExponentialBackOff{
		InitialInterval: policy.Delay, MaxInterval: max(policy.Delay, policy.MaxDelay), Multiplier: 2, RandomizationFactor: policy.Jitter,
	}
	var attemptCount uint
	return backoff.Retry(ctx, func() (T, error) {
		attemptCount++
		value, err := operation()
		// With its own attempt limit, the library would return the last error inside its PermanentError.
		isFinal := err != nil && (attemptCount == policy.MaxAttempts || policy.IsRetryable != nil && !policy.IsRetryable(err))
		if isFinal {
			return value, backoff.Permanent(err)
		}
		return value, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(policy.Timeout))
}

// Sleep waits for duration. It returns the cause of ctx if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
