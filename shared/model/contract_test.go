package model

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// Contract tests replay what a platform's documents or source say it sends, and check what it requires in return. No
// request leaves the process.

// recordedRequest is a request that a fakePlatform has received.
type recordedRequest struct {
	*http.Request
	body gjson.Result
}

// fakeResponse has status 200 by default. A body that starts with "data:" or "event:" is a stream.
type fakeResponse struct {
	status int
	header http.Header
	body   string
}

// fakePlatform is a testHarness whose requests go to a function, whatever their host.
type fakePlatform struct {
	testHarness
	requests []recordedRequest
}

func newFakePlatform(t *testing.T, respond func(recordedRequest) fakeResponse, variables ...string) *fakePlatform {
	p := &fakePlatform{testHarness: testHarness{fakeAccount: newFakeAccount(t), providers: FromEnv(newGetenv(variables...))}}
	p.providers.httpTransport = newHandlerTransport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(cmp.Or[io.Reader](r.Body, http.NoBody))
		request := recordedRequest{r, gjson.ParseBytes(body)}
		p.requests = append(p.requests, request)
		response := respond(request)
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(response.body, "data:") || strings.HasPrefix(response.body, "event:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		for name := range response.header {
			w.Header().Set(name, response.header.Get(name))
		}
		w.WriteHeader(cmp.Or(response.status, http.StatusOK))
		fmt.Fprint(w, response.body)
	}))
	return p
}

func (p *fakePlatform) getLastRequest() recordedRequest { return p.requests[len(p.requests)-1] }

func (p *fakePlatform) tryChat(name string, req Request) (Reply, error) {
	p.t.Helper()
	return p.newClient(name, "").Chat(p.t.Context(), req)
}

func (p *fakePlatform) mustChat(name string, req Request) Reply {
	p.t.Helper()
	reply, err := p.tryChat(name, req)
	if err != nil {
		p.t.Fatal(err)
	}
	return reply
}

// expectFields takes pairs of a path in the body and its JSON value, which is empty for a field that must be absent.
func (r recordedRequest) expectFields(t *testing.T, pathsAndValues ...string) {
	t.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		if actual := r.body.Get(pathsAndValues[i]).Raw; actual != pathsAndValues[i+1] {
			t.Errorf("%s is %s, expected %s, in %s", pathsAndValues[i], actual, pathsAndValues[i+1], r.body.Raw)
		}
	}
}

func (r recordedRequest) expectTarget(t *testing.T, url string, namesAndValues ...string) {
	t.Helper()
	if r.URL.String() != url {
		t.Errorf("called %s, expected %s", r.URL, url)
	}
	for i := 0; i < len(namesAndValues); i += 2 {
		if actual := r.Header.Get(namesAndValues[i]); actual != namesAndValues[i+1] {
			t.Errorf("the header %s is %q, expected %q", namesAndValues[i], actual, namesAndValues[i+1])
		}
	}
}

func formatStream(events ...string) fakeResponse {
	var body strings.Builder
	for _, event := range events {
		if kind := gjson.Get(event, "type").Str; kind != "" {
			body.WriteString("event: " + kind + "\n")
		}
		body.WriteString("data: " + event + "\n\n")
	}
	return fakeResponse{body: body.String()}
}

// listMessagesEvents returns a reply of 1,000 input and 100 output tokens. endDelta has its stop reason.
func listMessagesEvents(extraUsage, endDelta string) []string {
	return []string{
		`{"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":1000,"output_tokens":1` + extraUsage + `}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hi"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":` + cmp.Or(endDelta, `{"stop_reason":"end_turn"}`) + `,"usage":{"output_tokens":100}}`,
		`{"type":"message_stop"}`,
	}
}

func formatChatStream(deltas ...string) fakeResponse {
	var events []string
	for _, delta := range deltas {
		events = append(events, `{"choices":[{"delta":`+delta+`}]}`)
	}
	const end = `{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000,"completion_tokens":100,"cost":0.0042}}`
	return formatStream(append(events, end, "[DONE]")...)
}

func formatResponsesStream(content string) fakeResponse {
	return formatStream(`{"type":"response.created"}`, `{"type":"response.completed","response":{"status":"completed",`+
		`"output":[{"type":"message","role":"assistant","content":[`+content+`]}],"usage":{"input_tokens":1000,"output_tokens":100}}}`)
}

