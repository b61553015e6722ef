package model

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

func appendToolResults(req Request, reply Reply, text string) Request {
	next := Message{Role: User}
	for _, call := range reply.Calls {
		next.Results = append(next.Results, ToolResult{ID: call.ID, Text: text})
	}
	req.Messages = append(req.Messages, reply.Message, next)
	return req
}

func TestConversationWithToolsAndReasoning(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Stray: 1")
		t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Stray: 1")
		var last ms.Request
		h := newTestHarness(t, func(req ms.Request) ms.Reply {
			last = req
			return ms.Reply{Thinking: "Hmm.", Text: "Två anrop.", Calls: []ms.Call{ms.NewCall("echo", ms.Args{"text": "é"}), {Name: "echo"}}}
		})
		client := h.newClient(format.Model(), "")
		req := newHelloRequest()
		req.Messages[0].Text = cacheableText
		for range 6 {
			reply, err := client.Chat(t.Context(), req)
			if err != nil || reply.Truncated || reply.Text != "Två anrop." || len(reply.Calls) != 2 ||
				reply.Calls[0].Input != `{"text":"é"}` || reply.Calls[1].Input != "{}" {
				t.Fatalf("got %+v, %v", reply, err)
			}
			reply.Message = copyThroughJSON(t, reply.Message)
			req = appendToolResults(req, reply, strings.Repeat("result ", 100))
		}
		if last.Format != format || last.System != "Be brief." || !last.HasTool("echo") || last.Turn != 5 ||
			len(last.Results) != 2 || last.Messages[1].Thinking != "Hmm." || last.Header.Get("X-Stray") != "" {
			t.Errorf("the last request was %s", last.Body)
		}
		if b := h.Bill(); b.CacheRead < 2*(b.Input+b.CacheWrite) {
			t.Errorf("bill %+v, expected most input from the cache", b)
		}
		h.checkBill(format)
	})
}

func TestStoredConversationResumesInAnyFormat(t *testing.T) {
	h := newTestHarness(t, ms.ReplyInOrder(
		ms.Reply{Calls: []ms.Call{{ID: "functions.echo:0", Name: "echo", Input: `{"text": oops`}, {ID: "same", Name: "echo", Input: "[]"}}},
		ms.Reply{Text: " \n", Calls: []ms.Call{{ID: "same", Name: "echo", Input: "{}"}}},
		ms.Reply{}, ms.Reply{},
	))
	req := newHelloRequest()
	for _, format := range []ms.Format{ms.Chat, ms.Messages, ms.Responses, ms.Messages, ms.Chat} {
		reply, err := h.newClient(format.Model(), "").Chat(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := json.Marshal(appendToolResults(req, reply, "").Messages)
		req.Messages = nil
		if err := json.Unmarshal(stored, &req.Messages); err != nil {
			t.Fatal(err)
		}
	}
	if actual := req.Messages[9].Text; actual != "Done." {
		t.Errorf("the fifth reply is %q", actual)
	}
}

func TestTruncatedReplyLosesOnlyItsLastCall(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		calls := []ms.Call{ms.NewCall("echo", ms.Args{"text": "whole"}), ms.NewCall("echo", ms.Args{"text": "half"})}
		h := newTestHarness(t, ms.ReplyInOrder(ms.Reply{Thinking: "Hmm.", Calls: calls, OutputTokens: 1e6}))
		reply, err := h.sendChat(format)
		if err != nil || !reply.Truncated || len(reply.Calls) != 1 || reply.Calls[0].Input != calls[0].Input {
			t.Fatalf("got %+v, %v", reply, err)
		}
		if _, err := h.newClient(format.Model(), "").Chat(t.Context(), appendToolResults(newHelloRequest(), reply, "ok")); err != nil {
			t.Error(err)
		}
		h.checkBill(format)
	})
}

