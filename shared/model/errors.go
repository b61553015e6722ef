package model

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/truncate"
)

// RejectionError is a permanent error: retrying the same request cannot succeed. It wraps a *job.Failure.
type RejectionError struct {
	Failure *job.Failure
	// Status and Body are the provider's response, with keys redacted, for a gateway to forward. Body is empty if the
	// request was never sent.
	Status int
	Body   []byte
	// TooLong is true if a shorter conversation may be accepted.
	TooLong bool
}

func (r *RejectionError) Error() string { return r.Failure.Reason }

func (r *RejectionError) Unwrap() error { return r.Failure }

// Providers and local servers share no error codes, so these match an error's code and message.
var (
	tooLongPattern = regexp.MustCompile(`(?i)prompt is too long|input is too long|request.too.large|context.(length|window|size|limit)|` +
		`maximum model length|input token count .*exceeds`)
	noCreditPattern = regexp.MustCompile(`(?i)insufficient_quota|billing_(error|hard_limit|not_active)|credit.balance|` +
		`specified (workspace )?API usage limits|(spend|usage)_limit_(reached|exceeded)|PerDay|\blimit: 0\b`)
	unknownModelPattern = regexp.MustCompile(`(?i)model_not_found|invalid model|not a valid model|unknown model|model identifier is invalid`)
	invalidKeyPattern   = regexp.MustCompile(`(?i)API key (not valid|expired)|pass a valid API key`)
	// setupErrorPattern matches the faults of an account or a server that have the status of a bad request, or of an outage.
	setupErrorPattern = regexp.MustCompile(`(?i)anthropic-workspace-id|data retention|organization.(has been disabled|on.hold|must be verified)|` +
		`location is not supported|on-demand throughput|use case details|does not support tools|--jinja|--enable-auto-tool-choice|requires more system memory`)
	// refusalCodePattern matches the codes of the errors with which content filters reject a request.
	refusalCodePattern = regexp.MustCompile(`(?i)content_filter|_policy|invalid_prompt|\bflagged\b`)
	// An error event in a stream has no status. This matches the codes that are not retryable.
	permanentErrorPattern = regexp.MustCompile(`(?i)invalid_|bad.?request|_policy|not_found|authentication_|permission_|validation|context_size|\b40[0-4]\b`)
)

// providerError is an error response from a provider. For an error event in a stream, status is 200.
type providerError struct {
	status int
	header http.Header
	body   string
}

func (e providerError) parseCodeAndMessage() (code, message string) {
	root := gjson.Parse(e.body)
	if root.IsArray() { // Gemini
		root = root.Get("0")
	}
	detail := root
	for _, path := range []string{"error", "response.error"} {
		if root.Get(path).Type != gjson.Null {
			detail = root.Get(path)
		}
	}
	for _, path := range []string{"type", "code", "details.error_code", "details.#.violations.#.quotaId"} {
		code += detail.Get(path).String() + " "
	}
	if detail.Get("metadata.flagged_input").Exists() { // OpenRouter's moderation
		code += "flagged"
	}
	message = cmp.Or(detail.Get("message").Str, detail.Get("Message").Str, detail.Get("detail").Str, detail.Str)
	if upstream := detail.Get("metadata.raw").Str; upstream != "" { // OpenRouter's own message is "Provider returned error"
		message += ": " + upstream
	}
	if !gjson.Valid(e.body) && !strings.Contains(e.body, "<") {
		message = strings.TrimSpace(e.body)
	}
	return code, cmp.Or(message, http.StatusText(e.status))
}

// mayBeBilled reports whether the provider may have run the call, which is the case if the error comes from a proxy
// that timed out or lost its upstream connection. An API's own 500, 503 and 529 are not billed.
func (e providerError) mayBeBilled() bool {
	const statusOverloaded = 529
	status := e.status
	if status == http.StatusOK { // routers put the upstream status in the body
		status = int(gjson.Get(e.body, "error.code").Int())
	}
	switch status {
	case http.StatusInternalServerError, http.StatusServiceUnavailable:
		return !gjson.Get(e.body, "error").Exists() && !gjson.Get(e.body, "0.error").Exists() && e.header.Get("X-Amzn-Errortype") == ""
	case statusOverloaded:
		return false
	}
	return status == http.StatusRequestTimeout || status/100 == 5
}

