package model

import (
	"errors"

	"github.com/tidwall/sjson"

	"github.com/muster/muster/shared/job"
)

const (
	// probeOutputTokens is the lowest output limit that every API accepts.
	probeOutputTokens = 16
	// probeInputTokens bounds a probe's prompt with its chat template. A probe has no tools, which take most of preambleAllowance.
	probeInputTokens = 256
)

// sendProbe sends a minimal metered call to the endpoint and model of original. It returns nil if the provider
// responds, even with a rejection.
func (t *meteredTransport) sendProbe(original *boundedRequest, permit *breakerPermit, retry *retryState, isFallback bool) error {
	if t.host.isSubscription { // only Claude Code's own requests may carry its token, so the trial call follows directly
		permit.recordOutcome(nil)
		return nil
	}
	probe, err := t.newProbe(original)
	if err != nil {
		permit.recordOutcome(errInconclusive)
		return err
	}
	_, err = t.reserveAndSend(probe, permit, retry, isFallback) // a reply that is not streamed has been read and settled
	if _, rejected := errors.AsType[*RejectionError](err); rejected {
		return nil
	}
	return err
}

func (t *meteredTransport) newProbe(original *boundedRequest) (*boundedRequest, error) {
	template := `{"messages":[{"role":"user","content":"ping"}]}`
	if original.format == responsesFormat {
		template = `{"input":[{"role":"user","content":"ping"}],"store":false}`
	}
	body, err := sjson.Set(template, "model", original.model.ID)
	if err != nil {
		return nil, job.Failf(job.CauseTaskFailed, "cannot set the probe's model: %v", err)
	}
	request := original.request.Clone(original.request.Context())
	setBody(request, []byte(body))
	probe, err := t.parseRequest(request)
	if err != nil {
		return nil, err
	}
	probe.outputLimit = probeOutputTokens
	probe.maxInputCost = job.Cost{Tokens: probeInputTokens, Money: probeInputTokens * probe.model.getMaxPrice(probeInputTokens).getMaxInputPrice()}
	return probe, nil
}
