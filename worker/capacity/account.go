package capacity

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
)

// observedAccount tells a limiter about the model calls of one job.
type observedAccount struct {
	model.Account
	job *Job
	// idleCallIDs is the set of the calls that count in job.modelCallCount.
	idleCallIDs sync.Map
}

// ObserveAccount returns an account that marks the job as idle during its calls. It also releases the job's permit,
// since an agent program that calls its model has finished its commands.
func (j *Job) ObserveAccount(account model.Account) model.Account {
	if j == nil {
		return account
	}
	return &observedAccount{Account: account, job: j}
}

func (a *observedAccount) Reserve(ctx context.Context, call job.ModelCall) (int64, error) {
	a.job.ReleasePermit()
	granted, err := a.Account.Reserve(ctx, call)
	// A job whose output limit is cut to the minimum stays active, so the worker stops widening before reservations use
	// up the budget.
	isBudgetAmple := granted == call.MaxOutput || granted > max(job.SufficientOutputTokens, call.MinOutput)
	if err == nil && isBudgetAmple {
		a.idleCallIDs.Store(call.ID, true)
		a.job.updateState(func() { a.job.modelCallCount++ })
	}
	return granted, err
}

func (a *observedAccount) Settle(ctx context.Context, usage job.Usage) error {
	if _, wasIdle := a.idleCallIDs.LoadAndDelete(usage.CallID); wasIdle {
		a.job.updateState(func() { a.job.modelCallCount-- })
	}
	return a.Account.Settle(ctx, usage)
}

func (a *observedAccount) SetWaitReason(reason string, until time.Time) {
	if reason != "" {
		a.job.ReleasePermit()
	}
	a.Account.SetWaitReason(reason, until)
}

// LockPrefix implements model.PrefixLocker.
func (a *observedAccount) LockPrefix(ctx context.Context, key string) (unlock func(isCached bool)) {
	a.job.ReleasePermit()
	return model.LockPrefix(ctx, a.Account, key)
}
