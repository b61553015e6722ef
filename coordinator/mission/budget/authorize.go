package budget

import (
	"math"

	"github.com/muster/muster/shared/job"
)

// Outcome is the kind of a Decision.
type Outcome int

// The outcomes of Authorize.
const (
	// Granted means that the call may start, with a limit on its output.
	Granted Outcome = iota
	// Deferred means that the call fits only after other calls have settled.
	Deferred
	// Exhausted means that the call does not fit a cap, even without the reservations of other calls.
	Exhausted
	// Unpriced means that a cap is in money only, and the call's model has no known price.
	Unpriced
)

// Decision is the result of Authorize.
type Decision struct {
	Outcome Outcome
	// LimitingAccountID is set with Exhausted and Unpriced.
	LimitingAccountID string
	// MaxOutputTokens and MaxCost are set with Granted.
	MaxOutputTokens int64
	MaxCost         job.Cost
}

// Authorize decides whether call fits the account accountID and its ancestors. jobCount, which must be positive,
// is the number of running jobs that share the root's cap.
func (t *Tree) Authorize(accountID string, call *job.ModelCall, jobCount int) Decision {
	minOutput := max(1, min(call.MinOutput, call.MaxOutput))
	preferredOutput := max(job.SufficientOutputTokens, minOutput)
	// availableOutput is what the caps allow now, and eventualOutput what they allow if every other call costs nothing.
	availableOutput := call.MaxOutput
	eventualOutput := call.MaxOutput
	for id := range t.walkToRoot(accountID) {
		account := t.GetAccount(id)
		if account.Cap.Money > 0 && call.OutputPrice == 0 && !call.IsFree && account.getTokenCap(call) == 0 {
			return Decision{Outcome: Unpriced, LimitingAccountID: id}
		}
		eventualOutput = min(eventualOutput, account.computeOutputLimit(call, account.Used))
		if eventualOutput < minOutput {
			return Decision{Outcome: Exhausted, LimitingAccountID: id}
		}
		limit := account.computeOutputLimit(call, account.Used.Add(account.Reserved))
		if id == RootID {
			// One call with a very large output limit must not defer the calls of every other job.
			limit = min(limit, max(preferredOutput, limit/int64(jobCount)))
		}
		availableOutput = min(availableOutput, limit)
	}
	if availableOutput < min(eventualOutput, preferredOutput) {
		return Decision{Outcome: Deferred}
	}
	outputCost := job.Cost{Tokens: availableOutput, Money: job.Nanodollars(availableOutput) * call.OutputPrice}
	return Decision{Outcome: Granted, MaxOutputTokens: availableOutput, MaxCost: call.Input.Add(outputCost)}
}

// getTokenCap returns the token cap that applies to call, or 0 if there is none.
func (a *Account) getTokenCap(call *job.ModelCall) int64 {
	if a.Cap.Tokens == 0 && call.OutputPrice == 0 {
		return a.UnpricedTokens
	}
	return a.Cap.Tokens
}

// computeOutputLimit returns how many output tokens the caps allow call after spent and the call's input.
func (a *Account) computeOutputLimit(call *job.ModelCall, spent job.Cost) int64 {
	spent = spent.Add(call.Input)
	limit := int64(math.MaxInt64)
	if tokenCap := a.getTokenCap(call); tokenCap > 0 {
		limit = tokenCap - spent.Tokens
	}
	if a.Cap.Money > 0 && call.OutputPrice > 0 {
		limit = min(limit, int64((a.Cap.Money-spent.Money)/call.OutputPrice))
	}
	return limit
}
