package model

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

const (
	// retryTimeout is how long a call is retried, counted from its start or from the end of the latest Retry-After
	// period.
	retryTimeout = time.Hour
	// firstResponseTimeout is how long a host that has never responded is retried before its URL is reported as wrong.
	firstResponseTimeout = 25 * time.Second
	// maxBilledFailures limits one call's interrupted replies, each of which is charged its full reservation.
	maxBilledFailures = 10
	// maxBilledWithoutResponse limits the billed attempts of a call that fails at a proxy although probes succeed.
	maxBilledWithoutResponse = 3
)

// unavailableError is a retryable failure.
type unavailableError struct {
	reason string
	// retryTime is when the breaker next admits a call, and retryAfter is the end of a Retry-After period.
	retryTime, retryAfter time.Time
	// wasSent is true if the request failed, and false if the breaker blocked it. wasBilled is true if it was charged.
	wasSent, wasBilled bool
	// mayBeBilled is true if the request may have reached the provider, and no part of the reply was received.
	mayBeBilled bool
	// isRateLimit is true if the provider responded with status 429.
	isRateLimit bool
	// unreachable is set once the host has failed to respond for firstResponseTimeout.
	unreachable *job.Failure
}

func (u *unavailableError) Error() string { return u.reason }

// retryState holds the backoff and the failure counts of one call.
type retryState struct {
	account            Account
	startTime          time.Time
	backoff            *backoff.ExponentialBackOff
	billedFailureCount int
	// billedWithoutResponseCount counts the billed failures that had mayBeBilled set.
	billedWithoutResponseCount int
	// lastReportedError is the error that was last passed to Account.SetWaitReason.
	lastReportedError unavailableError
}

// retryWhileUnavailable retries a call for as long as it returns an *unavailableError. Each of tries is the fallback
// for the earlier ones while their breakers are open. It does not use package retry, because the breakers determine the
// delays and the deadline.
func retryWhileUnavailable(ctx context.Context, account Account, tries ...func(*retryState) error) error {
	state := &retryState{account: account, startTime: time.Now(), backoff: &backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 8 * time.Second,
	}}
	defer state.clearWaitStatus()
	for {
		next, err := state.tryCandidates(tries)
		if next == nil {
			return err
		}
		if err := state.waitForRetry(ctx, next); err != nil {
			return err
		}
	}
}

// tryCandidates calls tries in order. It returns the error with the earliest retry time as next, or else the call's
// result as err.
func (state *retryState) tryCandidates(tries []func(*retryState) error) (next *unavailableError, err error) {
	for _, try := range tries {
		result := try(state)
		u, ok := errors.AsType[*unavailableError](result)
		if !ok {
			return nil, result
		}
		if u.unreachable != nil {
			err = u.unreachable
			continue
		}
		if u.wasBilled {
			state.billedFailureCount++
		}
		if u.wasBilled && u.mayBeBilled {
			state.billedWithoutResponseCount++
		}
		isBlocked := u.retryTime.After(time.Now())
		if u.wasSent {
			u.retryTime = maxTime(u.retryTime, time.Now().Add(state.backoff.NextBackOff()))
		}
		if next == nil || u.retryTime.Before(next.retryTime) {
			next = u
		}
		if !isBlocked {
			break
		}
	}
	return next, err
}

func (state *retryState) waitForRetry(ctx context.Context, u *unavailableError) error {
	if state.billedFailureCount >= maxBilledFailures {
		return job.Failf(job.CauseOutage, "%s; stopped retrying after %d interrupted replies", u.reason, state.billedFailureCount)
	}
	if state.billedWithoutResponseCount >= maxBilledWithoutResponse {
		return job.Failf(job.CauseOutage, "%s; stopped retrying after %d attempts that were charged without a reply; check the proxy's timeout", u.reason, state.billedWithoutResponseCount)
	}
	if time.Since(maxTime(state.startTime, u.retryAfter)) >= retryTimeout {
		return job.Failf(job.CauseOutage, "%s; stopped retrying after the 1h retry timeout", u.reason)
	}
	// Polling for a probe's result does not update the wait reason each time.
	if u.reason != state.lastReportedError.reason || u.retryTime.Sub(state.lastReportedError.retryTime) >= breakerOpenDuration {
		state.lastReportedError = *u
		state.account.SetWaitReason(u.reason, u.retryTime)
	}
	return retry.Sleep(ctx, time.Until(u.retryTime))
}

// clearWaitStatus clears the account's wait reason.
func (state *retryState) clearWaitStatus() {
	if state.lastReportedError.reason != "" {
		state.lastReportedError = unavailableError{}
		state.account.SetWaitReason("", time.Time{})
	}
}
