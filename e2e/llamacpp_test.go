//go:build llamacpp

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/shared/toolloop"
)

const llamaWindow = 2048

// llamaServer is a real llama.cpp server, behind a proxy that records the model calls.
type llamaServer struct {
	url string

	mu    sync.Mutex
	calls []llamaCall
}

type llamaCall struct {
	request string
	status  int
	// tokens is taken from the server's timings, which are apart from the usage that Muster reads.
	tokens int64
}

func startLlamaServer(t *testing.T) *llamaServer {
	modelPath := os.Getenv("MUSTER_TEST_GGUF")
	if modelPath == "" {
		t.Fatal("put llama-server on PATH, write a model with `uv run e2e/llamacpp/convert.py FILE`, and set MUSTER_TEST_GGUF to FILE")
	}
	socket := filepath.Join(t.TempDir(), "llama.sock")
	command := exec.CommandContext(t.Context(), "llama-server", "--model", modelPath, "--alias", "smol", "--host", socket, "--offline",
		"--ctx-size", fmt.Sprint(llamaWindow), "--parallel", "1", "--threads", "1", "--temp", "0", "--jinja", "--chat-template-file", "llamacpp/chat.jinja",
		"--no-warmup", "--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32") // a portable build converts float16 in software
	command.Env = []string{"HOME=" + t.TempDir()}
	var log bytes.Buffer
	command.Stderr = &log
	requireNoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Wait() // the end of the test's context kills it
		t.Logf("llama-server took %s of CPU time", command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		if t.Failed() {
			t.Log(log.String())
		}
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	requireNoError(t, retry.Do(t.Context(), retry.Policy{Delay: 100 * time.Millisecond, MaxDelay: time.Second, Timeout: 2 * time.Minute}, func() error {
		response := httptest.NewRecorder()
		proxy.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/health", nil))
		return checkContains(response.Body.String(), `"ok"`)
	}))
	s := &llamaServer{}
	listener := httptest.NewServer(s.recordCalls(proxy))
	t.Cleanup(listener.Close)
	s.url = listener.URL + "/v1"
	return s
}

func (s *llamaServer) recordCalls(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(request))
		response := httptest.NewRecorder()
		next.ServeHTTP(response, r)
		call := llamaCall{request: string(request), status: response.Code}
		for line := range strings.Lines(response.Body.String()) {
			if timings := gjson.Get(strings.TrimPrefix(line, "data: "), "timings"); timings.Exists() {
				call.tokens = timings.Get("cache_n").Int() + timings.Get("prompt_n").Int() + timings.Get("predicted_n").Int()
			}
		}
		if r.Method == http.MethodPost {
			s.mu.Lock()
			s.calls = append(s.calls, call)
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", response.Header().Get("Content-Type"))
		w.WriteHeader(response.Code)
		_, _ = w.Write(response.Body.Bytes())
	}
}

// takeCalls returns the calls since it was last called.
func (s *llamaServer) takeCalls() []llamaCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

// The model's replies are too poor to finish a task, and are not checked.
func TestLlamaCpp(t *testing.T) {
	server := startLlamaServer(t)
	modelsFile := filepath.Join(t.TempDir(), "models.yaml")
	requireNoError(t, os.WriteFile(modelsFile, []byte("openai/smol: {max_output: 4}"), 0o600))
	variables := map[string]string{"OPENAI_BASE_URL": server.url, "MUSTER_MODELS_FILE": modelsFile}
	runTask := func(t *testing.T, instructions string) missionStatus {
		h := newHarness(t)
		for name, value := range variables {
			h.env = append(h.env, name+"="+value)
		}
		return h.runForStatus(1, "run", "--budget", "5usd", "-f", h.writeMission(fmt.Sprintf("{task_id: A, max_attempts: 1, allowed_tools: [write_file], instructions: %q}", instructions)))
	}

	t.Run("requests are accepted and metered exactly", func(t *testing.T) {
		s := runTask(t, "Write hello to hello.txt")
		var expectedTokens int64
		for _, call := range server.takeCalls() {
			expectedTokens += call.tokens
			if call.status != http.StatusOK {
				t.Errorf("the status is %d for %s", call.status, call.request)
			}
		}
		if s.Tokens.Used != expectedTokens || expectedTokens == 0 {
			t.Errorf("the mission used %d tokens, and the server processed %d: %+v", s.Tokens.Used, expectedTokens, s)
		}
	})
	t.Run("a task that exceeds the window names the setting", func(t *testing.T) {
		s := runTask(t, "Add "+strings.Repeat("7", llamaWindow))
		requireNoError(t, checkContains(s.Error+s.getTask("A").Error, "--ctx-size"))
		if calls := server.takeCalls(); len(calls) != 1 || s.Tokens.Used != 0 {
			t.Errorf("%d calls used %d tokens, expected one that costs nothing", len(calls), s.Tokens.Used)
		}
	})
	t.Run("a long history is trimmed and keeps its task", func(t *testing.T) {
		client, err := model.FromEnv(func(name string) string { return variables[name] }).NewClient(t.Context(), "auto", "", unlimitedAccount{})
		requireNoError(t, err)
		if client.InputLimit() != llamaWindow-4 {
			t.Errorf("the input limit is %d, expected the server's window less the output limit", client.InputLimit())
		}
		checkHistoryIsTrimmed(t, server, client)
	})
}

func checkHistoryIsTrimmed(t *testing.T, server *llamaServer, client model.Client) {
	const task = "Say whether the file has digits."
	loop := &toolloop.Loop{Client: client, Conversation: toolloop.Conversation{Messages: []model.Message{
		{Role: model.User, Text: task},
		{Role: model.Assistant, Calls: []model.ToolCall{{ID: "a", Name: "read_file", Input: "{}"}}},
		{Role: model.User, Results: []model.ToolResult{{ID: "a", Text: strings.Repeat("7", llamaWindow+1)}}},
		{Role: model.Assistant, Text: "I have read it."},
	}}}
	err := loop.Send(t.Context(), "Answer yes or no.")
	calls := server.takeCalls()
	if len(calls) < 2 || calls[0].status != http.StatusBadRequest || calls[1].status != http.StatusOK || !strings.Contains(calls[1].request, task) {
		t.Errorf("the calls are %+v (%v), expected a rejection and then a shorter request with the task", calls, err)
	}
}

type unlimitedAccount struct{}

func (unlimitedAccount) Reserve(_ context.Context, call job.ModelCall) (int64, error) {
	return call.MaxOutput, nil
}

func (unlimitedAccount) Settle(context.Context, job.Usage) error { return nil }

func (unlimitedAccount) SetWaitReason(string, time.Time) {}
