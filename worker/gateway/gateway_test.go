package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/redact"
)

type fakeAccount struct {
	reserveErr error
	settled    chan job.Usage
}

func (a *fakeAccount) Reserve(_ context.Context, c job.ModelCall) (int64, error) {
	return c.MaxOutput, a.reserveErr
}
func (a *fakeAccount) SetWaitReason(string, time.Time) {}

func (a *fakeAccount) Settle(_ context.Context, u job.Usage) error {
	a.settled <- u
	return nil
}

type testHarness struct {
	*Gateway
	fakeAccount
	t       testing.TB
	server  *ms.Server
	stopped chan error
}

func newTestHarness(t testing.TB, script func(ms.Request) ms.Reply) *testHarness {
	h := &testHarness{t: t, server: ms.Start(t, script), stopped: make(chan error, 1), fakeAccount: fakeAccount{settled: make(chan job.Usage, 1)}}
	relay := model.FromEnv(h.server.Getenv(model.Anthropic)).NewRelay(model.Route{Provider: model.Anthropic, Model: "chosen"}, &h.fakeAccount)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	h.Gateway = Open(t.Context(), listener, Config{
		Relays: map[string]http.RoundTripper{model.Anthropic: relay}, Redact: redact.New(ms.Key).String, Stop: func(cause error) { h.stopped <- cause },
	})
	t.Cleanup(func() { _ = h.Close() })
	return h
}

const helloRequest = `{"model":"asked","max_tokens":2000,"stream":true,"messages":[{"role":"user","content":"Hello"}]}`

// postRequest returns the response's status code and its streaming body.
func (h *testHarness) postRequest(url, key, body string) (int, *bufio.Reader) {
	req, _ := http.NewRequestWithContext(h.t.Context(), http.MethodPost, url, strings.NewReader(body))
	req.Header = http.Header{"X-Api-Key": {key}, "Anthropic-Version": {"2023-06-01"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _ = resp.Body.Close() })
	return resp.StatusCode, bufio.NewReader(resp.Body)
}

func (h *testHarness) callModel(body string) (int, *bufio.Reader) {
	return h.postRequest(h.BaseURL(model.Anthropic)+"/v1/messages", h.Token, body)
}

func (h *testHarness) readUntil(body *bufio.Reader, text string) {
	for {
		line, err := body.ReadString('\n')
		if strings.Contains(line, text) {
			return
		}
		if err != nil {
			h.t.Fatalf("the stream ended without %q: %v", text, err)
		}
	}
}

// The server finishes its reply only after the client has read the first event, so buffering would deadlock.
func TestStreamIsNotBuffered(t *testing.T) {
	read := make(chan struct{})
	h := newTestHarness(t, func(req ms.Request) ms.Reply {
		if req.Model != "chosen" {
			t.Errorf("the call went to the model %q", req.Model)
		}
		return ms.Reply{Text: "Hello there", BlockUntil: read}
	})
	_, body := h.callModel(helloRequest)
	h.readUntil(body, "text_delta")
	close(read)
	h.readUntil(body, "message_stop")
	if usage := <-h.settled; usage.Cost.Tokens != h.server.Bill().Total() {
		t.Errorf("settled %+v for the bill %+v", usage, h.server.Bill())
	}
}

func TestCloseSettlesTheOpenCalls(t *testing.T) {
	h := newTestHarness(t, func(ms.Request) ms.Reply { return ms.Reply{Text: "Hello", BlockUntil: make(chan struct{})} })
	_, body := h.callModel(helloRequest)
	h.readUntil(body, "text_delta")
	if err := h.Close(); err != nil || len(h.settled) != 1 || !(<-h.settled).Unknown {
		t.Errorf("the call was not charged in full (%v)", err)
	}
}

func TestOnlyTheAttemptTokenIsAccepted(t *testing.T) {
	h := newTestHarness(t, nil)
	other := newTestHarness(t, nil)
	for _, url := range []string{h.BaseURL(model.Anthropic) + "/v1/messages", h.ToolsURL()} {
		for _, key := range []string{"", ms.Key, other.Token} {
			if status, _ := h.postRequest(url, key, helloRequest); status != http.StatusUnauthorized {
				t.Errorf("%s answered the key %q with %d", url, key, status)
			}
		}
	}
}

func TestRefusalStopsTheAgentWithItsCause(t *testing.T) {
	h := newTestHarness(t, nil)
	h.reserveErr = job.Failf(job.CauseOverBudget, "spent")
	if status, _ := h.callModel(helloRequest); status != http.StatusPaymentRequired || len(h.stopped) != 1 || !errors.Is(<-h.stopped, h.reserveErr) {
		t.Errorf("got %d, or another cause", status)
	}
}

func TestInvalidRequestIsReportedWithoutStoppingTheAgent(t *testing.T) {
	h := newTestHarness(t, func(ms.Request) ms.Reply {
		return ms.Reply{Status: http.StatusBadRequest, Message: "prompt is too long"}
	})
	for request, expected := range map[string]string{
		helloRequest: "prompt is too long",
		`{"tools":[{"type":"web_search_20250305"}],` + helloRequest[1:]: "runs at the provider",
	} {
		status, body := h.callModel(request)
		h.readUntil(body, expected)
		if status != http.StatusBadRequest || len(h.stopped) > 0 {
			t.Errorf("%s: got %d, and %d stops", expected, status, len(h.stopped))
		}
	}
}

// BenchmarkStreamedCall makes a 100 KB call that streams for one second, alternately to the server directly and through
// the gateway.
func BenchmarkStreamedCall(b *testing.B) {
	h := newTestHarness(b, func(ms.Request) ms.Reply { return ms.Reply{Text: "Hello there", EventInterval: time.Second / 6} })
	request := strings.Replace(helloRequest, "Hello", strings.Repeat("word ", 20_000), 1)
	measureCall := func(url, key string) time.Duration {
		startTime := time.Now()
		status, body := h.postRequest(url+"/v1/messages", key, request)
		if _, err := io.Copy(io.Discard, body); err != nil || status != http.StatusOK {
			b.Fatal(status, err)
		}
		return time.Since(startTime)
	}
	var direct, metered time.Duration
	for b.Loop() {
		direct += measureCall(h.server.URL, ms.Key)
		metered += measureCall(h.BaseURL(model.Anthropic), h.Token)
		<-h.settled
	}
	b.ReportMetric(direct.Seconds()/float64(b.N), "s/direct-call")
	b.ReportMetric(100*float64(metered-direct)/float64(direct), "%added")
}
