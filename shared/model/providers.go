// Package model makes every model call, and keeps each within a budget.
//
// Metering is done by an http.RoundTripper that parses the wire formats, so it serves any program with a configurable
// base URL. Client is a provider-neutral chat API on top of it.
package model

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// The providers.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
)

// Providers holds a process's keys, base URLs and breakers. It is safe for concurrent use.
type Providers struct {
	hosts []*host
	// subscription is the Anthropic host for a Claude subscription. Only a Route can select it.
	subscription  *host
	httpTransport http.RoundTripper
	autoConfig    autoModelConfig
	env           environment
	// modelsFileErr is the reason why the models file is invalid. No model is called then.
	modelsFileErr error

	mu       sync.Mutex
	breakers map[string]*breaker
	onOutage func(job.ModelOutage)
}

// FromEnv reads the providers' standard environment variables, and the user's models file. It makes no request.
func FromEnv(getenv func(string) string) *Providers {
	hosts := []*host{newAnthropicHost(getenv), newOpenAIHost(getenv), newSubscriptionHost(getenv)}
	overrides, err := catalog.LoadFile(getenv)
	for _, h := range hosts {
		h.overrides = overrides
	}
	return &Providers{
		hosts:         hosts[:2],
		subscription:  hosts[2],
		env:           getenv,
		modelsFileErr: err,
		autoConfig:    loadAutoModelConfig(getenv),
		httpTransport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     time.Minute,
			MaxIdleConnsPerHost: 64,
			ForceAttemptHTTP2:   true,
			// Pings detect a connection that was dropped while the machine was suspended.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
		breakers: map[string]*breaker{},
	}
}

// SubscriptionVariable holds the token of a Claude subscription, which only Claude Code may use.
const SubscriptionVariable = "CLAUDE_CODE_OAUTH_TOKEN"

// GetSubscriptionToken returns the value of SubscriptionVariable, to start Claude Code with. No request of Muster's has it.
func (p *Providers) GetSubscriptionToken() string { return p.env.get(SubscriptionVariable) }

// getHost returns the host of provider. For an unknown provider, the host has a configErr.
func (p *Providers) getHost(provider string) *host {
	for _, h := range p.hosts {
		if h.provider == provider {
			return h
		}
	}
	return &host{platform: &platform{}, configErr: fmt.Errorf("unknown provider %q: use %s or %s", provider, Anthropic, OpenAI)}
}

// ListAvailable returns the providers that are configured, in order of preference.
func (p *Providers) ListAvailable() []string {
	var names []string
	for _, h := range p.hosts {
		if h.configErr == nil {
			names = append(names, h.provider)
		}
	}
	return names
}

// ListSecrets returns the API keys, for redaction. It omits the short placeholders that local servers accept as a key, such
// as "none", because redacting those would corrupt ordinary text.
func (p *Providers) ListSecrets() []string {
	secrets := []string{p.GetSubscriptionToken()}
	for _, h := range p.hosts {
		secrets = append(append(secrets, h.key), h.listHeaderSecrets()...)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 8 })
}

// ListPlatforms names the service behind each provider that is configured.
func (p *Providers) ListPlatforms() []string {
	var names []string
	for _, provider := range p.ListAvailable() {
		names = append(names, fmt.Sprintf("%s (%s)", provider, p.getHost(provider).platform.name))
	}
	return names
}

func (p *Providers) redactKeys(text string) string {
	for _, key := range p.ListSecrets() {
		text = strings.ReplaceAll(text, key, "[redacted]")
	}
	return text
}