// classifyError converts e to an *unavailableError if it is retryable, and otherwise to a *RejectionError.
func (t *meteredTransport) classifyError(m Model, e providerError) error {
	e.body = t.providers.redactKeys(e.body)
	code, message := e.parseCodeAndMessage()
	text := code + " " + message
	detail := t.providers.sanitizeMessage(message)
	h := t.host
	reject := func(cause job.Cause, format string, args ...any) *RejectionError {
		return &RejectionError{Failure: job.Failf(cause, format, args...), Status: e.status, Body: []byte(e.body)}
	}
	mayBeBilled := e.mayBeBilled()
	if e.status == http.StatusOK {
		e.status = http.StatusServiceUnavailable
		if permanentErrorPattern.MatchString(code) {
			e.status = http.StatusBadRequest
		}
	}
	switch {
	case refusalCodePattern.MatchString(code):
		return &RejectionError{Failure: newRefusalFailure(m, detail), Status: e.status, Body: []byte(e.body)}
	case e.status == http.StatusPaymentRequired, noCreditPattern.MatchString(text):
		return reject(job.CauseFatal, "the account behind %s has no credit left, or has reached a usage limit: %s", h.keyVar, detail)
	case setupErrorPattern.MatchString(text):
		return reject(job.CauseFatal, "%s cannot serve %q to any task%s: %s", h.formatBaseURL(), m.ID, formatSetupAdvice(text), detail)
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden, invalidKeyPattern.MatchString(text):
		return reject(job.CauseFatal, "%s denied access; check %s: %s", h.formatBaseURL(), h.keyVar, detail)
	case e.status == http.StatusRequestEntityTooLarge, tooLongPattern.MatchString(text):
		r := reject(job.CauseTaskFailed, "the conversation is too long for %q: %s", m.Name(), detail)
		r.TooLong = true
		return r
	case e.status == http.StatusNotFound, e.status == http.StatusMethodNotAllowed, e.status < 400, unknownModelPattern.MatchString(text):
		return reject(job.CauseFatal, "%s does not serve the model %q; check the model's name and %s: %s", h.formatBaseURL(), m.ID, h.urlVar, detail)
	case e.status == http.StatusTooManyRequests, e.status == http.StatusRequestTimeout, e.status >= 500:
		u := t.newUnavailableError(m, fmt.Sprintf("%d %s", e.status, detail))
		u.retryAfter = parseRetryAfter(e.header)
		u.mayBeBilled = mayBeBilled
		u.isRateLimit = e.status == http.StatusTooManyRequests
		return u
	}
	return reject(job.CauseTaskFailed, "%q rejected the request: %s", m.Name(), detail)
}

// formatSetupAdvice names the variable that corrects the error in text, if the provider's words cannot.
func formatSetupAdvice(text string) string {
	if strings.Contains(text, "anthropic-workspace-id") {
		return "; set ANTHROPIC_WORKSPACE_ID"
	}
	return ""
}

func (t *meteredTransport) newUnavailableError(m Model, reason string) *unavailableError {
	return &unavailableError{reason: t.providers.sanitizeMessage(m.Name() + ", which is unavailable: " + reason), wasSent: true}
}

// parseRetryAfter returns the time that the Retry-After header specifies, or the zero time.
func parseRetryAfter(header http.Header) time.Time {
	const week = 7 * 24 * 60 * 60
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Now().Add(time.Duration(min(seconds, week) * float64(time.Second)))
	}
	if date, err := http.ParseTime(value); err == nil && time.Until(date) > 0 {
		return date
	}
	return time.Time{}
}

// sanitizeMessage redacts a provider's text, and reduces it to one line of at most 400 printable characters.
func (p *Providers) sanitizeMessage(text string) string {
	line := truncate.ToSingleLine(p.redactKeys(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.400s", line)
}
