package coordinator

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/coordinator/dailybudget"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

const (
	// dailyPollInterval is how often a mission that waits for the daily budget checks it.
	dailyPollInterval = time.Second
	// dailySettleTimeout bounds how long a settlement in the daily budget may delay a mission.
	dailySettleTimeout = 10 * time.Second
)

// dailyLimiter is an owner's state for the daily budget.
type dailyLimiter struct {
	// reserveGroup is keyed by call id. It keeps a request from releasing the hold that its duplicate relies on.
	reserveGroup singleflight.Group
	// refusedCall is the last call that did not fit. The mission waits until it does.
	refusedCall atomic.Pointer[job.ModelCall]
}

func (o *owner) handleReserve(ctx context.Context, request job.ReserveRequest) (job.ReserveResponse, error) {
	response, err, _ := o.dailyLimiter.reserveGroup.Do(request.Call.ID, func() (any, error) { return o.reserveCall(ctx, request) })
	return response.(job.ReserveResponse), err
}

// reserveCall reserves a call's cost in the daily budget, and then in the mission's.
func (o *owner) reserveCall(ctx context.Context, request job.ReserveRequest) (response job.ReserveResponse, err error) {
	store := dailybudget.NewStore(o.bus)
	decision, err := store.HoldCall(ctx, request.Call)
	switch {
	case err != nil, decision.Outcome == budget.Deferred:
		return response, err
	case decision.Outcome == budget.Exhausted:
		return o.refuseCall(request, decision)
	}
	request.Call.MaxOutput = decision.MaxOutputTokens
	var reservation budget.Reservation
	var isReserved bool
	err = o.commitJobInput(request.JobID, func(now time.Time, j *mission.Job) error {
		response = o.machine.ReserveBudget(now, j, request.Call)
		reservation, isReserved = o.machine.Budget.FindReservation(request.Call.ID)
		return nil
	})
	isHeld := decision.Cap != job.Cost{}
	switch {
	case err != nil && !errors.Is(err, job.ErrJobEnded): // the reservation may be in the log, so the hold stays
	case isReserved && !isHeld:
		err = store.RecordCall(ctx, request.Call.ID, reservation)
	case !isReserved && isHeld:
		err = errors.Join(err, store.ReleaseCall(ctx, request.Call.ID))
	}
	return response, err
}

// refuseCall makes the mission wait. The job ends as interrupted, which frees its slot and keeps its conversation.
func (o *owner) refuseCall(request job.ReserveRequest, decision dailybudget.Decision) (job.ReserveResponse, error) {
	err := o.commitJobInput(request.JobID, func(now time.Time, _ *mission.Job) error {
		o.dailyLimiter.refusedCall.Store(&request.Call)
		o.machine.SetDailyWait(now, newDailyWait(decision))
		return nil
	})
	return job.ReserveResponse{Refusal: job.Failf(job.CauseInterrupted, "the daily budget does not cover its next model call")}, err
}

// newDailyWait returns the zero value unless decision is budget.Exhausted.
func newDailyWait(decision dailybudget.Decision) job.Wait {
	if decision.Outcome != budget.Exhausted {
		return job.Wait{}
	}
	limit := status.FormatLimits(decision.Cap.Tokens, decision.Cap.Money.USD())
	if decision.RetryTime.IsZero() {
		return job.Wait{Reason: fmt.Sprintf("a higher daily budget, since one model call may cost more than %s: muster budget --daily AMOUNT", limit)}
	}
	return job.Wait{Reason: fmt.Sprintf("the daily budget of %s, which is spent (muster budget --daily AMOUNT raises it)", limit), Until: decision.RetryTime}
}

// runDailyWaitLoop ends the mission's wait once the refused call fits.
func (o *owner) runDailyWaitLoop() {
	ticker := time.NewTicker(dailyPollInterval)
	defer ticker.Stop()
	for {
		var isWaiting bool
		o.withLock(func() { isWaiting = o.machine.IsWaitingForDailyBudget() })
		if isWaiting {
			o.updateDailyWait()
		}
		select {
		case <-o.ownerCtx.Done():
			return
		case <-ticker.C:
		}
	}
}

// updateDailyWait checks the refused call again. A new owner has none, so it ends the wait and lets a job ask again.
func (o *owner) updateDailyWait() {
	var wait job.Wait
	call := o.dailyLimiter.refusedCall.Load()
	if call != nil {
		decision, err := dailybudget.NewStore(o.bus).CheckCall(o.ownerCtx, *call)
		if err != nil {
			o.logWarning("the daily budget could not be read", err)
			return
		}
		wait = newDailyWait(decision)
	}
	_, _ = o.applyInput(func(now time.Time) error { // the next tick stores it
		if o.dailyLimiter.refusedCall.Load() == call {
			o.machine.SetDailyWait(now, wait)
		}
		return nil
	})
}

// settleDailyBudget passes the settlements among the stored events to the daily budget.
func (o *owner) settleDailyBudget(stored []mission.Event) {
	// The command that runs this coordinator stops it as soon as the mission has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(o.ownerCtx), dailySettleTimeout)
	defer cancel()
	o.logWarning("the daily budget counts some model calls at their maximum cost", dailybudget.NewStore(o.bus).ApplyEvents(ctx, o.id, stored))
}
