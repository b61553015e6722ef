package pullrequest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/sony/gobreaker/v2"

	"github.com/muster/muster/shared/retry"
)

const (
	// breakerFailureThreshold consecutive failures open the circuit breaker, which then allows one request a minute.
	breakerFailureThreshold = 5
	maxRateLimitRetries     = 5
	maxResponseBytes        = 32 << 20
)

// UnavailableError means that GitHub was unreachable, failed, or kept applying a rate limit. It may be transient.
type UnavailableError struct{ error }

// transport sends requests as GitHub recommends: conditionally, with delays for rate limits, and with backoff.
// It is not safe for concurrent use. Each request that Muster sends is safe to retry.
type transport struct {
	next    http.RoundTripper
	logf    func(string, ...any)
	sleep   func(context.Context, time.Duration) error
	breaker *gobreaker.CircuitBreaker[*bufferedResponse]
	cache   *lru.Cache[string, *bufferedResponse]
	// rateLimitResetAt is when the rate limit that the last request exhausted is reset.
	rateLimitResetAt time.Time
	// pollInterval is the minimum interval that GitHub has requested.
	pollInterval time.Duration
}

type bufferedResponse struct {
	status int
	header http.Header
	body   []byte
}

func newTransport(logf func(string, ...any)) *transport {
	cache, _ := lru.New[string, *bufferedResponse](256)
	return &transport{next: http.DefaultTransport, logf: logf, sleep: retry.Sleep, cache: cache, breaker: gobreaker.NewCircuitBreaker[*bufferedResponse](gobreaker.Settings{
		Timeout:     time.Minute,
		ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= breakerFailureThreshold },
		IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
	})}
}

// The backoff between attempts of an API request or a git operation.
const (
	initialRetryDelay = time.Second
	maxRetryDelay     = 5 * time.Minute
	retryJitter       = 0.3
)

// RoundTrip retries until the circuit breaker opens or maxRateLimitRetries is exceeded. It does not use package retry,
// because the server dictates the delay after a rate limit.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	delays := &backoff.ExponentialBackOff{InitialInterval: initialRetryDelay, RandomizationFactor: retryJitter, Multiplier: 2, MaxInterval: maxRetryDelay}
	wait := time.Until(t.rateLimitResetAt)
	limited := true
	for rateLimitCount := 0; ; {
		if wait > 0 {
			if limited {
				t.logf("Waiting %s for GitHub's rate limit.", wait.Round(time.Second))
			}
			if err := t.sleep(req.Context(), wait); err != nil {
				return nil, err
			}
		}
		r, err := t.breaker.Execute(func() (*bufferedResponse, error) { return t.sendOnce(req) })
		switch {
		case req.Context().Err() != nil:
			return nil, req.Context().Err()
		case err != nil && t.breaker.State() != gobreaker.StateClosed:
			return nil, &UnavailableError{fmt.Errorf("GitHub is not answering: %w", err)}
		case err != nil:
			wait = delays.NextBackOff()
			limited = false
			continue
		}
		wait, limited = r.getRateLimitDelay(rateLimitCount)
		if !limited {
			return t.acceptResponse(req, r), nil
		}
		rateLimitCount++
		if rateLimitCount > maxRateLimitRetries {
			t.rateLimitResetAt = time.Now().Add(wait)
			return nil, &UnavailableError{errors.New("GitHub's rate limit has rejected every attempt of a request")}
		}
	}
}

func (t *transport) sendOnce(original *http.Request) (_ *bufferedResponse, err error) {
	ctx, cancel := context.WithTimeout(original.Context(), time.Minute)
	defer cancel()
	req := original.Clone(ctx)
	if req.GetBody != nil {
		req.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	cached, conditional := t.cache.Get(req.Method + req.URL.String())
	if conditional {
		req.Header.Set("If-None-Match", cached.header.Get("ETag"))
	}
	response, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	r := &bufferedResponse{status: response.StatusCode, header: response.Header}
	r.body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	if err == nil && r.status >= http.StatusInternalServerError {
		err = errors.New(response.Status)
	}
	if conditional && r.status == http.StatusNotModified {
		r.status = cached.status
		r.body = cached.body
		for _, name := range []string{"Link", "ETag"} {
			if r.header.Get(name) == "" {
				r.header.Set(name, cached.header.Get(name))
			}
		}
	}
	return r, err
}

func (t *transport) acceptResponse(req *http.Request, r *bufferedResponse) *http.Response {
	if req.Method == http.MethodGet && r.status == http.StatusOK && r.header.Get("ETag") != "" {
		t.cache.Add(req.Method+req.URL.String(), r)
	}
	t.rateLimitResetAt = time.Now().Add(r.getTimeUntilReset())
	t.pollInterval = max(t.pollInterval, r.parseSecondsHeader("X-Poll-Interval"))
	return &http.Response{StatusCode: r.status, Header: r.header, Body: io.NopCloser(bytes.NewReader(r.body)), Request: req}
}

func (r *bufferedResponse) parseSecondsHeader(header string) time.Duration {
	n, _ := strconv.ParseUint(r.header.Get(header), 10, 32) // 0 if the header is missing or invalid
	return time.Duration(n) * time.Second
}

// getTimeUntilReset returns 0 unless the primary rate limit is exhausted. It uses the server's clock, not the local one.
func (r *bufferedResponse) getTimeUntilReset() time.Duration {
	if r.header.Get("X-RateLimit-Remaining") != "0" {
		return 0
	}
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, time.Unix(0, 0).Add(r.parseSecondsHeader("X-RateLimit-Reset")).Sub(now)) + time.Second
}

// getRateLimitDelay returns how long to wait, and whether a rate limit rejected the request.
func (r *bufferedResponse) getRateLimitDelay(retryCount int) (time.Duration, bool) {
	if r.status != http.StatusForbidden && r.status != http.StatusTooManyRequests {
		return 0, false
	}
	if wait := max(r.parseSecondsHeader("Retry-After"), r.getTimeUntilReset()); wait > 0 || r.header.Get("Retry-After") == "0" {
		return max(wait, time.Second<<retryCount), true
	}
	return time.Minute << retryCount, r.status == http.StatusTooManyRequests || bytes.Contains(bytes.ToLower(r.body), []byte("rate limit"))
}
