package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// DefaultTokens replaces the default budget, which is in dollars, for a model without a known price.
const DefaultTokens = 10_000_000

func budgetToCost(b spec.Budget) job.Cost {
	return job.Cost{Tokens: b.Tokens, Money: job.FromUSD(b.USD)}
}

func newRootAccount(config *Config) budget.Account {
	if config.Settings.Budget == (spec.Budget{}) {
		return budget.Account{Cap: job.Cost{Money: job.FromUSD(config.DefaultBudget.USD)}, UnpricedTokens: config.DefaultBudget.Tokens}
	}
	return budget.Account{Cap: budgetToCost(config.Settings.Budget)}
}

func newBudgetFailure(accountID string) *job.Failure {
	if accountID == budget.RootID {
		return job.Failf(job.CauseOverBudget, "the mission's budget is spent")
	}
	return job.Failf(job.CauseOverBudget, "the budget of task %s is spent", accountID)
}

// ReserveBudget reserves the maximum cost of the next model call of j. A zero response means that the job must
// ask again after other calls have settled.
func (sm *StateMachine) ReserveBudget(now time.Time, j *Job, call job.ModelCall) job.ReserveResponse {
	sm.writer.now = now
	if reservation, found := sm.Budget.FindReservation(call.ID); found {
		return job.ReserveResponse{MaxOutput: reservation.MaxOutputTokens}
	}
	if sm.HasHandled(call.ID) {
		return job.ReserveResponse{Refusal: job.Failf(job.CauseWorkerLost, "model call %s was already settled", call.ID)}
	}
	if j.Kind == job.KindGate {
		return job.ReserveResponse{Refusal: job.Failf(job.CauseTaskFailed, "a gate run has no budget")}
	}
	accountID := budget.RootID // a task's cap does not limit its reviews
	if j.Kind.ExecutesTask() {
		accountID = j.Task.ID()
	}
	decision := sm.Budget.Authorize(accountID, &call, len(sm.Jobs))
	switch decision.Outcome {
	case budget.Deferred:
		return job.ReserveResponse{}
	case budget.Unpriced:
		return job.ReserveResponse{Refusal: job.Failf(job.CauseFatal,
			"the budget is in dollars, which cannot be counted, since no price is known for %s. "+
				"Give its price in ~/.config/muster/models.yaml, or allow it a number of tokens with muster budget --add 2M", call.Model)}
	case budget.Exhausted:
		if decision.LimitingAccountID == budget.RootID && !sm.Budget.IsExhausted {
			sm.writer.emitEvent(Event{Payload: &BudgetExhausted{}})
		}
		return job.ReserveResponse{Refusal: newBudgetFailure(decision.LimitingAccountID)}
	}
	sm.writer.emitEvent(Event{TaskID: accountID, JobID: j.ID, Payload: &BudgetReserved{
		CallID: call.ID, Model: call.Model, UsedFallbackModel: call.UsedFallbackModel, UsesHighestPrice: call.UsesHighestPrice,
		MaxOutputTokens: decision.MaxOutputTokens, MaxCost: decision.MaxCost,
	}})
	return job.ReserveResponse{MaxOutput: decision.MaxOutputTokens}
}

// SettleCall replaces a reservation with the call's actual cost. A duplicate has no effect.
func (sm *StateMachine) SettleCall(now time.Time, usage job.Usage) {
	sm.writer.now = now
	settleCall(sm.writer, usage)
}

func settleCall(writer *eventWriter, usage job.Usage) {
	reservation, found := writer.mission.Budget.FindReservation(usage.CallID)
	if !found {
		return
	}
	if usage.Unknown {
		usage.Cost = reservation.MaxCost
	}
	writer.emitEvent(Event{TaskID: reservation.AccountID, JobID: reservation.JobID, Payload: &BudgetSettled{CallID: usage.CallID, Cost: usage.Cost}})
}

// RaiseBudget adds amount to the cap of the task taskID, or of the mission if taskID is empty. Every task that
// waits for budget then tries again.
func (sm *StateMachine) RaiseBudget(now time.Time, taskID string, amount spec.Budget, user string) error {
	sm.writer.now = now
	accountName := "the mission"
	if taskID != "" {
		if _, err := sm.FindTask(taskID); err != nil {
			return err
		}
		accountName = "task " + taskID
	}
	account := sm.Budget.GetAccount(taskID)
	if amount.Tokens > 0 && account.Cap.Tokens == 0 && account.UnpricedTokens == 0 && !sm.HasFatalFailure() {
		return job.Refusef("%s has no cap in tokens to raise; muster budget shows the caps", accountName)
	}
	if amount.USD > 0 && account.Cap.Money == 0 {
		return job.Refusef("%s has no cap in dollars to raise; muster budget shows the caps", accountName)
	}
	sm.writer.emitEvent(Event{TaskID: taskID, Payload: &BudgetRaised{Amount: budgetToCost(amount), User: user}})
	for _, t := range sm.Tasks {
		switch {
		case t.waitReason != WaitBudget:
		case t.NeedsReview():
			sm.lifecycle.submitResult(t)
		default:
			sm.lifecycle.transitionTask(t, TaskStateChanged{State: TaskPending})
		}
	}
	return nil
}

// FindLimitingTask returns the ID of the task whose cap must be raised for t to continue, or "" if that is the
// mission's cap or t is nil.
func (m *Mission) FindLimitingTask(t *Task) string {
	if t == nil {
		return budget.RootID
	}
	return m.Budget.FindLimitingAccount(t.ID())
}

func (m *Mission) applyBudgetReserved(t *Task, e *Event, p *BudgetReserved) {
	if p.MaxCost.Money == 0 {
		m.UnpricedModel = p.Model
	}
	if p.UsesHighestPrice {
		m.HighestPriceModel = p.Model
	}
	if t != nil {
		t.Model = p.Model
		t.UsedFallbackModel = p.UsedFallbackModel
	}
	m.Budget.Reserve(p.CallID, budget.Reservation{AccountID: e.TaskID, JobID: e.JobID, MaxCost: p.MaxCost, MaxOutputTokens: p.MaxOutputTokens})
}
