package model

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/muster/muster/shared/model/catalog"
)

const (
	queryTimeout     = 5 * time.Second
	modelLoadTimeout = 5 * time.Minute
	// serverFactsTTL bounds how long a local server that was restarted with another window goes unnoticed.
	serverFactsTTL = 30 * time.Second
	// ollamaDefaultWindow is the smallest of the windows that Ollama selects by itself.
	ollamaDefaultWindow = 4096
)

// serverFacts is what a server reports about a model.
type serverFacts struct {
	catalog.Entry
	// mayDropInput is true for Ollama, which removes the oldest messages of a conversation that exceeds its window.
	mayDropInput bool
}

// inspectModel is describeModel after it has asked a local server or a router about the model.
func (p *Providers) inspectModel(ctx context.Context, h *host, id string) Model {
	catalogID := cmp.Or(h.findOverride(ctx, id).SameAs, id)
	_, isBuiltin := catalog.FindBuiltin(catalogID)
	mayBeLocal := h.platform.vendor == "" && catalog.DetectVendor(catalogID) == ""
	if mayBeLocal || h.platform == openRouter && !isBuiltin {
		p.refreshServerFacts(ctx, h, id)
	}
	return h.describeModel(ctx, id)
}

// refreshServerFacts keeps the earlier facts if the server does not answer. OpenRouter's long list is read only once.
func (p *Providers) refreshServerFacts(ctx context.Context, h *host, id string) {
	state := h.getModelState(id)
	state.inspectionMutex.Lock()
	defer state.inspectionMutex.Unlock()
	if state.serverFacts.Load() != nil && (h.platform == openRouter || time.Since(state.inspectionTime) < serverFactsTTL) {
		return
	}
	inspector := serverInspector{providers: p, host: h, id: id}
	facts := inspector.readFacts(ctx)
	isFirstSignOfOllama := facts.mayDropInput && state.serverFacts.Load() == nil // its default window is safer than none
	if inspector.err == nil || isFirstSignOfOllama {
		state.serverFacts.Store(&facts)
		state.inspectionTime = time.Now()
	}
}

// serverInspector queries one server about the model id.
type serverInspector struct {
	providers *Providers
	host      *host
	id        string
	// err is the first failure that may be temporary. No query is sent after it.
	err error
}

// routingVariantPattern matches the suffixes that OpenRouter accepts on any model id, and omits from its model list.
var routingVariantPattern = regexp.MustCompile(`:(nitro|floor|exacto|online)\b`)

func (s *serverInspector) readFacts(ctx context.Context) serverFacts {
	var facts serverFacts
	listedID := s.id
	if s.host.platform == openRouter {
		listedID = routingVariantPattern.ReplaceAllString(s.id, "")
	}
	for _, listed := range s.query(ctx, "/v1/models", "", queryTimeout).Get("data").Array() {
		if listed.Get("id").Str == listedID {
			facts.Entry = parseListedModel(listed)
		}
	}
	if facts.ContextWindow != 0 || s.host.platform == openRouter {
		return facts
	}
	if window := s.query(ctx, "/props", "", queryTimeout).Get("default_generation_settings.n_ctx").Int(); window > 0 { // llama.cpp
		return serverFacts{Entry: catalog.Entry{ContextWindow: window, Price: &catalog.Price{}}}
	}
	if running := s.query(ctx, "/api/ps", "", queryTimeout); running.Get("models").Exists() {
		return s.readOllamaFacts(ctx, running)
	}
	return facts
}

// parseListedModel reads vLLM's max_model_len, and OpenRouter's context_length and prices, which are for one token.
func parseListedModel(listed gjson.Result) catalog.Entry {
	entry := catalog.Entry{
		ContextWindow: max(cmp.Or(listed.Get("max_model_len").Int(), listed.Get("context_length").Int(), listed.Get("context_window").Int()), 0),
		MaxOutput:     max(listed.Get("top_provider.max_completion_tokens").Int(), 0),
	}
	getPrice := func(key string) float64 { return listed.Get("pricing."+key).Float() * 1e6 }
	input := getPrice("prompt")
	output := getPrice("completion")
	isPriced := input >= 0 && output > 0 || input == 0 && output == 0 // the price of a model that selects other models is -1
	if listed.Get("pricing.completion").Exists() && isPriced {
		entry.Price = &catalog.Price{
			Input: input, Output: output, CacheRead: max(cmp.Or(getPrice("input_cache_read"), input), 0), CacheWrite: max(getPrice("input_cache_write"), input),
		}
	}
	return entry
}

var numCtxPattern = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// readOllamaFacts loads the model if only that reveals its window. The window in the model's own metadata is its
// maximum, and not the one that Ollama uses.
func (s *serverInspector) readOllamaFacts(ctx context.Context, running gjson.Result) serverFacts {
	request, _ := sjson.Set("{}", "model", s.id) // the path is valid
	shown := s.query(ctx, "/api/show", request, queryTimeout)
	if shown.Get("remote_host").Str != "" { // a cloud model has a price, and its full window
		return serverFacts{}
	}
	window := shown.Get("serving_context_length").Int()
	if match := numCtxPattern.FindStringSubmatch(shown.Get("parameters").Str); match != nil && window == 0 {
		window, _ = strconv.ParseInt(match[1], 10, 32) // the pattern admits only digits
	}
	if loadedWindow := s.findLoadedWindow(running); loadedWindow > 0 {
		window = min(loadedWindow, cmp.Or(window, loadedWindow))
	}
	if window == 0 {
		s.query(ctx, "/api/generate", request, modelLoadTimeout) // without a prompt, this only loads the model
		window = s.findLoadedWindow(s.query(ctx, "/api/ps", "", queryTimeout))
	}
	return serverFacts{Entry: catalog.Entry{ContextWindow: window, Price: &catalog.Price{}}, mayDropInput: true}
}

func (s *serverInspector) findLoadedWindow(running gjson.Result) int64 {
	for _, loaded := range running.Get("models").Array() {
		name := cmp.Or(loaded.Get("name").Str, loaded.Get("model").Str)
		if strings.EqualFold(name, s.id) || strings.EqualFold(name, s.id+":latest") {
			return loaded.Get("context_length").Int()
		}
	}
	return 0
}

// query returns the server's response, or an empty result if it lacks path or fails.
func (s *serverInspector) query(ctx context.Context, path, body string, timeout time.Duration) gjson.Result {
	if s.err != nil {
		return gjson.Result{}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, status, err := s.providers.queryHost(ctx, s.host, path, body)
	if status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		s.err = err
	}
	return response
}

// queryHost sends a request that is not billed: a POST if body is set, and otherwise a GET. A path outside /v1 is
// relative to the server's root. status is 0 if there was no response.
func (p *Providers) queryHost(ctx context.Context, h *host, path, body string) (response gjson.Result, status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, path, nil)
	if err != nil {
		return response, 0, err
	}
	req = h.newOutboundRequest(req)
	if !strings.HasPrefix(path, "/v1/") {
		req.URL.Path = strings.TrimSuffix(strings.TrimRight(h.base.Path, "/"), "/v1") + path
	}
	if body != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
		setBody(req, []byte(body))
	}
	resp, err := p.httpTransport.RoundTrip(req)
	if err != nil {
		return response, 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return response, resp.StatusCode, fmt.Errorf("status %d", resp.StatusCode)
	}
	text, err := readAll(resp.Body)
	if err != nil {
		return response, 0, err
	}
	return gjson.Parse(text), resp.StatusCode, nil
}
