package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

// fakeAccount is an Account that checks the protocol of reservations and settlements.
type fakeAccount struct {
	t *testing.T
	// outputLimit caps each call's output tokens. If reserveErr is set, every reservation fails with it.
	outputLimit int64
	reserveErr  error

	mu                sync.Mutex
	openReservations  map[string]job.ModelCall
	calls             []job.ModelCall
	spent             job.Cost
	unknownUsageCount int
	waitReasons       []string
}

func newFakeAccount(t *testing.T) *fakeAccount {
	a := &fakeAccount{t: t, openReservations: map[string]job.ModelCall{}}
	t.Cleanup(func() {
		if len(a.openReservations) > 0 {
			t.Errorf("%d reservations were never settled", len(a.openReservations))
		}
		if n := len(a.waitReasons); n > 0 && a.waitReasons[n-1] != "" {
			t.Errorf("the wait %q never ended", a.waitReasons[n-1])
		}
	})
	return a
}

func (a *fakeAccount) Reserve(_ context.Context, call job.ModelCall) (int64, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reserveErr != nil {
		return 0, a.reserveErr
	}
	call.MaxOutput = min(call.MaxOutput, cmp.Or(a.outputLimit, call.MaxOutput))
	a.openReservations[call.ID] = call
	a.calls = append(a.calls, call)
	return call.MaxOutput, nil
}

func (a *fakeAccount) Settle(ctx context.Context, usage job.Usage) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	call, ok := a.openReservations[usage.CallID]
	if !ok || ctx.Err() != nil {
		a.t.Errorf("settled %+v with no open reservation, or with a dead context (%v)", usage, ctx.Err())
	}
	maxCost := call.Input.Add(job.Cost{Tokens: call.MaxOutput, Money: job.Nanodollars(call.MaxOutput) * call.OutputPrice})
	if usage.Cost.Tokens > maxCost.Tokens || usage.Cost.Money > maxCost.Money {
		a.t.Errorf("the call cost %+v, but only %+v was reserved", usage.Cost, maxCost)
	}
	if usage.Unknown {
		a.unknownUsageCount++
	}
	delete(a.openReservations, usage.CallID)
	a.spent = a.spent.Add(usage.Cost)
	return nil
}

func (a *fakeAccount) SetWaitReason(reason string, _ time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if reason != "" && len(a.openReservations) > 0 {
		a.t.Errorf("a reservation is held while waiting for %q", reason)
	}
	a.waitReasons = append(a.waitReasons, reason)
}

// testHarness combines a scripted server, the Providers that call it, and an account.
type testHarness struct {
	*ms.Server
	*fakeAccount
	providers *Providers
}

func newTestHarness(t *testing.T, script func(ms.Request) ms.Reply) testHarness {
	s := ms.Start(t, script)
	return testHarness{s, newFakeAccount(t), FromEnv(s.Getenv(Anthropic, OpenAI))}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (n roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return n(r) }

// newInMemoryHarness returns a harness without sockets, which can run with a fake clock.
func newInMemoryHarness(t *testing.T, script func(ms.Request) ms.Reply) testHarness {
	s := ms.New(t, script)
	s.URL = "http://scripted.test"
	return testHarness{s, newFakeAccount(t), newInMemoryProviders(s)}
}

func newInMemoryProviders(s *ms.Server) *Providers {
	p := FromEnv(s.Getenv(Anthropic, OpenAI))
	p.httpTransport = newHandlerTransport(s)
	return p
}

func newHandlerTransport(h http.Handler) roundTripFunc {
	return func(r *http.Request) (resp *http.Response, _ error) {
		recorder := httptest.NewRecorder()
		defer func() {
			if recovered := recover(); recovered != nil && recovered != http.ErrAbortHandler { //nolint:errorlint // A panic's value is not wrapped.
				panic(recovered)
			}
			resp = recorder.Result()
		}()
		h.ServeHTTP(recorder, r)
		return nil, nil
	}
}

// newFixedResponseHarness returns a harness whose server always responds with body.
func newFixedResponseHarness(t *testing.T, contentType, body string) testHarness {
	h := newInMemoryHarness(t, nil)
	h.providers.httpTransport = newHandlerTransport(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		writer.Header().Set("Content-Type", contentType)
		fmt.Fprint(writer, body)
	}))
	return h
}

