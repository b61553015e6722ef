package model

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/shared/job"
)

// newLocalServer serves responses by path, and replies to model calls.
func newLocalServer(t *testing.T, responses map[string]string) *fakePlatform {
	return newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if r.URL.Path == "/api/generate" {
			responses["/api/ps"] = responses["/api/ps after loading"]
		}
		if body, found := responses[r.URL.Path]; found {
			return fakeResponse{body: body}
		}
		return replyHi(r)
	}, localURL)
}

const noLoadedModel = `{"models":[]}`

// Sources: ShowResponse and ProcessModelResponse in api/types.go, and docs/context-length.mdx, of github.com/ollama/ollama;
// ModelCard of vLLM; GET /props of llama.cpp's server.
func TestContractLocalServersReportTheirWindow(t *testing.T) {
	const loadedModel = `{"models":[{"name":"other:latest","context_length":512},{"name":"m:latest","context_length":32768}]}`
	const maximumOnly = `{"model_info":{"llama.context_length":131072}}`
	for name, c := range map[string]struct {
		responses map[string]string
		expected  int64
	}{
		"vLLM":              {map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":16384}]}`}, 16384},
		"llama.cpp":         {map[string]string{"/props": `{"default_generation_settings":{"n_ctx":2048}}`}, 2048},
		"Ollama, loaded":    {map[string]string{"/api/ps": loadedModel, "/api/show": maximumOnly}, 32768},
		"Ollama, unloaded":  {map[string]string{"/api/ps": noLoadedModel, "/api/show": maximumOnly, "/api/ps after loading": loadedModel}, 32768},
		"Ollama, Modelfile": {map[string]string{"/api/ps": noLoadedModel, "/api/show": `{"parameters":"stop x\nnum_ctx      8192"}`}, 8192},
		"Ollama, setting":   {map[string]string{"/api/ps": noLoadedModel, "/api/show": `{"serving_context_length":64000}`}, 64000},
		"Ollama, no figure": {map[string]string{"/api/ps": noLoadedModel, "/api/show": maximumOnly}, 4096},
		"unknown":           {nil, 128_000},
	} {
		p := newLocalServer(t, c.responses)
		outputLimit := min(c.expected/4, 8192)
		if actual := p.newClient("openai/m", "").InputLimit(); actual != c.expected-outputLimit {
			t.Errorf("%s: the input limit is %d, expected a window of %d", name, actual, c.expected)
		}
		queryCount := len(p.requests)
		p.mustChat("openai/m", newHelloRequest())
		if len(p.requests) != queryCount+1 || p.getLastRequest().body.Get("max_tokens").Int() != outputLimit {
			t.Errorf("%s: after %d queries came %d requests, the last with %s", name, queryCount, len(p.requests)-queryCount, p.getLastRequest().body)
		}
	}
}

// Source: chatPrompt in server/prompt.go of github.com/ollama/ollama, which removes the oldest messages with no error.
func TestContractOllamaNeverGetsMoreThanItsWindow(t *testing.T) {
	p := newLocalServer(t, map[string]string{"/api/ps": `{"models":[{"name":"m","context_length":4096}]}`})
	digits := strings.Repeat("7", 4000) // a token each, although they take less than a third of the window's bytes
	longHistory := appendTurn(newHelloRequest(), Reply{Message: Message{Role: Assistant, Text: digits}})
	_, err := p.tryChat("openai/m", longHistory)
	if rejection, ok := errors.AsType[*RejectionError](err); !ok || !rejection.TooLong {
		t.Errorf("got %v, expected a rejection that makes the caller trim its history", err)
	}
	_, err = p.tryChat("openai/m", Request{Messages: []Message{{Role: User, Text: digits}}})
	expectFailure(t, err, job.CauseTaskFailed, "OLLAMA_CONTEXT_LENGTH")
	_, err = p.tryChat("openai/m", Request{System: digits, Messages: []Message{{Role: User, Text: "Hello"}}})
	expectFailure(t, err, job.CauseFatal, "4096 tokens")
	if len(p.calls) != 0 {
		t.Errorf("%d calls were sent", len(p.calls))
	}
	p.mustChat("openai/m", Request{Messages: []Message{{Role: User, Text: digits[:3300]}}})
	if limit := p.getLastRequest().body.Get("max_tokens").Int(); limit > 4096-3300 || !p.calls[0].IsFree {
		t.Errorf("the output limit is %d, and the reservation %+v", limit, p.calls[0])
	}
}

func TestServerIsAskedAgainAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var response fakeResponse
		p := newFakePlatform(t, func(recordedRequest) fakeResponse { return response }, localURL)
		for _, step := range []struct {
			delay            time.Duration
			status           int
			window, expected int64
		}{
			{0, http.StatusServiceUnavailable, 0, unknownContextWindow},
			{0, http.StatusOK, 4096, 4096},
			{0, http.StatusOK, 8192, 4096},
			{serverFactsTTL, http.StatusServiceUnavailable, 0, 4096},
			{0, http.StatusOK, 8192, 8192},
		} {
			time.Sleep(step.delay)
			response = fakeResponse{status: step.status, body: fmt.Sprintf(`{"data":[{"id":"m","max_model_len":%d}]}`, step.window)}
			if actual := p.providers.inspectModel(t.Context(), p.providers.getHost(OpenAI), "m").ContextWindow; actual != step.expected {
				t.Errorf("%+v: the window is %d", step, actual)
			}
		}
	})
}