func TestRejectionsFailImmediatelyAndCostNothing(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		for _, c := range []struct {
			reply     ms.Reply
			cause     job.Cause
			substring string
		}{
			{ms.Reply{Status: 401, Message: "bad key " + ms.Key}, job.CauseFatal, "_API_KEY"},
			{ms.Reply{Status: 403}, job.CauseFatal, "_API_KEY"},
			{ms.Reply{Status: 404}, job.CauseFatal, "_BASE_URL"},
			{ms.Reply{Status: 308}, job.CauseFatal, "_BASE_URL"},
			{ms.Reply{Status: 400, Message: "Your credit balance is too low"}, job.CauseFatal, "_API_KEY has no credit"},
			{ms.Reply{Status: 429, Message: "insufficient_quota"}, job.CauseFatal, "_API_KEY has no credit"},
			{ms.Reply{Status: 422, Message: "odd\n\x1b[2Jinput"}, job.CauseTaskFailed, "odd [2Jinput"},
			{ms.Reply{Status: 400, Message: "prompt is too long: 300000 tokens"}, job.CauseTaskFailed, "too long"},
			{ms.Reply{Status: 400, Code: "context_length_exceeded", Message: "over the context window", ErrorInStream: true}, job.CauseTaskFailed, "too long"},
		} {
			h := newTestHarness(t, newReplySequence(c.reply))
			_, err := h.sendChat(format)
			expectFailure(t, err, c.cause, c.substring)
			rejection, _ := errors.AsType[*RejectionError](err)
			if rejection.TooLong != (c.substring == "too long") || strings.Contains(string(rejection.Body), ms.Key) || len(h.waitReasons) > 0 {
				t.Errorf("%+v: got %+v after waits %q", c.reply, rejection, h.waitReasons)
			}
			h.checkBill(format)
		}
	})
}

func TestBudgetFailureSurvivesTheSDK(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, nil)
		h.reserveErr = job.Failf(job.CauseOverBudget, "the budget is spent")
		_, err := h.sendChat(format)
		expectFailure(t, err, job.CauseOverBudget, "the budget is spent")
		if h.RequestCount() != 0 {
			t.Error("the call was sent")
		}
	})
}

func TestOfficialOpenAIGetsResponses(t *testing.T) {
	h := newInMemoryHarness(t, newReplySequence())
	h.providers = FromEnv(newGetenv("OPENAI_API_KEY=" + ms.Key))
	var urls []string
	h.providers.httpTransport = roundTripFunc(func(req *http.Request) (*http.Response, error) {
		urls = append(urls, req.URL.String())
		return newHandlerTransport(h.Server)(req)
	})
	if _, err := h.newClient("auto", "").Chat(t.Context(), newHelloRequest()); err != nil || len(urls) != 1 || urls[0] != "https://api.openai.com/v1/responses" {
		t.Errorf("called %q: %v", urls, err)
	}
}

func TestLocalModelGetsTheLegacyLimitField(t *testing.T) {
	var sent []byte
	h := newTestHarness(t, func(req ms.Request) ms.Reply {
		sent = req.Body
		return ms.ReplyText("Hi")
	})
	_, err := h.newClient("openai/org/coder:7b", "").Chat(t.Context(), newHelloRequest())
	if err != nil || gjson.GetBytes(sent, "max_tokens").Int() != 8192 || h.spent != (job.Cost{Tokens: h.Bill().Total()}) {
		t.Errorf("sent %s and spent %+v: %v", sent, h.spent, err)
	}
}

func TestNonstandardCompatibleStreamIsParsed(t *testing.T) {
	call := func(id, text string) string {
		return `data:{"id":"` + id + `","choices":[{"delta":{"tool_calls":[{"index":0,"id":"` + id +
			`","function":{"name":"echo","arguments":"{\"text\":\"` + text + `\"}"}}]}}]}` + "\r\n\r\n"
	}
	h := newFixedResponseHarness(t, "text/plain", ": warming up\r\n\r\n"+call("a", "one")+call("b", "two")+
		`data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":5,"completion_tokens":2,"total_tokens":9}}`)
	reply, err := h.sendChat(ms.Chat)
	if err != nil || len(reply.Calls) != 2 || reply.Calls[1].Input != `{"text":"two"}` || h.spent.Tokens != 9 {
		t.Errorf("got %+v, %v, and spent %+v", reply, err, h.spent)
	}
}

func TestWebPageAtTheBaseURLIsFatal(t *testing.T) {
	_, err := newFixedResponseHarness(t, "text/html", "<html>Sign in</html>").sendChat(ms.Chat)
	expectFailure(t, err, job.CauseFatal, "OPENAI_BASE_URL")
}
