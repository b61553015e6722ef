// Package modelserver is a scripted fake of the Anthropic and OpenAI APIs.
//
// It shares no code with the product, so its bill is an independent check of Muster's token accounting.
package modelserver

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Key is the fake API key that the server accepts.
const Key = "sk-scripted-0123456789abcdef"

// Model is the only model that the server lists. It accepts any other model name too.
const Model = "scripted"

// Server responds to model calls from a script. A request that the real API would reject as
// malformed gets status 400 and fails the test.
type Server struct {
	// URL is the server's address, with no path.
	URL string
	// OnBill, if it is set before the first request, receives the usage of each call. Calls to it may be concurrent.
	OnBill func(Request, Bill)
	// CacheWriteDelay, if it is set, is the time after which a request's prefixes are cached although its script is still
	// running. A provider caches them when its response begins, long before a slow reply is complete.
	CacheWriteDelay time.Duration

	t       Reporter
	script  func(Request) Reply
	closing chan struct{}
	cache   promptCache

	mu           sync.Mutex
	requestCount int
	reviewCount  int
	reviewScript func(Request) Reply
	bill         Bill
}

// Reporter receives a Server's errors. testing.TB implements it.
type Reporter interface {
	Errorf(format string, args ...any)
	Fatal(args ...any)
}

// jsonObject is a JSON object in a response.
type jsonObject = map[string]any

// wireCodec parses the requests and encodes the responses of one wire format.
type wireCodec interface {
	parseRequest(body gjson.Result, c *conversation) error
	encodeResponse(reply billedReply) jsonObject
	// encodeEvents returns a stream's events in three parts: before the content, the content, and after it.
	encodeEvents(reply billedReply) (opening, content, closing []jsonObject)
	encodeError(r Reply) jsonObject
}

var wireCodecs = map[Format]wireCodec{Messages: messagesCodec{}, Chat: chatCodec{}, Responses: responsesCodec{}}

// New makes a server that does not listen, for use as an http.Handler under a fake clock.
// Calls to script may be concurrent.
func New(t Reporter, script func(Request) Reply) *Server {
	return &Server{t: t, script: script, reviewScript: Approve, closing: make(chan struct{})}
}

// Start serves the script on loopback until the test ends. Calls to script may be concurrent.
func Start(t testing.TB, script func(Request) Reply) *Server {
	s := New(t, script)
	listener := httptest.NewServer(s)
	s.URL = listener.URL
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
	})
	return s
}

// Env returns the environment variables that point a process at the server. provider is "anthropic" or "openai".
func (s *Server) Env(provider string) []string {
	if s.URL == "" { // an empty base URL would mean the real provider
		s.t.Fatal("the server does not listen: use Start, not New")
	}
	switch provider {
	case "anthropic":
		return []string{"ANTHROPIC_API_KEY=" + Key, "ANTHROPIC_BASE_URL=" + s.URL}
	case "openai":
		return []string{"OPENAI_API_KEY=" + Key, "OPENAI_BASE_URL=" + s.URL + "/v1"}
	}
	panic("modelserver: unknown provider " + provider)
}

// Getenv returns a function like os.Getenv over the variables of Env.
func (s *Server) Getenv(providers ...string) func(string) string {
	values := map[string]string{}
	for _, provider := range providers {
		for _, variable := range s.Env(provider) {
			name, value, _ := strings.Cut(variable, "=")
			values[name] = value
		}
	}
	return func(name string) string { return values[name] }
}

// RequestCount returns the number of model calls so far, including rejected ones, and excluding those of reviewers.
func (s *Server) RequestCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requestCount - s.reviewCount
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	codec := wireCodecs[Format(r.URL.Path)]
	switch {
	case r.Method == http.MethodPost && codec != nil:
		s.handleModelCall(w, r, codec, body)
	case !isAuthorized(r):
		writeError(w, messagesCodec{}, newInvalidKeyReply(r))
	case r.URL.Path == "/v1/messages/count_tokens":
		writeJSON(w, http.StatusOK, jsonObject{"input_tokens": countTokens(string(body))})
	case r.URL.Path == "/v1/models":
		writeJSON(w, http.StatusOK, jsonObject{"object": "list", "data": []jsonObject{{"id": Model, "object": "model"}}})
	default:
		writeError(w, messagesCodec{}, Reply{Status: http.StatusNotFound})
	}
}

func (s *Server) handleModelCall(w http.ResponseWriter, r *http.Request, codec wireCodec, body []byte) {
	s.mu.Lock()
	s.requestCount++
	c := &conversation{Request: Request{Format: Format(r.URL.Path), Number: s.requestCount, Header: r.Header, Body: body}}
	s.mu.Unlock()
	if !isAuthorized(r) {
		writeError(w, codec, newInvalidKeyReply(r))
		return
	}
	if err := c.parseBody(codec); err != nil {
		s.t.Errorf("modelserver: invalid request to %s: %v", c.Format, err)
		writeError(w, codec, Reply{Status: http.StatusBadRequest, Message: err.Error()})
		return
	}
	if c.Format == Chat && c.Model == responsesOnlyModel && len(c.Tools) > 0 {
		writeError(w, codec, Reply{Status: http.StatusBadRequest, Message: "This model takes function tools only in /v1/responses."})
		return
	}
	c.cachedTokens = s.cache.readPrefix(c)
	if s.CacheWriteDelay > 0 {
		defer time.AfterFunc(s.CacheWriteDelay, func() { s.cache.writePrefixes(c) }).Stop()
	}
	reply := s.selectScript(c.Request)(c.Request)
	if reply.Status != 0 && (!reply.ErrorInStream || !c.Stream) {
		writeError(w, codec, reply)
		return
	}
	billed := s.billReply(c, reply)
	if c.Stream {
		s.streamReply(w, r, codec, billed)
	} else {
		s.waitForRelease(r, billed)
		writeJSON(w, http.StatusOK, codec.encodeResponse(billed))
	}
}

func isAuthorized(r *http.Request) bool {
	anthropic := strings.HasPrefix(r.URL.Path, string(Messages))
	return r.Header.Get("Authorization") == "Bearer "+Key || anthropic && r.Header.Get("X-Api-Key") == Key
}

// newInvalidKeyReply echoes the key in its message, as some servers do, so that tests can detect a leak.
func newInvalidKeyReply(r *http.Request) Reply {
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"))
	return Reply{Status: http.StatusUnauthorized, Code: "invalid_api_key", Message: "Incorrect API key provided: " + key}
}

func writeError(w http.ResponseWriter, codec wireCodec, reply Reply) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(reply.RetryAfter.Seconds()))))
	}
	writeJSON(w, reply.Status, codec.encodeError(reply))
}

func (r Reply) getErrorMessage() string {
	return cmp.Or(r.Message, http.StatusText(r.Status), "Overloaded")
}

func writeJSON(w http.ResponseWriter, status int, body jsonObject) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// mergeFields returns a copy of o with extraFields added.
func mergeFields(o, extraFields jsonObject) jsonObject {
	o = maps.Clone(o)
	maps.Copy(o, extraFields)
	return o
}
