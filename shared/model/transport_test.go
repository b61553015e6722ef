package model

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

// cacheableText exceeds the minimum length that the test models cache.
var cacheableText = strings.Repeat("Hello", 1000)

func TestSettledCostEqualsTheProviderBill(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, func(req ms.Request) ms.Reply {
			if req.Header.Get("Accept-Encoding") == "br" || strings.Contains(fmt.Sprint(req.Header), "attempt-token") {
				t.Errorf("the caller's headers were passed on: %v", req.Header)
			}
			return ms.Reply{Text: "Hello to you", OutputTokens: 77}
		})
		for _, stream := range []string{"true", "false", "true"} {
			body := buildRequestBody(format, `"stream":`+stream, `"cache_control":{"type":"ephemeral"}`)
			reply, err := h.postRelayed(format, strings.Replace(body, "Hello", cacheableText, 1))
			if err != nil || !strings.Contains(reply, "you") {
				t.Fatalf("stream %s: %q, %v", stream, reply, err)
			}
			h.checkBill(format)
		}
		if b := h.Bill(); b.CacheRead == 0 || b.Output != 3*77 {
			t.Errorf("bill %+v, expected cache reads and three replies", b)
		}
	})
}

func TestOutputLimitIsWhatWasGranted(t *testing.T) {
	const kept = `"metadata": {"big": 12345678901234567890123, "text": "\u00e9<"}`
	for _, c := range []struct {
		format      ms.Format
		fields, key string
		expected    int64
	}{
		{ms.Messages, `"max_tokens":128000`, "max_tokens", 4000},
		{ms.Messages, `"max_tokens":10`, "max_tokens", 10},
		{ms.Messages, `"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":31999}`, "thinking.budget_tokens", 2000},
		{ms.Messages, `"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":1500}`, "thinking.budget_tokens", 1500},
		{ms.Chat, `"n":1`, "max_completion_tokens", 4000},
		{ms.Chat, `"max_tokens":9e18`, "max_tokens", 4000},
		{ms.Chat, `"max_\u0074okens":9000`, "max_tokens", 4000},
		{ms.Chat, `"max_completion_tokens":-1`, "max_completion_tokens", 4000},
		{ms.Responses, `"max_output_tokens":null`, "max_output_tokens", 4000},
		{ms.Responses, `"store":false`, "max_output_tokens", 4000},
	} {
		var sent string
		h := newInMemoryHarness(t, func(req ms.Request) ms.Reply {
			sent = string(req.Body)
			return ms.Reply{Text: "on and on", OutputTokens: 1e6}
		})
		h.outputLimit = 4000
		if _, err := h.postRelayed(c.format, buildRequestBody(c.format, c.fields, kept)); err != nil {
			t.Fatal(err)
		}
		if actual := gjson.Get(sent, c.key).Int(); actual != c.expected || !strings.Contains(sent, kept) || h.Bill().Output > h.outputLimit {
			t.Errorf("%s: sent %s, expected %s = %d and the rest unchanged", c.fields, sent, c.key, c.expected)
		}
	}
}

