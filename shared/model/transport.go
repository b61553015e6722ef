package model

import (
	"context"
	"net/http"
	"time"

	"github.com/muster/muster/shared/job"
)

// Account reserves and settles the budget for one job's model calls.
type Account interface {
	// Reserve returns an output limit between call.MinOutput and call.MaxOutput. It blocks while only the reservations
	// of in-flight calls prevent that. If the budget is insufficient regardless, it returns a *job.Failure.
	Reserve(ctx context.Context, call job.ModelCall) (maxOutput int64, err error)
	// Settle is called once for each reservation, even after the job's context has ended.
	Settle(ctx context.Context, usage job.Usage) error
	// SetWaitReason reports that the job is waiting for a provider. An empty reason clears that status.
	SetWaitReason(reason string, until time.Time)
}

type meteredTransport struct {
	providers *Providers
	host      *host
	account   Account
	// onRefusal, if set, is called when a reply turns out to be a refusal.
	onRefusal func(error)
}

var freeEndpoints = map[string]bool{
	"POST /v1/messages/count_tokens": true, "POST /v1/responses/input_tokens": true, "GET /v1/models": true,
}

func (t *meteredTransport) isFree(req *http.Request) bool {
	return t.host.configErr == nil && freeEndpoints[req.Method+" "+req.URL.Path]
}

// forwardFreeRequest forwards a request that is not billed. An error response may contain the key, so it is redacted.
func (t *meteredTransport) forwardFreeRequest(req *http.Request) (*http.Response, error) {
	transport, err := t.providers.getTransport(req.Context(), t.host)
	if err != nil {
		return nil, err
	}
	resp, err := transport.RoundTrip(t.host.newOutboundRequest(req))
	if err == nil && resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		body, _ := readAll(resp.Body)
		replaceBody(resp, t.providers.redactKeys(body))
	}
	return resp, err
}

// startRequest makes one attempt of c, and returns when the reply has started. It checks the breaker before it reserves
// budget, so that blocked callers hold no reservation.
func (t *meteredTransport) startRequest(request *boundedRequest, retry *retryState, isFallback bool) (*requestAttempt, error) {
	permit, blocked := t.providers.getBreaker(request.model.Name()).acquirePermit()
	if blocked != nil {
		return nil, t.host.markIfUnreachable(blocked)
	}
	if permit.role != probeCall {
		attempt, err := t.reserveAndSend(request, permit, retry, isFallback)
		if !request.needsCompletionTokens(err) {
			return attempt, err
		}
		t.host.getModelState(request.model.ID).needsCompletionTokens.Store(true)
		request.useCompletionLimitKey()
		return t.startRequest(request, retry, isFallback)
	}
	if err := t.sendProbe(request, permit, retry, isFallback); err != nil {
		return nil, err
	}
	return t.startRequest(request, retry, isFallback)
}

func (t *meteredTransport) reserveAndSend(request *boundedRequest, permit *breakerPermit, retry *retryState, isFallback bool) (*requestAttempt, error) {
	retry.clearWaitStatus()
	slot, err := permit.concurrency.acquireSlot(request.request.Context(), permit.model, t.account)
	if err != nil {
		permit.recordOutcome(errInconclusive)
		return nil, err
	}
	reservation := request.newReservation()
	reservation.UsedFallbackModel = isFallback
	unlockPrefix := LockPrefix(request.request.Context(), t.account, request.getPrefixKey())
	granted, err := t.account.Reserve(request.request.Context(), reservation)
	if err != nil {
		slot.release(err)
		unlockPrefix(false)
		permit.recordOutcome(errInconclusive)
		return nil, err
	}
	attempt := newRequestAttempt(t, request, permit, slot, reservation.ID)
	attempt.unlockPrefix = unlockPrefix
	if blocked := permit.checkBlockedAfterReservation(); blocked != nil { // An outage began while the call waited.
		return nil, attempt.finishRequest(job.Usage{}, blocked)
	}
	return attempt, attempt.sendRequest(granted)
}
