package jobrunner

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

const reserveTimeout = time.Hour

// errBudgetContended means that the call fits the budget only after other calls have settled.
var errBudgetContended = errors.New("the remaining budget is reserved by other model calls")

var reservePolicy = retry.Policy{
	IsRetryable: func(err error) bool { return errors.Is(err, errBudgetContended) },
	Delay:       10 * time.Millisecond,
	MaxDelay:    time.Second,
	Timeout:     reserveTimeout,
}

// Reserve reserves budget for a model call, and returns its output limit in tokens. It blocks while
// the remaining budget is reserved by other calls.
func (j *Job) Reserve(ctx context.Context, call job.ModelCall) (maxOutput int64, err error) {
	defer j.SetWaitReason("", time.Time{})
	// The request outlives ctx, because a stored reservation is settled only if its response arrives.
	requestCtx, cancel := WithGracePeriod(ctx)
	defer cancel()
	maxOutput, err = retry.DoValue(ctx, reservePolicy, func() (int64, error) { return j.tryReserve(requestCtx, call) })
	if errors.Is(err, errBudgetContended) {
		return 0, job.Failf(job.CauseOutage, "it waited %s for other model calls to settle", reserveTimeout)
	}
	return maxOutput, err
}

func (j *Job) tryReserve(ctx context.Context, call job.ModelCall) (maxOutput int64, err error) {
	response, err := callOwner(ctx, j, job.ReserveCall, job.ReserveRequest{JobID: j.JobID, Call: call})
	switch {
	case err != nil:
		return 0, err
	case response.Refusal != nil:
		return 0, response.Refusal
	case response.MaxOutput > 0:
		return response.MaxOutput, nil
	}
	j.SetWaitReason("other model calls to settle, since the budget does not cover them all at once", time.Time{})
	return 0, errBudgetContended
}

// Settle reports the actual cost of a call, even if ctx is already cancelled.
func (j *Job) Settle(ctx context.Context, usage job.Usage) error {
	ctx, cancel := WithGracePeriod(ctx)
	defer cancel()
	_, err := callOwner(ctx, j, job.SettleCall, usage)
	return err
}
