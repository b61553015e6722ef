package model

import (
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// ListOutages returns a job.ModelOutage for each model whose breaker currently blocks calls.
func (p *Providers) ListOutages() []job.ModelOutage {
	p.mu.Lock()
	breakers := maps.Clone(p.breakers)
	p.mu.Unlock()
	var outages []job.ModelOutage
	for _, model := range slices.Sorted(maps.Keys(breakers)) {
		if blocked := breakers[model].checkBlocked(); blocked != nil {
			outages = append(outages, job.ModelOutage{Model: model, Until: blocked.retryTime, Reason: blocked.reason})
		}
	}
	return outages
}

// OnOutage sets the callback for the outages that this process detects. report must not block.
func (p *Providers) OnOutage(report func(job.ModelOutage)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onOutage = report
}

// RecordOutage blocks calls during an outage that another process detected. It does not invoke the OnOutage callback.
func (p *Providers) RecordOutage(o job.ModelOutage) {
	b := p.getBreaker(o.Model)
	b.mu.Lock()
	defer b.mu.Unlock()
	if o.Until.After(b.retryTime) {
		b.retryTime = o.Until
		b.reason = o.Reason
	}
	if o.MayBeBilled {
		b.recovery.requireProbe()
	}
	if time.Until(o.Until) > 2*breakerOpenDuration { // only a Retry-After period is this long
		b.retryAfter = maxTime(b.retryAfter, o.Until)
	}
}

func (p *Providers) reportOutage(o job.ModelOutage) {
	p.mu.Lock()
	report := p.onOutage
	p.mu.Unlock()
	if report != nil {
		report(o)
	}
}
