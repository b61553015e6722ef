package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/worker/process"
)

func TestIdleTimeoutExcludesWaitsForAProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &externalSession{AttemptInput: &AttemptInput{Account: &callBudget{remaining: 1}}, name: "quiet"}
		s.ctx, s.stop = context.WithCancelCause(t.Context())
		w := newSessionMonitor(s, true)
		stopIdleTimer := w.startIdleTimer()
		defer stopIdleTimer()
		w.SetWaitReason("an outage", time.Time{})
		time.Sleep(time.Hour)
		w.SetWaitReason("", time.Time{})
		_, _ = w.Reserve(s.ctx, job.ModelCall{})
		time.Sleep(time.Hour)
		_ = w.Settle(s.ctx, job.Usage{})
		time.Sleep(idleTimeout - time.Second)
		if s.ctx.Err() != nil {
			t.Fatal(context.Cause(s.ctx))
		}
		<-s.ctx.Done()
		expectSubstrings(t, context.Cause(s.ctx).Error(), "quiet produced no output within the 15m idle timeout")
	})
}

// runACPAttempt runs an attempt with an in-process ACP agent. onPrompt handles each prompt, and can use callModel.
func (h *testHarness) runACPAttempt(script func(ms.Request) ms.Reply, onPrompt func(text string, callModel func(context.Context))) error {
	h.Exec = func(ctx context.Context, c process.Command) (int, error) {
		env := map[string]string{}
		for _, entry := range c.Env {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		callModel := func(ctx context.Context) {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, env["OPENAI_BASE_URL"]+"/chat/completions",
				strings.NewReader(`{"model":"any","messages":[{"role":"user","content":"Hello"}]}`))
			req.Header.Set("Authorization", "Bearer "+env["OPENAI_API_KEY"])
			if resp, err := http.DefaultClient.Do(req); err == nil {
				_, _ = io.Copy(io.Discard, resp.Body)
				_ = resp.Body.Close()
			}
		}
		acp.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
			if method == acp.AgentMethodSessionPrompt {
				onPrompt(gjson.GetBytes(params, "prompt.0.text").Str, callModel)
			}
			return json.RawMessage(`{"protocolVersion":1,"sessionId":"s","stopReason":"end_turn"}`), nil
		}, c.Stdout, c.Stdin)
		<-ctx.Done()
		return -1, context.Cause(ctx)
	}
	return RunAttempt(h.t.Context(), New("acp:scripted", model.FromEnv(ms.Start(h.t, script).Getenv("openai"))), &h.AttemptInput)
}

func TestAgentThatBypassesTheGatewayRequiresUnmetered(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	useOwnLogin := func(string, func(context.Context)) {}
	if failure := job.AsFailure(h.runACPAttempt(nil, useOwnLogin)); failure == nil || failure.Cause != job.CauseFatal || !strings.Contains(failure.Reason, "unmetered: true") {
		t.Errorf("got %v", failure)
	}
	h.Unmetered = true
	if err := h.runACPAttempt(nil, useOwnLogin); err != nil {
		t.Error(err)
	}
}

// cancelOnWaitAccount cancels the agent's request as soon as the call has to wait.
type cancelOnWaitAccount struct {
	model.Account
	cancel func()
}

func (i cancelOnWaitAccount) SetWaitReason(string, time.Time) { i.cancel() }

func TestAgentThatDisconnectsDuringAnOutageIsPromptedAgain(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	first, cancel := context.WithCancel(t.Context())
	h.Account = cancelOnWaitAccount{h.Account, cancel}
	callContexts := []context.Context{first, t.Context()}
	err := h.runACPAttempt(func(req ms.Request) ms.Reply {
		if req.Number == 1 {
			return ms.Reply{Status: http.StatusServiceUnavailable}
		}
		return ms.ReplyText("Done.")
	}, func(_ string, callModel func(context.Context)) {
		callModel(callContexts[0])
		callContexts = callContexts[1:]
	})
	if err != nil || len(callContexts) > 0 {
		t.Errorf("got %v, with %d prompts to go", err, len(callContexts))
	}
}

func TestACPAgentIsSavedWhenTheBudgetStopsIt(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	h.Account = &callBudget{remaining: 1}
	h.Save = func(_ context.Context, saved []byte) error {
		h.SavedConversation = saved
		return nil
	}
	prompts := make(chan string, 2)
	callModelTwice := func(text string, callModel func(context.Context)) {
		prompts <- text
		callModel(t.Context())
		callModel(t.Context())
	}
	if failure := job.AsFailure(h.runACPAttempt(ms.ReplyInOrder(), callModelTwice)); failure == nil || failure.Cause != job.CauseOverBudget {
		t.Fatalf("got %v", failure)
	}
	h.Account = &callBudget{remaining: 2}
	if err := h.runACPAttempt(ms.ReplyInOrder(), callModelTwice); err != nil {
		t.Fatal(err)
	}
	expectSubstrings(t, <-prompts+"\n\n"+resumePrompt, <-prompts, "Do the thing")
}

func TestOnlyWholeLinesOfPlainFilesUnderHomeAreSaved(t *testing.T) {
	h := newTestHarness(t, ms.Chat, `mkdir talks; printf 'one\ntw' > talks/a.jsonl; echo private > ../private; ln -s ../../private talks/link.jsonl; ln -s .. up`)
	if err := syscall.Mkfifo(filepath.Join(h.Dir, "talks/pipe.jsonl"), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Home = h.Dir
	k, err := newTranscriptStore(&h.AttemptInput, "talks")
	if err != nil {
		t.Fatal(err)
	}
	defer k.home.Close()
	if files, err := k.readTranscripts(); err != nil || len(files) != 1 || files["talks/a.jsonl"] != "one\n" {
		t.Errorf("got %q, %v", files, err)
	}
	h.SavedConversation = []byte(`{"session":"s","files":{"up/planted":"x"}}`)
	if _, err := newTranscriptStore(&h.AttemptInput, "talks"); err == nil {
		t.Error("a file was restored through a link")
	}
}

func TestWorkerClassesIncludeOnlyRunnableAgents(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for _, name := range []string{"claude", "codex"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	providers := model.FromEnv(func(name string) string { return map[string]string{model.SubscriptionVariable: "made-up"}[name] })
	expected := []job.WorkerClass{"attempt-claude-anthropic", "attempt-claude-auto", "plan-claude-anthropic", "plan-claude-auto"}
	if actual := ListWorkerClasses(providers, []string{"missing"}); !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
	expectSubstrings(t, CheckAvailable("codex", "auto", providers).Error(), "OPENAI_API_KEY is not set")
}