// replyHi replies in the format of the request's path, and has no other endpoint.
func replyHi(r recordedRequest) fakeResponse {
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"), strings.HasSuffix(r.URL.Path, "RawPredict"):
		return formatStream(listMessagesEvents("", "")...)
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		return formatChatStream(`{"content":"Hi"}`)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		return formatResponsesStream(`{"type":"output_text","text":"Hi"}`)
	}
	return fakeResponse{status: http.StatusNotFound}
}

// respondToCalls answers every model call with response.
func respondToCalls(response fakeResponse) func(recordedRequest) fakeResponse {
	return func(r recordedRequest) fakeResponse {
		if r.Method == http.MethodGet {
			return fakeResponse{status: http.StatusNotFound}
		}
		return response
	}
}

// appendTurn returns req continued with reply, and with the result "ok" for each of its calls.
func appendTurn(req Request, reply Reply) Request { return appendToolResults(req, reply, "ok") }

const (
	anthropicKey  = "ANTHROPIC_API_KEY=made-up-key"
	openAIKey     = "OPENAI_API_KEY=made-up-key"
	geminiKey     = "GEMINI_API_KEY=made-up-key"
	openRouterKey = "OPENROUTER_API_KEY=made-up-key"
	localURL      = "OPENAI_BASE_URL=http://local.test/v1"
	madeUpBearer  = "Bearer made-up-key"
)

