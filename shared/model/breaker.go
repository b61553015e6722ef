package model

import (
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/muster/muster/shared/job"
)

const (
	// breakerFailureThreshold consecutive failures open a breaker, which then admits one probe per breakerOpenDuration.
	breakerFailureThreshold = 3
	breakerOpenDuration     = 5 * time.Second
	// probePollInterval is the interval at which blocked callers check whether a probe has succeeded.
	probePollInterval = 250 * time.Millisecond
)

// breaker is the circuit breaker of one model. circuit counts failures and selects the probe. retryTime adds what
// circuit cannot express: a Retry-After header, and the outages that other processes report.
type breaker struct {
	model       string
	report      func(job.ModelOutage)
	circuit     *gobreaker.TwoStepCircuitBreaker[struct{}]
	recovery    recoveryState
	concurrency concurrencyLimiter

	mu        sync.Mutex
	retryTime time.Time
	reason    string
	// retryAfter is the time at which the latest Retry-After period ends.
	retryAfter time.Time
}

// errInconclusive is the outcome of a call that gave no information about the provider's health.
var errInconclusive = errors.New("the call was inconclusive")

func (p *Providers) getBreaker(model string) *breaker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.breakers[model] == nil {
		p.breakers[model] = &breaker{model: model, report: p.reportOutage, circuit: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Timeout:     breakerOpenDuration,
			ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= breakerFailureThreshold },
			IsExcluded:  func(err error) bool { return errors.Is(err, errInconclusive) },
		})}
	}
	return p.breakers[model]
}

// checkBlocked returns the reason why calls are blocked now, or nil.
func (b *breaker) checkBlocked() *unavailableError {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !time.Now().Before(b.retryTime) {
		return nil
	}
	return &unavailableError{reason: b.reason, retryTime: b.retryTime, retryAfter: b.retryAfter}
}

// checkBlockedAfterReservation is checkBlocked for a call that has waited for its reservation. A failure that may have
// been billed blocks ordinary calls even before the breaker opens.
func (p *breakerPermit) checkBlockedAfterReservation() *unavailableError {
	if blocked := p.checkBlocked(); blocked != nil || p.role != regularCall || !p.recovery.isActive() {
		return blocked
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.newPollDelay()
}

// newPollDelay returns an error that makes the caller retry after probePollInterval. b.mu must be held.
func (b *breaker) newPollDelay() *unavailableError {
	return &unavailableError{reason: b.reason, retryTime: time.Now().Add(probePollInterval), retryAfter: b.retryAfter}
}

// acquirePermit returns a permit for one call, or an error with the time of the next retry.
func (b *breaker) acquirePermit() (*breakerPermit, *unavailableError) {
	if blocked := b.checkBlocked(); blocked != nil {
		return nil, blocked
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	role, admitted := b.recovery.admitCall()
	if !admitted {
		return nil, b.newPollDelay()
	}
	done, err := b.circuit.Allow()
	if err != nil {
		b.recovery.recordOutcome(role, errInconclusive)
		return nil, b.newPollDelay()
	}
	return &breakerPermit{breaker: b, role: role, done: done}, nil
}

// breakerPermit represents one admitted call. Only its first outcome is recorded.
type breakerPermit struct {
	*breaker
	role callRole
	once sync.Once
	done func(error)
}

func (p *breakerPermit) recordOutcome(outcome error) {
	p.once.Do(func() {
		p.done(outcome)
		p.recovery.recordOutcome(p.role, outcome)
	})
}

// recordFailure counts the failure u, and sets its retryTime to the time until which the breaker now blocks calls.
func (p *breakerPermit) recordFailure(u *unavailableError) {
	p.mu.Lock()
	previousRetryTime := p.retryTime
	wasOpen := p.circuit.State() == gobreaker.StateOpen
	p.recordOutcome(u)
	if !wasOpen && p.circuit.State() == gobreaker.StateOpen {
		// With jitter, one process probes first, and the others receive its outage report before they probe.
		p.retryTime = maxTime(p.retryTime, time.Now().Add(breakerOpenDuration+time.Millisecond+rand.N(breakerOpenDuration/5)))
	}
	if delay := p.recovery.getDelay(p.role); u.mayBeBilled && delay > 0 {
		p.retryTime = maxTime(p.retryTime, time.Now().Add(delay))
	}
	p.retryAfter = maxTime(p.retryAfter, u.retryAfter)
	p.retryTime = maxTime(p.retryTime, p.retryAfter)
	p.reason = u.reason
	u.retryTime = p.retryTime
	u.retryAfter = p.retryAfter
	p.mu.Unlock()

	if u.retryTime.Sub(previousRetryTime) > time.Second {
		p.report(job.ModelOutage{Model: p.model, Until: u.retryTime, Reason: u.reason, MayBeBilled: u.mayBeBilled})
	}
}

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
