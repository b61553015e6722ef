package model

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/muster/muster/shared/job"
)

// credentialTimeout limits one request for a cloud credential.
const credentialTimeout = time.Minute

// cloudAccess reaches a platform whose SDK finds the credentials. The search starts with the first model call, because
// it may run programs and query a metadata server.
type cloudAccess struct {
	region string
	// connect returns a connection that sends its requests through base.
	connect func(ctx context.Context, base http.RoundTripper) (*cloudConnection, error)

	mu         sync.Mutex
	connection *cloudConnection
}

// cloudConnection authenticates requests, and translates them to the platform's format.
type cloudConnection struct {
	http.RoundTripper
	// refreshCredentials renews the cached credentials if they have expired.
	refreshCredentials func(ctx context.Context) error
}

// getTransport returns the transport for the requests to h. Its credentials are valid, so that a failure to get them is
// not mistaken for a call that may have been billed.
func (p *Providers) getTransport(ctx context.Context, h *host) (http.RoundTripper, error) {
	if h.cloud == nil {
		return p.httpTransport, nil
	}
	connection, err := h.cloud.getConnection(ctx, p.httpTransport)
	switch {
	case err == nil:
		return connection, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case connection != nil && h.hasEverResponded() && errors.As(err, new(*net.OpError)):
		return nil, &unavailableError{reason: p.sanitizeMessage(h.platform.name + ", whose credentials cannot be renewed: " + err.Error()), wasSent: true}
	}
	return nil, job.Failf(job.CauseFatal, "no valid credentials for %s; check %s: %s", h.platform.name, h.keyVar, p.sanitizeMessage(err.Error()))
}

// getConnection also returns the connection if only the renewal of its credentials fails.
func (c *cloudAccess) getConnection(ctx context.Context, base http.RoundTripper) (*cloudConnection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, credentialTimeout)
	defer cancel()
	if c.connection == nil {
		connection, err := c.connect(ctx, base)
		if err != nil {
			return nil, err
		}
		c.connection = connection
	}
	connection := c.connection
	err := connection.refreshCredentials(ctx)
	if err != nil {
		c.connection = nil // a new login may have replaced the files that were read
	}
	return connection, err
}

// sdkTransport sends requests of the Messages API through the Anthropic SDK's adapter for a cloud platform.
type sdkTransport struct {
	client anthropic.Client
	// basePath is the prefix that the host has added to a request's path.
	basePath string
	// legacyVersion is the platform's name for the API version 2023-06-01, which agent programs send.
	legacyVersion string
}

func newSDKTransport(h *host, base http.RoundTripper, legacyVersion string, adapter ...option.RequestOption) sdkTransport {
	httpClient := &http.Client{Transport: base, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	options := append([]option.RequestOption{option.WithHTTPClient(httpClient), option.WithMaxRetries(0)}, adapter...)
	return sdkTransport{anthropic.Client{Options: options}, strings.TrimRight(h.base.Path, "/"), legacyVersion}
}

func (t sdkTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	options := []option.RequestOption{option.WithRequestBody("application/json", req.Body)}
	for name, values := range req.Header {
		options = append(options, option.WithHeader(name, strings.Join(values, ",")))
	}
	if req.Header.Get("Anthropic-Version") == "2023-06-01" {
		options = append(options, option.WithHeader("Anthropic-Version", t.legacyVersion))
	}
	var response *http.Response
	err := t.client.Execute(req.Context(), req.Method, strings.TrimPrefix(req.URL.Path, t.basePath+"/"), nil, &response, options...)
	if errors.As(err, new(*anthropic.Error)) { // the caller classifies error responses
		return response, nil
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}
