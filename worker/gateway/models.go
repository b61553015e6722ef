package gateway

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
)

// newModelHandler forwards a provider's requests to relay, and streams each event of the reply back without buffering.
func (g *Gateway) newModelHandler(provider string, relay http.RoundTripper) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: relay, FlushInterval: -1, ErrorLog: discardLogger,
		Rewrite: func(r *httputil.ProxyRequest) {
			// Clients disagree on whether a base URL includes the version.
			r.Out.URL.Path = "/v1" + strings.TrimPrefix(r.In.URL.Path, "/v1")
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				g.handleRelayError(w, provider, err)
			}
		},
	}
	redactor := &requestRedactor{redact: g.config.Redact, seed: maphash.MakeSeed()}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, model.MaxBodyBytes))
		if err != nil {
			writeError(w, http.StatusRequestEntityTooLarge, "request_too_large", err.Error())
			return
		}
		if redactor.redact != nil {
			body = redactor.redactRequest(body)
		}
		if g.config.BeforeRequest != nil {
			body, err = g.config.BeforeRequest(r.Context(), body)
			if err != nil {
				proxy.ErrorHandler(w, r, err)
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		proxy.ServeHTTP(w, r)
	})
}

// handleRelayError responds to a request that got no reply. An error in the request itself, such as a conversation that
// is too long, is returned for the agent to correct. Any other job failure stops the agent.
func (g *Gateway) handleRelayError(w http.ResponseWriter, provider string, err error) {
	if rejection, ok := errors.AsType[*model.RejectionError](err); ok && rejection.Failure.Cause == job.CauseTaskFailed {
		if len(rejection.Body) > 0 {
			writeJSON(w, rejection.Status, rejection.Body)
		} else {
			writeError(w, rejection.Status, "invalid_request_error", rejection.Error())
		}
		return
	}
	if !errors.As(err, new(*job.Failure)) && !errors.Is(err, job.ErrJobEnded) {
		writeError(w, http.StatusBadGateway, "api_error", err.Error())
		return
	}
	g.config.Stop(err)
	// After these responses, Claude Code and Codex neither retry nor switch to another model.
	if provider == model.Anthropic {
		writeError(w, http.StatusPaymentRequired, "billing_error", err.Error())
	} else {
		writeError(w, http.StatusTooManyRequests, "insufficient_quota", err.Error())
	}
}