// Sources: DefaultClientOptions in client.go of anthropic-sdk-go and of openai-go; foundry/foundry.go and azure/azure.go there.
func TestContractURLsAndHeaders(t *testing.T) {
	for _, c := range []struct {
		variables  []string
		url, model string
		headers    []string
	}{
		{
			[]string{anthropicKey, "ANTHROPIC_AUTH_TOKEN=unused", "ANTHROPIC_WORKSPACE_ID=wrkspc_1"}, "https://api.anthropic.com/v1/messages", largeClaude,
			[]string{"X-Api-Key", "made-up-key", "Authorization", "", "Anthropic-Workspace-Id", "wrkspc_1"},
		},
		{
			[]string{"ANTHROPIC_AUTH_TOKEN=made-up-key", "ANTHROPIC_BASE_URL=https://gateway.test/a/", "ANTHROPIC_CUSTOM_HEADERS=X-Team: a: b\r\n\nX-Route:eu"},
			"https://gateway.test/a/v1/messages", largeClaude, []string{"X-Api-Key", "", "Authorization", madeUpBearer, "X-Team", "a: b", "X-Route", "eu"},
		},
		{
			[]string{"ANTHROPIC_BASE_URL=https://gateway.test", "ANTHROPIC_CUSTOM_HEADERS=X-Gateway-Key: made-up-key"},
			"https://gateway.test/v1/messages", largeClaude, []string{"X-Api-Key", "", "X-Gateway-Key", "made-up-key"},
		},
		{
			[]string{anthropicKey, "CLAUDE_CODE_USE_FOUNDRY=1", "ANTHROPIC_FOUNDRY_RESOURCE=r", "ANTHROPIC_FOUNDRY_API_KEY=foundry-key"},
			"https://r.services.ai.azure.com/anthropic/v1/messages", largeClaude, []string{"X-Api-Key", "foundry-key"},
		},
		{
			[]string{openAIKey, geminiKey, "OPENAI_ORG_ID=o", "OPENAI_PROJECT_ID=p", "OPENAI_CUSTOM_HEADERS=X-Team: a"}, "https://api.openai.com/v1/responses", largeGPT,
			[]string{"Authorization", madeUpBearer, "Openai-Organization", "o", "Openai-Project", "p", "X-Team", "a"},
		},
		{
			[]string{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com/", "AZURE_OPENAI_API_KEY=made-up-key"},
			"https://r.openai.azure.com/openai/v1/responses", largeGPT, []string{"Api-Key", "made-up-key", "Authorization", ""},
		},
		{
			[]string{openAIKey, "OPENAI_BASE_URL=https://r.openai.azure.com/openai/deployments/d?api-version=2024-10-21"},
			"https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21", largeGPT, nil,
		},
		{[]string{openRouterKey}, "https://openrouter.ai/api/v1/chat/completions", "anthropic/claude-sonnet-5.6", []string{"Authorization", madeUpBearer}},
		{[]string{geminiKey}, "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", "gemini-4-hydrogen", []string{"Authorization", madeUpBearer}},
	} {
		p := newFakePlatform(t, replyHi, c.variables...)
		p.mustChat("auto", newHelloRequest())
		p.getLastRequest().expectTarget(t, c.url, c.headers...)
		p.getLastRequest().expectFields(t, "model", `"`+c.model+`"`)
		if len(p.requests) != 1 || p.spent.Money == 0 || p.calls[0].UsesHighestPrice || p.providers.redactKeys("made-up-key foundry-key") == "made-up-key foundry-key" {
			t.Errorf("%q: %d requests, the reservation %+v, and the secrets %q", c.variables, len(p.requests), p.calls[0], p.providers.ListSecrets())
		}
	}
}

// Source: the table of thinking parameters in skills/claude-api/SKILL.md of github.com/anthropics/skills.
func TestContractThinkingLevels(t *testing.T) {
	for _, c := range []struct {
		variable, name string
		level          Thinking
		fields         []string
	}{
		{anthropicKey, "anthropic/claude-sonnet-5-6", ThinkingHigh, []string{"thinking", `{"type":"adaptive"}`, "output_config", `{"effort":"high"}`}},
		{anthropicKey, "anthropic/claude-sonnet-4-6", ThinkingMedium, []string{"thinking", `{"type":"adaptive"}`, "output_config", `{"effort":"medium"}`}},
		{anthropicKey, "anthropic/claude-haiku-5-5", ThinkingLow, []string{"output_config", `{"effort":"low"}`}},
		{anthropicKey, "anthropic/claude-opus-9", ThinkingHigh, []string{"thinking", `{"type":"adaptive"}`}},
		{anthropicKey, "anthropic/claude-sonnet-5-6", ThinkingDefault, []string{"thinking", "", "output_config", ""}},
		{anthropicKey, "anthropic/claude-haiku-4-5", ThinkingHigh, []string{"thinking.type", `"enabled"`, "thinking.budget_tokens", "16000", "output_config", ""}},
		{anthropicKey, "anthropic/claude-haiku-4-5", ThinkingLow, []string{"thinking", ""}},
		{openAIKey, "openai/gpt-6.2-sol", ThinkingHigh, []string{"reasoning", `{"effort":"high"}`, "include", `["reasoning.encrypted_content"]`}},
		{openAIKey, "openai/gpt-6.2-sol", ThinkingDefault, []string{"reasoning", ""}},
		{openAIKey, "openai/gpt-4.1", ThinkingHigh, []string{"reasoning", "", "include", ""}},
		{geminiKey, "auto", ThinkingHigh, []string{"reasoning_effort", `"high"`}},
		{openRouterKey, "auto", ThinkingHigh, []string{"reasoning", `{"effort":"high"}`, "reasoning_effort", ""}},
		// Ollama rejects a level for a model that does not think: ChatHandler in server/routes.go.
		{localURL, "openai/coder", ThinkingHigh, []string{"reasoning", "", "reasoning_effort", ""}},
	} {
		p := newFakePlatform(t, replyHi, c.variable)
		req := newHelloRequest()
		req.Thinking = c.level
		p.mustChat(c.name, req)
		p.getLastRequest().expectFields(t, c.fields...)
	}
}

// Sources: skills/claude-api/shared/error-codes.md of github.com/anthropics/skills, platform.claude.com/docs/en/api/rate-limits,
// and the servers' own messages.
func TestContractErrorsOfEveryTaskAreFatal(t *testing.T) {
	const badRequest = `{"type":"error","error":{"type":"invalid_request_error","message":%q}}`
	for _, c := range []struct {
		variable, name     string
		status             int
		template, expected string
	}{
		{anthropicKey, "auto", 429, `{"error":{"type":"rate_limit_error","message":%q,"details":{"error_code":"enforced_spend_limit_reached"}}}`, "You will regain access on 2027-02-01"},
		{anthropicKey, "auto", 400, badRequest, "anthropic-workspace-id is required for this key"},
		{anthropicKey, "auto", 400, badRequest, "In order to access this model, your organization or workspace must have data retention enabled."},
		{anthropicKey, "auto", 400, badRequest, "Unexpected value(s) `x` for the `anthropic-beta` header."},
		{openAIKey, "auto", 400, badRequest, "Unsupported parameter: 'prompt_cache_key'"},
		{geminiKey, "auto", 400, `[{"error":{"code":400,"message":%q,"status":"INVALID_ARGUMENT"}}]`, "API key not valid. Please pass a valid API key."},
		{geminiKey, "auto", 429, `[{"error":{"code":429,"message":%q,"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}]`, "You exceeded your quota"},
		{openRouterKey, "auto", 401, `{"error":{"code":401,"message":"Provider returned error","metadata":{"raw":%q}}}`, "the upstream key is revoked"},
		{localURL, "openai/m", 400, `{"error":{"message":%q}}`, "registry.ollama.ai/library/m does not support tools"},
		{localURL, "openai/m", 500, `{"error":{"code":500,"message":%q}}`, "tools param requires --jinja flag"},
		{localURL, "openai/m", 400, `{"object":"error","message":%q}`, "tool choice requires --enable-auto-tool-choice"},
		{localURL, "openai/m", 403, `%s`, "RBAC: access denied"},
	} {
		p := newFakePlatform(t, respondToCalls(fakeResponse{status: c.status, body: fmt.Sprintf(c.template, c.expected)}), c.variable)
		_, err := p.tryChat(c.name, newHelloRequest())
		expectFailure(t, err, job.CauseFatal, c.expected)
		if len(p.calls) != 1 || p.spent != (job.Cost{}) {
			t.Errorf("%q took %d calls and cost %+v", c.expected, len(p.calls), p.spent)
		}
	}
}

// Sources: RefusalStopDetails in message.go of anthropic-sdk-go; ChatCompletionChunk and ResponseOutputRefusal in openai-go.
func TestContractRefusalHasItsReason(t *testing.T) {
	const anthropicRefusal = `{"stop_reason":"refusal","stop_details":{"type":"refusal","category":"cyber","explanation":"This could enable\ncyber harm."}}`
	for _, c := range []struct {
		variable, name string
		response       fakeResponse
		expected       string
	}{
		{anthropicKey, autoSmall, formatStream(listMessagesEvents("", anthropicRefusal)...), "This could enable cyber harm. (cyber)"},
		{openAIKey, autoSmall, formatResponsesStream(`{"type":"refusal","refusal":"I cannot help."}`), "I cannot help."},
		{localURL, "openai/m", formatChatStream(`{"refusal":"I cannot"}`, `{"refusal":" help."}`), "I cannot help."},
		{localURL, "openai/m", formatStream(`{"choices":[{"delta":{},"finish_reason":"content_filter"}]}`, "[DONE]"), "no explanation (content_filter)"},
		{openAIKey, autoSmall, fakeResponse{status: 400, body: `{"error":{"code":"content_filter","message":"The prompt was filtered."}}`}, "The prompt was filtered."},
	} {
		p := newFakePlatform(t, respondToCalls(c.response), c.variable)
		_, err := p.tryChat(c.name, newHelloRequest())
		expectFailure(t, err, job.CauseRefused, c.expected)
		if len(p.calls) != 1 {
			t.Errorf("%q took %d calls", c.expected, len(p.calls))
		}
	}
}

// Source: the data residency row of skills/claude-api/shared/claude-platform-on-aws.md in github.com/anthropics/skills.
func TestContractUSOnlyInferenceHasASurcharge(t *testing.T) {
	for geography, expected := range map[string]job.Nanodollars{"global": 3_000_000, "us": 3_300_000} {
		p := newFakePlatform(t, respondToCalls(formatStream(listMessagesEvents(`,"inference_geo":"`+geography+`"`, "")...)), anthropicKey)
		p.mustChat("auto", newHelloRequest())
		if p.spent.Money != expected || p.calls[0].OutputPrice != 11_000 {
			t.Errorf("%s: reserved %+v and spent %+v, expected %d", geography, p.calls[0], p.spent, expected)
		}
	}
}

// Source: "preserved thinking" in skills/claude-api/shared/error-codes.md of github.com/anthropics/skills.
func TestContractStaleThinkingIsRemovedOnce(t *testing.T) {
	p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if strings.Contains(r.body.Raw, `"signature":"other-account"`) {
			return fakeResponse{status: 400, body: `{"error":{"message":"messages.1.content.0: Invalid ` + "`signature` in `thinking`" + ` block."}}`}
		}
		return replyHi(r)
	}, anthropicKey)
	req := appendTurn(newHelloRequest(), Reply{Message: decodeMessage(t, `{"role":"assistant","text":"Hm","native":{"model":"anthropic/claude-sonnet-5-6",`+
		`"format":"/v1/messages","parts":[{"type":"thinking","thinking":"","signature":"other-account"},{"type":"text","text":"Hm"}]}}`)})
	p.mustChat("auto", req)
	p.mustChat("auto", req)
	p.getLastRequest().expectFields(t, "messages.1.content.#.type", `["text"]`)
	if len(p.requests) != 3 {
		t.Errorf("sent %d requests, expected one rejection and two replies", len(p.requests))
	}
}

