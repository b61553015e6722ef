package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sony/gobreaker/v2"
	signing "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	postTimeout = 10 * time.Second
	// A message is retried for retryTimeout. If the process is exiting, it gets shutdownMaxTries further attempts.
	retryTimeout     = time.Hour
	shutdownMaxTries = 3
	// The circuit breaker opens after breakerThreshold consecutive failures, and allows one attempt after each breakerCooldown.
	breakerThreshold = 5
	breakerCooldown  = time.Minute
)

// receiver delivers messages to the configured URL.
type receiver struct {
	url     *url.URL
	signer  *signing.Webhook
	client  *http.Client
	breaker *gobreaker.CircuitBreaker[bool]
}

func newReceiver(address, secret string) (*receiver, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the webhook's URL must start with https:// or http:// and a host")
	}
	r := &receiver{url: u, client: &http.Client{
		Timeout: postTimeout,
		// A redirect would turn the POST into a GET that appears to succeed, or disclose the message to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	r.breaker = gobreaker.NewCircuitBreaker[bool](gobreaker.Settings{
		Timeout:     breakerCooldown,
		ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= breakerThreshold },
		IsExcluded:  isPermanent,
	})
	if strings.HasPrefix(secret, "whsec_") {
		r.signer, err = signing.NewWebhook(secret)
	} else if secret != "" {
		r.signer, err = signing.NewWebhookRaw([]byte(secret))
	}
	if err != nil {
		return nil, errors.New("the webhook's secret starts with whsec_, so the rest of it must be base64")
	}
	return r, nil
}

// isPermanent reports whether err is not retryable, such as a 404 response.
func isPermanent(err error) bool {
	_, permanent := errors.AsType[*backoff.PermanentError](err)
	return permanent
}

// deliver retries until retryCtx ends. It then makes shutdownMaxTries attempts under ctx, which bypass the circuit breaker.
func (r *receiver) deliver(retryCtx, ctx context.Context, m *Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var lastErr error // more informative than the error of backoff.Retry
	post := func() (delivered bool, err error) {
		lastErr = r.post(ctx, m.ID, body)
		return lastErr == nil, lastErr
	}
	withBackoff := backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: breakerCooldown})
	if retryCtx.Err() == nil {
		var once sync.Once
		logFirstFailure := backoff.WithNotify(func(err error, _ time.Duration) {
			once.Do(func() {
				slog.Warn("webhook delivery failed, and will be retried", "mission", m.MissionID, "error", err)
			})
		})
		delivered, _ := backoff.Retry(retryCtx, func() (bool, error) { return r.breaker.Execute(post) }, withBackoff, logFirstFailure, backoff.WithMaxElapsedTime(retryTimeout))
		if delivered || isPermanent(lastErr) || retryCtx.Err() == nil {
			return lastErr
		}
	}
	_, _ = backoff.Retry(ctx, post, withBackoff, backoff.WithMaxTries(shutdownMaxTries))
	return lastErr
}

// post sends one request according to the Standard Webhooks specification.
func (r *receiver) post(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(r.redactURL(err))
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(signing.HeaderWebhookID, id)
	request.Header.Set(signing.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if r.signer != nil {
		signature, err := r.signer.Sign(id, now, body)
		if err != nil {
			return backoff.Permanent(err)
		}
		request.Header.Set(signing.HeaderWebhookSignature, signature)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return r.redactURL(err)
	}
	defer response.Body.Close()
	return classifyResponse(response)
}

func classifyResponse(response *http.Response) error {
	code := response.StatusCode
	err := fmt.Errorf("the receiver responded with %d %s", code, http.StatusText(code))
	switch seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); {
	case code/100 == 2:
		return nil
	case code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests:
		return backoff.Permanent(err)
	case seconds > 0:
		return fmt.Errorf("%w: %w", err, backoff.RetryAfter(min(seconds, 300)))
	}
	return err
}

// redactURL removes the URL from err, including the host name, in which some services put the secret.
func (r *receiver) redactURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("the receiver did not respond before Muster exited")
	}
	return errors.New(strings.ReplaceAll(err.Error(), r.url.Hostname(), "HOST"))
}
