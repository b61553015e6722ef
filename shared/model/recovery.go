package model

import (
	"errors"
	"sync"
	"time"
)

// Recovery from failures that may have been billed.
//
// A proxy's 502 or 504 does not say whether the provider ran the call, so the call is charged its whole reservation.
// Retrying full calls during an outage would then exhaust the budget. So after one such failure only probes are sent:
// minimal calls, one at a time and at growing intervals. Once a probe gets a response, one full call is sent as a
// trial. All calls are admitted again when any full call succeeds.

const (
	maxProbeInterval = 2 * time.Minute
	maxTrialInterval = 15 * time.Minute
)

// callRole is the purpose of an admitted call.
type callRole int

const (
	regularCall callRole = iota
	probeCall
	trialCall
)

// recoveryState is the recovery state of one model. The zero value admits every call.
type recoveryState struct {
	mu sync.Mutex
	// nextRole is the role of the next call that is admitted.
	nextRole callRole
	// isInFlight is true while a probe or a trial is in progress.
	isInFlight    bool
	startedAt     time.Time
	trialInterval time.Duration
}

// admitCall returns the role of the next call, or false if it must wait for a probe or a trial.
func (r *recoveryState) admitCall() (callRole, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nextRole == regularCall {
		return regularCall, true
	}
	admitted := !r.isInFlight
	r.isInFlight = true
	return r.nextRole, admitted
}

// isActive reports whether ordinary calls are blocked.
func (r *recoveryState) isActive() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.nextRole != regularCall
}

// requireProbe blocks full calls until a probe gets a response.
func (r *recoveryState) requireProbe() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requireProbeLocked()
}

func (r *recoveryState) requireProbeLocked() {
	if r.nextRole == regularCall {
		r.startedAt = time.Now()
	}
	r.nextRole = probeCall
}

// recordOutcome records the end of an admitted call. outcome is nil if the provider responded.
func (r *recoveryState) recordOutcome(role callRole, outcome error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if role != regularCall {
		r.isInFlight = false
	}
	unavailable, failed := errors.AsType[*unavailableError](outcome)
	switch {
	case failed && unavailable.mayBeBilled:
		r.requireProbeLocked()
		if role == trialCall {
			r.trialInterval = min(max(4*r.trialInterval, time.Second), maxTrialInterval)
		}
	case errors.Is(outcome, errInconclusive):
	case role == probeCall && r.nextRole == probeCall: // the probe succeeded, or failed without being billed
		r.nextRole = trialCall
	case role != probeCall && !failed:
		r.nextRole = regularCall
		r.trialInterval = 0
	}
}

// getDelay returns how long calls are blocked after a call with role has failed and may have been billed.
func (r *recoveryState) getDelay(role callRole) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch role {
	case probeCall:
		return min(time.Since(r.startedAt)/2, maxProbeInterval)
	case trialCall:
		return r.trialInterval
	}
	return 0
}
