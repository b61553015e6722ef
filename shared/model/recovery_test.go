package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

func isProbe(r ms.Request) bool { return strings.Contains(string(r.Body), `"ping"`) }

func TestErrorIsChargedIfTheProviderMayHaveRunTheCall(t *testing.T) {
	const apiError = `{"error":{"message":"failed"}}`
	const proxyPage = "<html>upstream reset</html>"
	for _, test := range []struct {
		status  int
		body    string
		charged bool
	}{
		{502, apiError, true}, {504, proxyPage, true}, {524, proxyPage, true}, {408, apiError, true}, {503, proxyPage, true},
		{500, proxyPage, true}, {200, `{"error":{"code":502,"message":"upstream failed"}}`, true},
		{500, apiError, false}, {503, apiError, false}, {503, "[" + apiError + "]", false}, {529, apiError, false}, {429, proxyPage, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newInMemoryHarness(t, newReplySequence())
			provider := h.providers.httpTransport
			h.providers.httpTransport = newHandlerTransport(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
				h.providers.httpTransport = provider
				writer.WriteHeader(test.status)
				_, _ = writer.Write([]byte(test.body))
			}))
			// postRelayed uses the same code path as the gateway.
			if _, err := h.postRelayed(ms.Chat, buildRequestBody(ms.Chat)); err != nil || (h.unknownUsageCount == 1) != test.charged {
				t.Errorf("%+v: got error %v, and %d calls charged in full", test, err, h.unknownUsageCount)
			}
		})
	}
}

func TestProxyOutageCostsOneCallAndProbes(t *testing.T) {
	forEachFormatWithFakeClock(t, func(t *testing.T, format ms.Format) {
		const outageLength = 50 * time.Minute
		var failedCalls, failedProbes atomic.Int64
		start := time.Now()
		server := newInMemoryHarness(t, func(h ms.Request) ms.Reply {
			switch {
			case time.Since(start) >= outageLength:
				return ms.ReplyText("Back.")
			case isProbe(h):
				failedProbes.Add(1)
			default:
				failedCalls.Add(1)
			}
			return ms.Reply{Status: http.StatusBadGateway}
		}).Server
		providers := newInMemoryProviders(server)
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				h := testHarness{server, newFakeAccount(t), providers}
				if reply, err := h.sendChat(format); err != nil || reply.Text != "Back." {
					t.Errorf("got %+v, %v", reply, err)
				}
			})
			time.Sleep(10 * time.Millisecond)
		}
		callers.Wait()
		if failedCalls.Load() != 1 || failedProbes.Load() > 45 || time.Since(start) > outageLength+maxProbeInterval+time.Second {
			t.Errorf("%d calls and %d probes failed, and the callers took %v", failedCalls.Load(), failedProbes.Load(), time.Since(start))
		}
	})
}

func TestProxyThatPassesOnlyProbesGetsFewCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failedCalls atomic.Int64
		server := newInMemoryHarness(t, func(r ms.Request) ms.Reply {
			if isProbe(r) {
				return ms.ReplyText("pong")
			}
			failedCalls.Add(1)
			return ms.Reply{Status: http.StatusGatewayTimeout}
		}).Server
		providers := newInMemoryProviders(server)
		errs := make(chan error, 8)
		for range cap(errs) {
			go func() {
				_, err := testHarness{server, newFakeAccount(t), providers}.sendChat(ms.Messages)
				errs <- err
			}()
			time.Sleep(10 * time.Millisecond)
		}
		for range cap(errs) {
			expectFailure(t, <-errs, job.CauseOutage, "504")
		}
		if failedCalls.Load() > 12 {
			t.Errorf("%d calls were charged in an hour, expected at most 12", failedCalls.Load())
		}
	})
}

func TestSubscriptionTokenIsNeverSentWithAProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failureCount := 0
		p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
			if failureCount < 2 {
				failureCount++
				return fakeResponse{status: http.StatusBadGateway}
			}
			return replyHi(r)
		})
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/messages", strings.NewReader(buildRequestBody(ms.Messages, `"stream":true`)))
		resp, err := p.providers.NewRelay(Route{Provider: Anthropic, Subscription: true}, p.fakeAccount).RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		for _, request := range p.requests {
			request.expectFields(t, "messages.0.content", `"Hello"`)
		}
	})
}
