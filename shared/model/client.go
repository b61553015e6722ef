package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// Client sends chat requests to a model. It retries during outages and after an interrupted reply.
type Client interface {
	// Chat fails with the context's cause, or with an error that wraps a *job.Failure.
	Chat(ctx context.Context, req Request) (Reply, error)
	// InputLimit returns the approximate maximum number of input tokens in a request.
	InputLimit() int64
}

// NewClient returns a client for the model name. If fallback is not empty, that model is called while the first one's
// breaker is open. It asks a local server for its context window. The error is a fatal *job.Failure.
func (p *Providers) NewClient(ctx context.Context, name, fallback string, account Account) (Client, error) {
	names := []string{name}
	if fallback != "" {
		names = append(names, fallback)
	}
	c := &client{account: account}
	for i, name := range names {
		selection, err := p.selectModel(ctx, name)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, job.Failf(job.CauseFatal, "%v", err)
		}
		selection.isFallback = selection.isFallback || i > 0
		c.endpoints = append(c.endpoints, newModelEndpoint(ctx, selection, &meteredTransport{providers: p, host: selection.host, account: account}))
	}
	return c, nil
}

type client struct {
	account   Account
	endpoints []*modelEndpoint
}

func (c *client) InputLimit() int64 {
	limit := int64(math.MaxInt64)
	for _, r := range c.endpoints {
		for ; r != nil; r = r.substitute {
			limit = min(limit, r.model.getInputLimit())
		}
	}
	return limit
}

func (c *client) Chat(ctx context.Context, req Request) (reply Reply, err error) {
	newTry := func(endpoint *modelEndpoint) func(*retryState) error {
		return func(retry *retryState) (err error) {
			reply, err = endpoint.sendChat(ctx, retry, req)
			return err
		}
	}
	var tries []func(*retryState) error
	for _, endpoint := range c.endpoints {
		try := newTry(endpoint)
		if endpoint.substitute != nil {
			try = endpoint.transport.host.withSubstitute(try, newTry(endpoint.substitute))
		}
		tries = append(tries, try)
	}
	if err := retryWhileUnavailable(ctx, c.account, tries...); err != nil {
		return Reply{}, err
	}
	reply.normalizeForHistory(req.Messages)
	return reply, nil
}

// modelEndpoint pairs a model with the transport for calling it.
type modelEndpoint struct {
	model      Model
	state      *modelState
	transport  *meteredTransport
	isFallback bool
	substitute *modelEndpoint
}

func newModelEndpoint(ctx context.Context, selection modelSelection, t *meteredTransport) *modelEndpoint {
	endpoint := &modelEndpoint{
		model: t.providers.inspectModel(ctx, t.host, selection.id), state: t.host.getModelState(selection.id), transport: t, isFallback: selection.isFallback,
	}
	if selection.substitute != "" {
		endpoint.substitute = newModelEndpoint(ctx, modelSelection{id: selection.substitute, isFallback: true}, t)
	}
	return endpoint
}

// selectFormat prefers Responses where it exists, because OpenAI's reasoning models accept tools only there. Most
// compatible servers implement only Chat, as does the URL of a single Azure deployment.
func (endpoint *modelEndpoint) selectFormat() apiFormat {
	h := endpoint.transport.host
	switch {
	case h.provider == Anthropic:
		return messagesFormat
	case h.platform.vendor == catalog.OpenAI && !strings.Contains(h.base.Path, "/deployments/"), endpoint.state.needsResponses.Load():
		return responsesFormat
	}
	return chatFormat
}

var apiCallers = map[apiFormat]func(context.Context, *sdkHTTPClient, Model, Request) (Reply, error){
	messagesFormat: callMessagesAPI, chatFormat: callChatAPI, responsesFormat: callResponsesAPI,
}

// placeholderBaseURL is the base URL given to the SDKs. The transport uses only the path of a request.
const placeholderBaseURL = "https://provider.invalid/"

func (endpoint *modelEndpoint) sendChat(ctx context.Context, retry *retryState, req Request) (Reply, error) {
	m := endpoint.model
	if endpoint.state.lacksThinking.Load() {
		m.thinking = catalog.None
	}
	format := endpoint.selectFormat()
	client := &sdkHTTPClient{transport: endpoint.transport, retry: retry, isFallback: endpoint.isFallback}
	reply, err := apiCallers[format](ctx, client, m, req)
	err = client.selectError(ctx, err)
	if err == nil {
		endpoint.state.rejections.recordReply(ctx)
	}
	if rejection, ok := errors.AsType[*RejectionError](err); ok {
		if endpoint.state.adaptToRejection(rejection, m, format, req) {
			return endpoint.sendChat(ctx, retry, req)
		}
		rejection.explainSmallWindow(m, req)
		endpoint.state.rejections.escalateIfCommon(ctx, rejection)
	}
	return reply, err
}

// sdkHTTPClient is an SDK's HTTP client for one attempt. It retains the transport's own error, which is independent of
// how an SDK wraps errors.
type sdkHTTPClient struct {
	transport  *meteredTransport
	retry      *retryState
	isFallback bool
	attempt    *requestAttempt
	err        error
}

func (client *sdkHTTPClient) Do(req *http.Request) (*http.Response, error) {
	var request *boundedRequest
	request, client.err = client.transport.parseRequest(req)
	if client.err == nil {
		client.attempt, client.err = client.transport.startRequest(request, client.retry, client.isFallback)
	}
	if client.err != nil {
		return nil, client.err
	}
	return client.attempt.response, nil
}

// selectError returns the most specific error once the SDK call has returned sdkErr.
func (client *sdkHTTPClient) selectError(ctx context.Context, sdkErr error) error {
	if client.err == nil && client.attempt != nil {
		_ = client.attempt.response.Body.Close()
		client.err = client.attempt.err
	}
	switch {
	case client.err == nil && sdkErr == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case client.err != nil && !errors.Is(client.err, errClosedEarly):
		return client.err
	}
	return job.Failf(job.CauseTaskFailed, "the model's reply is invalid: %s", client.transport.providers.sanitizeMessage(cmp.Or(sdkErr, client.err).Error()))
}
