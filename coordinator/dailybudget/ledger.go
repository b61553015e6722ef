package dailybudget

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/job"
)

const (
	// Window is the period over which the cap applies.
	Window = 24 * time.Hour
	// maxCallDuration is the time after its start by which a call has been billed, even if it is settled later or never.
	maxCallDuration = time.Hour
	// activeHoldAge is the age up to which a hold is expected to settle soon, so that a job waits for it in its slot.
	activeHoldAge = 2 * time.Minute
)

// ledger is the stored document. Its methods do no I/O.
type ledger struct {
	// Cap is zero if there is none. Charges and Holds are then empty.
	Cap job.Cost `json:"cap,omitzero"`
	// UncountedSince is when the cap was set, until the count has been stored.
	UncountedSince time.Time `json:"uncounted_since,omitzero"`
	Charges        charges   `json:"charges,omitempty"`
	// Holds is keyed by call id.
	Holds map[string]hold `json:"holds,omitempty"`
	// DeletedMissions has, by mission id, the charges that a count can no longer read from a log.
	DeletedMissions map[string]charges `json:"deleted_missions,omitempty"`
}

// charges maps the end of a minute, in Unix seconds, to the cost of the calls that ended in it.
type charges map[int64]job.Cost

type hold struct {
	StartTime time.Time `json:"time"`
	MaxCost   job.Cost  `json:"cost"`
	MaxOutput int64     `json:"max_output"`
}

func newLedger() *ledger {
	return &ledger{Charges: charges{}, Holds: map[string]hold{}, DeletedMissions: map[string]charges{}}
}

func (c charges) addCost(endTime time.Time, cost job.Cost) {
	if cost != (job.Cost{}) {
		minuteEnd := endTime.Truncate(time.Minute).Add(time.Minute).Unix()
		c[minuteEnd] = c[minuteEnd].Add(cost)
	}
}

func (c charges) addAll(other charges) {
	for minuteEnd, cost := range other {
		c[minuteEnd] = c[minuteEnd].Add(cost)
	}
}

func getExpiryTime(minuteEnd int64) time.Time { return time.Unix(minuteEnd, 0).Add(Window) }

func (c charges) removeExpired(now time.Time) {
	maps.DeleteFunc(c, func(minuteEnd int64, _ job.Cost) bool { return !getExpiryTime(minuteEnd).After(now) })
}

func (l *ledger) hasCap() bool { return l.Cap != job.Cost{} }

// removeExpired drops what no longer counts at now.
func (l *ledger) removeExpired(now time.Time) {
	l.Charges.removeExpired(now)
	maps.DeleteFunc(l.Holds, func(_ string, h hold) bool { return now.Sub(h.StartTime) >= maxCallDuration+Window })
	for id, deleted := range l.DeletedMissions {
		deleted.removeExpired(now)
		if len(deleted) == 0 {
			delete(l.DeletedMissions, id)
		}
	}
}

// settleCall replaces the hold of usage.CallID, if there is one, with a charge.
func (l *ledger) settleCall(now time.Time, usage job.Usage) {
	h, found := l.Holds[usage.CallID]
	if !found {
		return
	}
	delete(l.Holds, usage.CallID)
	l.Charges.addCost(h.StartTime.Add(min(now.Sub(h.StartTime), maxCallDuration)), usage.Cost)
}

// isCharge reports whether applyCharge has an effect for e.
func isCharge(e mission.Event) bool {
	switch e.Payload.(type) {
	case *mission.BudgetSettled, *mission.LogTruncated:
		return true
	}
	return false
}

// applyCharge records a call's settlement, or the cost of the events that a log has lost. That cost is stored as a hold
// whose call has ended, so that recording it twice has no effect.
func (l *ledger) applyCharge(missionID string, e *mission.Event) {
	switch p := e.Payload.(type) {
	case *mission.BudgetSettled:
		l.settleCall(e.Time, job.Usage{CallID: p.CallID, Cost: p.Cost})
	case *mission.LogTruncated:
		l.addHold(fmt.Sprintf("%s/%d", missionID, e.Seq), hold{StartTime: e.Time.Add(-maxCallDuration), MaxCost: p.LostCost})
	}
}

// getAccount returns the totals. A hold that started before activeSince counts as used, and any other as reserved.
func (l *ledger) getAccount(activeSince time.Time) budget.Account {
	account := budget.Account{Cap: l.Cap}
	for _, cost := range l.Charges {
		account.Used = account.Used.Add(cost)
	}
	for _, h := range l.Holds {
		if h.StartTime.Before(activeSince) {
			account.Used = account.Used.Add(h.MaxCost)
		} else {
			account.Reserved = account.Reserved.Add(h.MaxCost)
		}
	}
	return account
}

// authorizeCall applies a mission's rules to account. A cap in dollars does not limit a model that has no price.
func authorizeCall(account budget.Account, call *job.ModelCall, callCount int) budget.Decision {
	if call.OutputPrice == 0 {
		account.Cap.Money = 0
	}
	tree := budget.NewTree(account)
	return tree.Authorize(budget.RootID, call, callCount)
}

// Decision is the result of checking a model call against the cap.
type Decision struct {
	// Outcome is never budget.Unpriced.
	budget.Decision
	// Cap is zero if there is none. The call is then granted, and has no hold.
	Cap job.Cost
	// RetryTime is set with budget.Exhausted. It is when enough has expired for the call to fit, or zero if the call
	// exceeds the whole cap.
	RetryTime time.Time
}

func (l *ledger) checkCall(now time.Time, call *job.ModelCall) Decision {
	if h, isHeld := l.Holds[call.ID]; isHeld {
		return Decision{Cap: l.Cap, Decision: budget.Decision{Outcome: budget.Granted, MaxOutputTokens: h.MaxOutput, MaxCost: h.MaxCost}}
	}
	account := l.getAccount(now.Add(-activeHoldAge))
	decision := Decision{Cap: l.Cap, Decision: authorizeCall(account, call, len(l.Holds)+1)}
	if decision.Outcome == budget.Exhausted {
		decision.RetryTime = l.findRetryTime(call)
	}
	return decision
}

// getMaxCharges returns the charges, with every hold charged in full at the latest possible time.
func (l *ledger) getMaxCharges() charges {
	all := maps.Clone(l.Charges)
	for _, h := range l.Holds {
		all.addCost(h.StartTime.Add(maxCallDuration), h.MaxCost)
	}
	return all
}

// findRetryTime returns when call fits, if every hold is charged in full and nothing else is spent.
func (l *ledger) findRetryTime(call *job.ModelCall) time.Time {
	pending := l.getMaxCharges()
	totals := l.getAccount(time.Time{})
	account := budget.Account{Cap: l.Cap, Used: totals.Used.Add(totals.Reserved)}
	for _, minuteEnd := range slices.Sorted(maps.Keys(pending)) {
		account.Used = account.Used.Sub(pending[minuteEnd])
		if authorizeCall(account, call, 1).Outcome == budget.Granted {
			return getExpiryTime(minuteEnd).UTC()
		}
	}
	return time.Time{}
}

// addHold stores h, unless the call has a hold already.
func (l *ledger) addHold(callID string, h hold) {
	if _, isHeld := l.Holds[callID]; !isHeld {
		l.Holds[callID] = h
	}
}