// Source: the MaxTokens field of ChatCompletionNewParams in openai-go, which reasoning models do not accept.
func TestContractReasoningDeploymentRejectsMaxTokens(t *testing.T) {
	p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if r.body.Get("max_tokens").Exists() {
			return fakeResponse{status: 400, body: `{"error":{"code":"unsupported_parameter","message":` +
				`"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}}`}
		}
		return replyHi(r)
	}, localURL)
	for _, name := range []string{"openai/gpt-7", "openai/production", "openai/production"} {
		p.mustChat(name, newHelloRequest())
	}
	p.getLastRequest().expectFields(t, "max_completion_tokens", "8192")
	if len(p.calls) != 4 {
		t.Errorf("made %d calls, expected a single rejection", len(p.calls))
	}
}

func TestContractDeploymentWithoutReasoning(t *testing.T) {
	p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if r.body.Get("reasoning").Exists() {
			return fakeResponse{status: 400, body: `{"error":{"message":"Unsupported parameter: 'reasoning.effort' is not supported with this model."}}`}
		}
		return replyHi(r)
	}, "AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com", "AZURE_OPENAI_API_KEY=k")
	req := newHelloRequest()
	req.Thinking = ThinkingHigh
	p.mustChat("openai/production", req)
	p.getLastRequest().expectFields(t, "include", "")
	if !p.calls[1].UsesHighestPrice {
		t.Errorf("the unknown deployment reserved %+v", p.calls[1])
	}
}