func TestUnboundedRequestsAreNeverSent(t *testing.T) {
	part := func(key, part string) string { return `"` + key + `":[{"role":"user","content":[` + part + `]}]` }
	for _, c := range []struct {
		format           ms.Format
		fields, expected string
	}{
		{ms.Messages, `"tools":[{"type":"web_search_20250305","name":"web_search"}]`, "web_search"},
		{ms.Messages, `"mcp_servers":[{"type":"url"}]`, "mcp_servers"},
		{ms.Messages, `"speed":"fast"`, "speed"},
		{ms.Messages, `"max_tokens":1,"max_tokens":100000`, "repeated"},
		{ms.Messages, `"context_management":{"edits":[{"type":"compact_20260112"}]}`, "compact"},
		{ms.Messages, `"context_management":{"edits":[{"type":"\u0063ompact_20260112"}]}`, "compact"},
		{ms.Messages, part("messages", `{"type":"tool_result","content":[{"type":"image","source":{"type":"url"}}]}`), "url"},
		{ms.Messages, part("messages", `{"type":"document","source":{"type":"base64","data":"AA"}}`), "document"},
		{ms.Chat, `"n":2`, "sets n"},
		{ms.Chat, `"web_search_options":{}`, "web_search_options"},
		{ms.Chat, part("messages", `{"type":"image_url","image_url":{"url":"https://example.test/a.png"}}`), "URL"},
		{ms.Responses, `"previous_response_id":"resp_1"`, "previous_response_id"},
		{ms.Responses, `"conversation":{"id":"conv_1"}`, "conversation"},
		{ms.Responses, `"tools":[{"type":"namespace","tools":[{"type":"code_interpreter"}]}]`, "code_interpreter"},
		{ms.Responses, part("input", `{"type":"input_file","file_id":"file_1"}`), "input_file"},
		{ms.Responses, `"input":[{"id":"msg_1"}]`, "stored item"},
		{ms.Chat, `"broken`, "not plain JSON"},
		{"/v1/embeddings", `"input":"x"`, "not a known endpoint"},
		{"/v1/messages/batches", `"requests":[]`, "not a known endpoint"},
	} {
		h := newInMemoryHarness(t, nil)
		_, err := h.postRelayed(c.format, buildRequestBody(c.format, c.fields))
		expectFailure(t, err, job.CauseTaskFailed, c.expected)
		if h.RequestCount() != 0 || len(h.calls) != 0 {
			t.Errorf("%s was reserved or sent", c.fields)
		}
	}
}

func TestInputBound(t *testing.T) {
	reserved := func(fields string) job.Cost {
		h := newInMemoryHarness(t, newReplySequence())
		if _, err := h.postRelayed(ms.Messages, buildRequestBody(ms.Messages, fields)); err != nil {
			t.Fatal(err)
		}
		return h.calls[0].Input
	}
	// A tool's input is opaque data, even if it resembles a content part.
	const history = `"messages":[{"role":"user","content":"x"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","input":{"type":"file","content":[{"type":"input_file"}]}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]`
	if actual := reserved(history); actual.Tokens <= int64(len(history)) || int64(actual.Money) != actual.Tokens*4125 {
		t.Errorf("reserved %+v, expected a token for each byte at the price of a US-only cache write", actual)
	}
	if actual := reserved(`"cache_control":{"type":"ephemeral","ttl":"1h"}`); int64(actual.Money) != actual.Tokens*6600 {
		t.Errorf("reserved %+v, expected the price of an hour's cache", actual)
	}
	image := `"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"%s"}}]}]`
	tiny := reserved(fmt.Sprintf(image, "AA"))
	huge := reserved(fmt.Sprintf(image, strings.Repeat("A", 1<<20)))
	if tiny != huge || tiny.Tokens < imageAllowance {
		t.Errorf("images reserve %+v and %+v, expected the same allowance", tiny, huge)
	}
}

func TestCacheWritesHaveTheirOwnPrices(t *testing.T) {
	for format, c := range map[ms.Format]struct {
		usage    string
		expected job.Cost
	}{
		ms.Messages: {
			`{"input_tokens":1,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":10},"output_tokens":2}`,
			job.Cost{Tokens: 33, Money: 3000 + 20*3750 + 10*6000 + 2*15000},
		},
		ms.Responses: {
			`{"input_tokens":31,"input_tokens_details":{"cached_tokens":10,"cache_write_tokens":20},"output_tokens":2}`,
			job.Cost{Tokens: 33, Money: 5000 + 10*500 + 20*6250 + 2*30000},
		},
	} {
		h := newFixedResponseHarness(t, "application/json", `{"usage":`+c.usage+`}`)
		if _, err := h.postRelayed(format, buildRequestBody(format)); err != nil || h.spent != c.expected {
			t.Errorf("%s: spent %+v (%v), expected %+v", format, h.spent, err, c.expected)
		}
	}
}

