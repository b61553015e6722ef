package model

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

const (
	// idleTimeout is long enough for a reasoning model, or for a local model that processes a long prompt.
	idleTimeout   = 10 * time.Minute
	settleTimeout = 30 * time.Second
)

var errIdleTimeout = errors.New("no response from the provider within the 10m idle timeout")

// requestAttempt is one attempt of a model call, from its reservation to its settlement.
type requestAttempt struct {
	*meteredTransport
	request       *boundedRequest
	permit        *breakerPermit
	slot          *callSlot
	reservationID string
	response      *http.Response
	// unlockPrefix lets the calls proceed that wait for this one to cache their prefix.
	unlockPrefix func(isCached bool)

	ctx       context.Context
	cancel    context.CancelCauseFunc
	idleTimer *time.Timer

	finishOnce sync.Once
	// err is the attempt's error. It is set by finishRequest.
	err error
}

func newRequestAttempt(t *meteredTransport, request *boundedRequest, permit *breakerPermit, slot *callSlot, reservationID string) *requestAttempt {
	attempt := &requestAttempt{meteredTransport: t, request: request, permit: permit, slot: slot, reservationID: reservationID}
	attempt.ctx, attempt.cancel = context.WithCancelCause(request.request.Context())
	attempt.idleTimer = time.AfterFunc(idleTimeout, func() { attempt.cancel(errIdleTimeout) })
	return attempt
}

// sendRequest sends the request with an output limit of granted tokens. It calls finishRequest unless the response is
// an open stream.
func (a *requestAttempt) sendRequest(granted int64) error {
	body, err := a.request.buildBody(a.host, granted)
	if err != nil {
		return a.finishRequest(job.Usage{}, job.Failf(job.CauseTaskFailed, "cannot set the model call's output limit: %v", err))
	}
	transport, err := a.providers.getTransport(a.ctx, a.host)
	if err != nil {
		return a.finishRequest(job.Usage{}, err)
	}
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(a.ctx, &httptrace.ClientTrace{WroteHeaders: func() { connected.Store(true) }})
	req := a.host.newOutboundRequest(a.request.request).WithContext(ctx)
	setBody(req, body)

	a.response, err = transport.RoundTrip(req) //nolint:bodyclose // readResponse or the caller closes it
	if err == nil || a.request.request.Context().Err() == nil {
		a.host.recordConnectionResult(err == nil)
	}
	if err != nil {
		failure := a.wrapConnectionError(err)
		if u, ok := errors.AsType[*unavailableError](failure); ok {
			u.mayBeBilled = connected.Load()
		}
		return a.finishRequest(job.Usage{Unknown: connected.Load()}, failure)
	}
	contentType := a.response.Header.Get("Content-Type")
	if a.request.stream && a.response.StatusCode == http.StatusOK && !strings.Contains(contentType, "json") && !strings.Contains(contentType, "html") {
		return a.startStream()
	}
	return a.readResponse()
}

// readResponse reads a response that is not streamed.
func (a *requestAttempt) readResponse() error {
	resp := a.response
	defer resp.Body.Close()
	body, err := readAll(resp.Body)
	isErrorStatus := resp.StatusCode >= http.StatusMultipleChoices
	if err != nil && !isErrorStatus {
		return a.finishRequest(job.Usage{Unknown: true}, a.wrapConnectionError(err))
	}
	counter := usageCounter{format: a.request.format}
	counter.addResponse(body)
	switch {
	case isErrorStatus || counter.hasFailed:
		counter.hasFailed = true
		return a.finishRequest(counter.computeUsage(a.request.model), a.classifyError(a.request.model, providerError{resp.StatusCode, resp.Header, body}))
	case a.request.stream || !gjson.Valid(body):
		err = job.Failf(job.CauseFatal, "the response of %s to %s is not in the format of the %s API; check %s", a.host.formatBaseURL(), a.request.format, a.host.provider, a.host.urlVar)
	default:
		err = a.checkRefusal(a.request.model, counter.refusal)
	}
	replaceBody(resp, body)
	return a.finishRequest(counter.computeUsage(a.request.model), err)
}

// wrapConnectionError returns the caller's cancellation cause, or else err as an *unavailableError.
func (a *requestAttempt) wrapConnectionError(err error) error {
	if caller := a.request.request.Context(); caller.Err() != nil {
		return context.Cause(caller)
	}
	return a.newUnavailableError(a.request.model, cmp.Or(context.Cause(a.ctx), err).Error())
}

// finishRequest reports the outcome to the breaker and settles the reservation. Only the first call has an effect, and
// every call returns the first one's failure.
func (a *requestAttempt) finishRequest(usage job.Usage, failure error) error {
	a.finishOnce.Do(func() {
		a.err = failure
		a.unlockPrefix(failure == nil)
		a.idleTimer.Stop()
		a.cancel(nil)
		if u, ok := errors.AsType[*unavailableError](failure); ok && u.mayBeBilled {
			usage = job.Usage{Unknown: true}
		}
		a.reportToBreaker(usage, failure)
		a.slot.release(failure)

		ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), settleTimeout)
		defer cancel()
		usage.CallID = a.reservationID
		if err := a.account.Settle(ctx, usage); err != nil {
			// The reply is billed and still valid, and the open reservation keeps spending within the budget.
			slog.WarnContext(ctx, "cannot settle a model call", "call", usage.CallID, "error", err)
		}
	})
	return a.err
}

func (a *requestAttempt) reportToBreaker(usage job.Usage, failure error) {
	_, rejected := errors.AsType[*RejectionError](failure)
	if unavailable, ok := errors.AsType[*unavailableError](failure); ok && unavailable.wasSent {
		unavailable.wasBilled = usage.Unknown && a.permit.role != probeCall
		a.permit.recordFailure(a.host.markIfUnreachable(unavailable))
	} else if failure == nil || rejected {
		a.permit.recordOutcome(nil)
	} else {
		a.permit.recordOutcome(errInconclusive)
	}
}

func readAll(body io.ReadCloser) (string, error) {
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, MaxBodyBytes))
	return string(data), err
}

func replaceBody(resp *http.Response, body string) {
	resp.Body = io.NopCloser(strings.NewReader(body))
	resp.ContentLength = int64(len(body))
	resp.Header.Del("Content-Length")
}