// Source: the OpenAI compatibility examples and the FAQ of ai.google.dev/gemini-api/docs/thought-signatures. The calls
// here also lack an index and an id, which that page does not cover.
func TestContractGeminiGetsItsSignaturesBack(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln"}}`
	p := newFakePlatform(t, respondToCalls(formatChatStream(
		`{"tool_calls":[{"id":"","function":{"name":"echo","arguments":"{}"},"extra_content":`+signature+`}]}`,
		`{"tool_calls":[{"id":"","function":{"name":"echo","arguments":"{\"text\":\"b\"}"}}]}`,
	)), geminiKey)
	req := appendTurn(newHelloRequest(), Reply{Message: Message{Role: Assistant, Calls: []ToolCall{{ID: "other_model", Name: "echo"}}}})
	reply := p.mustChat("auto", req)
	p.mustChat("auto", appendTurn(req, Reply{Message: copyThroughJSON(t, reply.Message)}))
	p.getLastRequest().expectFields(t, "messages.2.tool_calls.0.extra_content", unsignedCallContent,
		"messages.4.tool_calls.#", "2", "messages.4.tool_calls.0.extra_content", signature, "messages.4.tool_calls.1.extra_content", "")
}

// Sources: Message in openai/openai.go of github.com/ollama/ollama, and docs/features/reasoning_outputs.md of
// github.com/vllm-project/vllm. Both use reasoning, which vLLM formerly named reasoning_content.
func TestContractReasoningReturnsUnderItsOwnName(t *testing.T) {
	for field, otherField := range map[string]string{"reasoning": "reasoning_content", "reasoning_content": "reasoning"} {
		p := newFakePlatform(t, respondToCalls(formatChatStream(`{"`+field+`":"a"}`, `{"`+field+`":"b"}`, `{"content":"Hi"}`)), localURL)
		reply := p.mustChat("openai/m", newHelloRequest())
		p.mustChat("openai/m", appendTurn(newHelloRequest(), Reply{Message: copyThroughJSON(t, reply.Message)}))
		p.getLastRequest().expectFields(t, "messages.2."+field, `"ab"`, "messages.2."+otherField, "")
	}
}