var echoTool = Tool{Name: "echo", Description: "Echo.", Schema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)}

func newHelloRequest() Request {
	return Request{System: "Be brief.", Tools: []Tool{echoTool}, Messages: []Message{{Role: User, Text: "Hello"}}}
}

func (h testHarness) newClient(name, fallback string) Client {
	h.t.Helper()
	c, err := h.providers.NewClient(h.t.Context(), name, fallback, h.fakeAccount)
	if err != nil {
		h.t.Fatal(err)
	}
	return c
}

func (h testHarness) sendChat(format ms.Format) (Reply, error) {
	return h.newClient(format.Model(), "").Chat(h.t.Context(), newHelloRequest())
}

// buildRequestBody returns a minimal request in format, plus extraFields.
func buildRequestBody(format ms.Format, extraFields ...string) string {
	_, id, _ := strings.Cut(format.Model(), "/")
	fields := append([]string{fmt.Sprintf(`"model":%q`, id)}, extraFields...)
	if text := strings.Join(extraFields, ""); !strings.Contains(text, `"messages"`) && !strings.Contains(text, `"input"`) {
		key := map[bool]string{true: "input", false: "messages"}[format == ms.Responses]
		fields = append(fields, `"`+key+`":[{"role":"user","content":"Hello"}]`)
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// sendRelayed sends a request as an external agent would: to another host, with its own token.
func (h testHarness) sendRelayed(ctx context.Context, format ms.Format, body string) (*http.Response, error) {
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://gateway.test"+string(format)+"?beta=true", strings.NewReader(body))
	req.Header = http.Header{"Authorization": {"Bearer attempt-token"}, "Anthropic-Version": {"2023-06-01"}, "Accept-Encoding": {"br"}}
	provider := OpenAI
	if strings.HasPrefix(string(format), string(ms.Messages)) {
		provider = Anthropic
	}
	return h.providers.NewRelay(Route{Provider: provider}, h.fakeAccount).RoundTrip(req)
}

func (h testHarness) postRelayed(format ms.Format, body string) (string, error) {
	resp, err := h.sendRelayed(h.t.Context(), format, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return string(data), err
}

// checkBill compares the account with the server's own bill.
func (h testHarness) checkBill(format ms.Format) {
	h.t.Helper()
	m, _ := h.providers.ResolveModel(format.Model())
	b := h.Bill()
	p := m.getListPrice(0)
	money := b.Input*int64(p.Input) + b.CacheRead*int64(p.CacheRead) + b.CacheWrite*int64(p.CacheWrite) + b.Output*int64(p.Output)
	if expected := (job.Cost{Tokens: b.Total(), Money: job.Nanodollars(money)}); h.spent != expected || h.unknownUsageCount != 0 {
		h.t.Errorf("spent %+v with %d unknown calls, but the bill %+v comes to %+v", h.spent, h.unknownUsageCount, b, expected)
	}
}

func expectFailure(t *testing.T, err error, cause job.Cause, substring string) {
	t.Helper()
	f, ok := errors.AsType[*job.Failure](err)
	if !ok || f.Cause != cause || !strings.Contains(f.Reason, substring) {
		t.Fatalf("got %#v (%v), expected a %s failure about %q", f, err, cause, substring)
	}
	if strings.Contains(err.Error(), ms.Key) {
		t.Errorf("the key is in %q", err)
	}
}

// newReplySequence returns a script that sends replies in order, regardless of the conversation, and then succeeds.
func newReplySequence(replies ...ms.Reply) func(ms.Request) ms.Reply {
	var mu sync.Mutex
	return func(ms.Request) ms.Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return ms.ReplyText("Fine.")
		}
		reply := replies[0]
		replies = replies[1:]
		return reply
	}
}

func decodeMessage(t *testing.T, text string) (message Message) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &message); err != nil {
		t.Fatal(err)
	}
	return message
}

// copyThroughJSON returns message as a resumed job would read it.
func copyThroughJSON(t *testing.T, message Message) Message {
	t.Helper()
	data, err := json.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return decodeMessage(t, string(data))
}
