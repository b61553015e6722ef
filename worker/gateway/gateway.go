// Package gateway is a loopback proxy between an external agent and the model providers. The agent gets a token that is
// valid for one attempt, and never a real API key. A Claude subscription's token is Claude Code's own, and passes through
// unchanged. The gateway also serves Muster's tools over MCP.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/shared/toolloop"
)

// TokenHeader carries the gateway token of an agent that sends a credential of its own.
const TokenHeader = "X-Muster-Token"

// Config configures a Gateway.
type Config struct {
	// Relays maps each provider that may be called to its metered transport.
	Relays map[string]http.RoundTripper
	Tools  []toolloop.Tool
	// Redact, if set, is applied to the text of each request.
	Redact func(string) string
	// BeforeRequest, if set, runs after Redact and returns the body to relay. If it fails, no request is sent.
	BeforeRequest func(ctx context.Context, body []byte) ([]byte, error)
	// Stop is called with the reason why the agent must stop, before the agent receives the error.
	Stop func(cause error)
}

// Gateway serves one attempt.
type Gateway struct {
	// Token is the API key that the agent must present.
	Token string

	config Config
	url    string
	server *http.Server
	// requestMutex is read-locked by each request, so that Close can wait for them.
	requestMutex sync.RWMutex
}

// Open serves listener until Close is called. Requests are canceled when ctx ends.
func Open(ctx context.Context, listener net.Listener, config Config) *Gateway {
	g := &Gateway{Token: "muster-" + rand.Text(), config: config, url: "http://" + listener.Addr().String()}
	routes := http.NewServeMux()
	routes.Handle("/mcp", g.newMCPHandler())
	for provider, relay := range config.Relays {
		routes.Handle("/"+provider+"/", http.StripPrefix("/"+provider, g.newModelHandler(provider, relay)))
	}
	g.server = &http.Server{
		Handler: g.requireToken(routes), ReadHeaderTimeout: time.Minute, ErrorLog: discardLogger,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = g.server.Serve(listener) }() // Serve returns when Close is called
	return g
}

// discardLogger drops the messages of net/http about clients that disconnect.
var discardLogger = slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)

// BaseURL returns the base URL of provider's API. A /v1 suffix is optional.
func (g *Gateway) BaseURL(provider string) string { return g.url + "/" + provider }

// ToolsURL returns the URL of the MCP server.
func (g *Gateway) ToolsURL() string { return g.url + "/mcp" }

// Close cancels the open calls, and returns when they have been settled.
func (g *Gateway) Close() error {
	err := g.server.Close()
	g.requestMutex.Lock()
	defer g.requestMutex.Unlock()
	return err
}

func (g *Gateway) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requestMutex.RLock()
		defer g.requestMutex.RUnlock()
		token := cmp.Or(r.Header.Get(TokenHeader), r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		r.Header.Del(TokenHeader)
		if subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) != 1 {
			writeError(w, http.StatusUnauthorized, "authentication_error", "the API key is not this attempt's gateway token")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// writeError writes an error response in a format that the clients of both providers can parse.
func writeError(w http.ResponseWriter, status int, code, message string) {
	type detail struct {
		Type    string `json:"type"`
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	body, _ := json.Marshal(detail{code, code, message}) // strings always marshal
	writeJSON(w, status, fmt.Appendf(nil, `{"type":"error","error":%s}`, body))
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the agent may have disconnected
}