// Source: openrouter.ai/docs/guides/best-practices/prompt-caching, and its guides on reasoning tokens and provider routing.
func TestContractOpenRouterClaude(t *testing.T) {
	const mark = `{"type":"ephemeral"}`
	p := newFakePlatform(t, respondToCalls(formatChatStream(
		`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
		`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"}]}`,
		`{"tool_calls":[{"index":0,"id":"c","function":{"name":"echo","arguments":"{}"}}]}`,
	)), openRouterKey)
	p.mustChat("auto", appendTurn(newHelloRequest(), p.mustChat("auto", newHelloRequest())))
	p.getLastRequest().expectFields(t,
		"messages.0.content.0.cache_control", mark, "messages.1.content.0.cache_control", mark, "messages.3.content.0.cache_control", mark,
		"messages.3.content.0.text", `"ok"`, "messages.3.tool_call_id", `"c"`,
		"messages.2.reasoning_details", `[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]`, "provider.max_price", `{"prompt":4,"completion":20}`)
	if p.spent.Money != job.FromUSD(2*0.0042) {
		t.Errorf("spent %+v, expected the cost that OpenRouter reported", p.spent)
	}
}

// Sources: guides/routing/model-variants/overview.mdx, and "Max Price" in guides/routing/provider-selection.mdx, of
// github.com/OpenRouterTeam/docs.
func TestContractOpenRouterListsItsPrices(t *testing.T) {
	p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if r.Method == http.MethodGet {
			return fakeResponse{body: `{"data":[{"id":"qwen/coder","context_length":262144,"pricing":{"prompt":"0.0000003","completion":"0.0000012"}},` +
				`{"id":"openrouter/auto","pricing":{"prompt":"-1","completion":"-1"}}]}`}
		}
		return replyHi(r)
	}, openRouterKey)
	const listedLimit = `{"prompt":0.6,"completion":2.4}`
	const highestLimit = `{"prompt":20,"completion":100}`
	for id, expected := range map[string]string{
		"qwen/coder": listedLimit, "qwen/coder:nitro:exacto": listedLimit, "openrouter/auto": highestLimit, "qwen/unlisted": highestLimit,
	} {
		p.mustChat("openai/"+id, newHelloRequest())
		p.getLastRequest().expectFields(t, "model", `"`+id+`"`, "provider.max_price", expected, "messages.0.content", `"Be brief."`)
	}
}

// Source: "Authentication and credential use" in code.claude.com/docs/en/legal-and-compliance, which reserves the token
// for Anthropic's own applications.
func TestContractSubscriptionCredentialIsForwardedUnchanged(t *testing.T) {
	p := newFakePlatform(t, respondToCalls(formatStream(listMessagesEvents("", `{"stop_reason":"refusal"}`)...)), SubscriptionVariable+"=never-sent-by-muster")
	route, err := p.providers.ResolveRoute(Anthropic, "auto", "", true)
	if err != nil {
		t.Fatal(err)
	}
	var refusal error
	route.OnRefusal = func(err error) { refusal = err }
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/messages", strings.NewReader(`{"model":"m","max_tokens":100,"stream":true}`))
	req.Header.Set("Authorization", "Bearer from-claude-code")
	resp, err := p.providers.NewRelay(route, p.fakeAccount).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.ReadAll(resp.Body); err != nil || p.spent != (job.Cost{Tokens: 1100}) {
		t.Errorf("spent %+v (%v), expected tokens only", p.spent, err)
	}
	p.getLastRequest().expectTarget(t, "https://api.anthropic.com/v1/messages", "Authorization", "Bearer from-claude-code")
	expectFailure(t, refusal, job.CauseRefused, "refused the request")
}
