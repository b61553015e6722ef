package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/muster/muster/shared/job"
)

// Route configures how an external program's calls are relayed to one provider.
type Route struct {
	Provider string
	// Model, unless it is empty, replaces the model that a call names. Fallback is called while that model's breaker is
	// open.
	Model, Fallback string
	// Subscription selects the Claude subscription instead of an API key. The caller's own credential is forwarded.
	Subscription bool
	// IsCloud is true for Bedrock and Vertex, which reject the experimental features of Anthropic's own API.
	IsCloud bool
	// OnRefusal, if set, is called with the failure when a model refuses a request.
	OnRefusal func(error)
	// substitute is called if the host does not serve Model.
	substitute string
}

// ResolveRoute returns the route to provider for the models name and fallback, which have the syntax of a mission file.
// A form of auto selects the provider's model of that size. With allowSubscription, a subscription replaces a missing
// API key.
func (p *Providers) ResolveRoute(provider, name, fallback string, allowSubscription bool) (Route, error) {
	r := Route{Provider: provider}
	h := p.getHost(provider)
	maySubscribe := allowSubscription && h.configErr != nil && !h.isMisconfigured()
	r.Subscription = maySubscribe && p.GetSubscriptionToken() != ""
	h = p.getRouteHost(r)
	r.IsCloud = h.platform == amazonBedrock || h.platform == vertexAI
	switch {
	case p.modelsFileErr != nil:
		return r, p.modelsFileErr
	case maySubscribe && !r.Subscription:
		return r, fmt.Errorf("neither %s nor %s is set", h.keyVar, SubscriptionVariable)
	case h.configErr != nil:
		return r, h.configErr
	case isAuto(name) && p.autoConfig.err != nil:
		return r, p.autoConfig.err
	}
	resolveID := func(name string) (resolveID, substitute string) {
		if isAuto(name) {
			return p.autoConfig.selectModel(h, name)
		}
		return strings.TrimPrefix(name, provider+"/"), ""
	}
	r.Model, r.substitute = resolveID(name)
	r.Fallback, _ = resolveID(fallback)
	return r, nil
}

func (p *Providers) getRouteHost(r Route) *host {
	if r.Subscription {
		return p.subscription
	}
	return p.getHost(r.Provider)
}

// NewRelay returns a RoundTripper that meters the calls on route r against account, and retries during outages.
//
// It routes by the official API's paths, such as /v1/messages, and ignores a request's host, so the key is sent only to
// the provider. A rejection is returned as an error that wraps a *job.Failure, never as a response. The caller must
// retry a stream that fails after its first event, and must close the body.
func (p *Providers) NewRelay(r Route, account Account) http.RoundTripper {
	return relay{&meteredTransport{providers: p, host: p.getRouteHost(r), account: account, onRefusal: r.OnRefusal}, r}
}

type relay struct {
	*meteredTransport
	route Route
}

func (r relay) RoundTrip(req *http.Request) (*http.Response, error) {
	if r.isFree(req) {
		return r.forwardFreeRequest(req)
	}
	original, err := r.parseRequest(req)
	if err != nil {
		return nil, err
	}
	var attempt *requestAttempt
	primaryID := cmp.Or(r.route.Model, original.model.ID)
	newTry := func(id string) func(*retryState) error {
		return func(retry *retryState) error {
			c, err := r.replaceModel(original, id)
			if err == nil {
				attempt, err = r.startRequest(c, retry, id != primaryID)
			}
			return err
		}
	}
	tries := []func(*retryState) error{newTry(primaryID)}
	if r.route.substitute != "" {
		tries[0] = r.host.withSubstitute(tries[0], newTry(r.route.substitute))
	}
	if r.route.Fallback != "" {
		tries = append(tries, newTry(r.route.Fallback))
	}
	if err := retryWhileUnavailable(req.Context(), r.account, tries...); err != nil {
		return nil, err
	}
	return attempt.response, nil
}

// replaceModel returns a copy of c for the model id, with its cost bound at that model's price.
func (t *meteredTransport) replaceModel(request *boundedRequest, id string) (*boundedRequest, error) {
	if id == request.model.ID {
		return request, nil
	}
	body, err := sjson.SetBytes(request.body, "model", id)
	if err != nil {
		return nil, job.Failf(job.CauseTaskFailed, "cannot set the call's model: %v", err)
	}
	req := request.request.Clone(request.request.Context())
	setBody(req, body)
	return t.parseRequest(req)
}