// fakeAccount checks that the reservation covers the surcharge too.
func TestLongInputHasASurcharge(t *testing.T) {
	for _, c := range []struct {
		format   ms.Format
		id       string
		input    int
		expected job.Nanodollars
	}{
		{ms.Messages, "claude-haiku-5-5", 100_000, 100_000*100 + 1000*500},
		{ms.Messages, "claude-haiku-5-5", 100_001, 100_001*500 + 1000*2500},
		{ms.Messages, "claude-sonnet-4-6", 200_001, 200_001*3000 + 1000*15000},
		{ms.Responses, "gpt-5.6-sol", 272_000, 272_000*5000 + 1000*30000},
		{ms.Responses, "gpt-5.6-sol", 272_001, 272_001*10000 + 1000*45000},
	} {
		h := newFixedResponseHarness(t, "application/json", fmt.Sprintf(`{"usage":{"input_tokens":%d,"output_tokens":1000}}`, c.input))
		h.outputLimit = 1000
		request := fmt.Sprintf(`{"model":%q,"max_tokens":1000,"padding":%q}`, c.id, strings.Repeat("x", c.input))
		if _, err := h.postRelayed(c.format, request); err != nil || h.spent.Money != c.expected {
			t.Errorf("%+v: spent %+v (%v)", c, h.spent, err)
		}
	}
}

func TestSubscriptionRequiresAllowSubscription(t *testing.T) {
	const token = "made-up-subscription"
	env := map[string]string{SubscriptionVariable: token}
	p := FromEnv(func(name string) string { return env[name] })
	if _, err := p.ResolveRoute(Anthropic, "auto", "", false); err == nil || len(p.ListAvailable()) > 0 || p.redactKeys(token) == token {
		t.Errorf("others can use or see the subscription: %v, %v", p.ListAvailable(), err)
	}
	if r, err := p.ResolveRoute(Anthropic, "auto", "", true); err != nil || !r.Subscription || p.getRouteHost(r).describeModel(t.Context(), r.Model).HasPrice() {
		t.Errorf("got %+v, %v; expected the subscription, with no price", r, err)
	}
	env["ANTHROPIC_API_KEY"] = ms.Key
	p = FromEnv(func(name string) string { return env[name] })
	if r, err := p.ResolveRoute(Anthropic, "auto", "", true); err != nil || r.Subscription || !p.getRouteHost(r).describeModel(t.Context(), r.Model).HasPrice() {
		t.Errorf("got %+v, %v; expected the key, and a model with a price", r, err)
	}
}

func TestCountingTokensIsFree(t *testing.T) {
	h := newTestHarness(t, nil)
	h.reserveErr = job.Failf(job.CauseOverBudget, "spent")
	if reply, err := h.postRelayed(ms.Messages+"/count_tokens", buildRequestBody(ms.Messages, `"x":1`)); err != nil || !strings.Contains(reply, "input_tokens") {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestStreamIsForwardedBeforeItEnds(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		end := make(chan struct{})
		h := newTestHarness(t, newReplySequence(ms.Reply{Text: "headtail", BlockUntil: end}))
		resp, err := h.sendRelayed(t.Context(), format, buildRequestBody(format, `"stream":true`))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		stream := bufio.NewReader(resp.Body)
		for line := ""; !strings.Contains(line, "tail"); {
			line, err = stream.ReadString('\n')
			if err != nil {
				t.Fatal(err)
			}
		}
		close(end)
		if _, err := io.Copy(io.Discard, stream); err != nil {
			t.Fatal(err)
		}
		h.checkBill(format)
	})
}

func TestRepliesWithoutUsageAreUnknown(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, newReplySequence(
			ms.Reply{Text: "a", NoUsage: true}, ms.Reply{Text: "b", DropConnection: true}, ms.Reply{Text: "c", Status: 529, ErrorInStream: true},
			ms.Reply{Text: "abandoned", BlockUntil: make(chan struct{})}, ms.Reply{Text: "cancelled", BlockUntil: make(chan struct{})},
		))
		request := buildRequestBody(format, `"stream":true`)
		for _, expectsError := range []bool{false, true, false} {
			if _, err := h.postRelayed(format, request); (err != nil) != expectsError {
				t.Errorf("got error %v, expected one: %v", err, expectsError)
			}
		}
		resp, err := h.sendRelayed(t.Context(), format, request)
		if err != nil {
			t.Fatal(err)
		}
		_ = resp.Body.Close()
		_ = resp.Body.Close() // a second Close must not settle again

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		resp, err = h.sendRelayed(ctx, format, request)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		cancel()
		if _, err := io.Copy(io.Discard, resp.Body); !errors.Is(err, context.Canceled) {
			t.Errorf("reading a cancelled stream returned %v", err)
		}
		if h.unknownUsageCount != 5 {
			t.Errorf("%d of 5 calls were settled as unknown", h.unknownUsageCount)
		}
	})
}
