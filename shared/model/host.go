package model

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
)

// host holds the base URL, the credential and the connection history of one provider.
type host struct {
	provider string
	platform *platform
	// keyVar and urlVar name the settings that an error tells the user to check.
	keyVar, urlVar string
	base           *url.URL
	// key is sent in the header keyHeader. headers are added to every request.
	key, keyHeader string
	headers        http.Header
	// cloud is set if the platform's SDK authenticates the requests.
	cloud *cloudAccess
	// isSubscription is true if the caller's own credential is forwarded. Such calls have no price.
	isSubscription bool
	// overrides holds this process's models file.
	overrides catalog.Table
	// configErr is non-nil if the host's variables are missing or invalid.
	configErr error
	// hasSmall and lacksSmall record whether the host was found to serve the platform's small model.
	hasSmall, lacksSmall atomic.Bool

	mu           sync.Mutex
	models       map[string]*modelState
	hasResponded bool
	// firstFailureTime and lastFailureTime bound the period of connection failures. They apply only until hasResponded
	// is set.
	firstFailureTime, lastFailureTime time.Time
}

const authorizationHeader = "Authorization"

// setBaseURL sets the base URL from variable, or to defaultURL if that is not set.
func (h *host) setBaseURL(env environment, variable, defaultURL string) {
	h.urlVar = variable
	base, err := url.Parse(cmp.Or(env.get(variable), defaultURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil {
		// The message omits the value, because it may contain a password.
		h.setConfigError(fmt.Errorf("%s must be an http or https URL with no user or password, such as %s", variable, defaultURL))
		base = &url.URL{}
	}
	h.base = base
}

func (h *host) setKey(env environment, variable, header string) {
	h.keyVar = variable
	h.key = env.get(variable)
	h.keyHeader = header
	if !httpguts.ValidHeaderFieldValue(h.key) {
		h.setConfigError(fmt.Errorf("%s has a character that is not allowed in an HTTP header", variable))
	}
}

var secretHeaderPattern = regexp.MustCompile(`(?i)key|token|auth|secret|password|credential|cookie`)

// listHeaderSecrets returns the values of the custom headers whose names suggest a credential, without a scheme.
func (h *host) listHeaderSecrets() (secrets []string) {
	for name := range h.headers {
		if value := h.headers.Get(name); secretHeaderPattern.MatchString(name) {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	return secrets
}

// formatBaseURL returns the base URL without its query, for error messages.
func (h *host) formatBaseURL() string { return h.base.Scheme + "://" + h.base.Host + h.base.Path }

// resolveURL maps a path of the official API onto the host. An OpenAI base URL includes the version.
func (h *host) resolveURL(api *url.URL) *url.URL {
	path := api.Path
	if h.provider == OpenAI {
		path = strings.TrimPrefix(path, "/v1")
	}
	target := *h.base
	target.Path = strings.TrimRight(target.Path, "/") + path
	target.RawPath = ""
	target.RawQuery = strings.Trim(target.RawQuery+"&"+api.RawQuery, "&")
	return &target
}

// newOutboundRequest returns a copy of req that is addressed to the host, with the real credential in place of the
// caller's. A subscription's credential is the caller's own, and is forwarded unchanged.
func (h *host) newOutboundRequest(req *http.Request) *http.Request {
	out := req.Clone(req.Context())
	out.URL = h.resolveURL(req.URL)
	out.Host = ""
	out.RequestURI = ""
	out.TransferEncoding = nil
	// A caller's Accept-Encoding would leave the reply compressed, and its usage unreadable.
	out.Header.Del("Accept-Encoding")
	out.Header.Del("Content-Length")
	if !h.isSubscription {
		out.Header.Del(authorizationHeader)
		out.Header.Del("X-Api-Key")
	}
	if h.key != "" && h.keyHeader == authorizationHeader {
		out.Header.Set(authorizationHeader, "Bearer "+h.key)
	} else if h.key != "" {
		out.Header.Set(h.keyHeader, h.key)
	}
	for name := range h.headers {
		value := h.headers.Get(name)
		if name == "Anthropic-Beta" { // an agent program needs its own betas too
			value = strings.Join(append(out.Header.Values(name), value), ",")
		}
		out.Header.Set(name, value)
	}
	return out
}

func (h *host) hasEverResponded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hasResponded
}

// recordConnectionResult records whether a request received any response from the host.
func (h *host) recordConnectionResult(responded bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hasResponded = h.hasResponded || responded
	h.lastFailureTime = time.Now()
	if h.firstFailureTime.IsZero() {
		h.firstFailureTime = h.lastFailureTime
	}
}

// markIfUnreachable sets u.unreachable if the host has never responded and has been tried for firstResponseTimeout.
func (h *host) markIfUnreachable(u *unavailableError) *unavailableError {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.hasResponded && h.lastFailureTime.Sub(h.firstFailureTime) >= firstResponseTimeout {
		u.unreachable = job.Failf(job.CauseFatal, "%s has never responded; check %s and the network (%s)", h.formatBaseURL(), h.urlVar, u.reason)
	}
	return u
}
