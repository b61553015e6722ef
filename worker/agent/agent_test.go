package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
)

// callBudget is an account that allows a fixed number of billed calls.
type callBudget struct{ remaining int }

func (b *callBudget) Reserve(_ context.Context, c job.ModelCall) (int64, error) {
	if b.remaining == 0 {
		return 0, job.Failf(job.CauseOverBudget, "the budget is spent")
	}
	return c.MaxOutput, nil
}

func (b *callBudget) Settle(_ context.Context, u job.Usage) error {
	if u.Cost.Tokens > 0 {
		b.remaining--
	}
	return nil
}

func (*callBudget) SetWaitReason(string, time.Time) {}

type shellFunc func(ctx context.Context, command string, output io.Writer) (int, error)

func (f shellFunc) Run(ctx context.Context, command string, output io.Writer) (int, error) {
	return f(ctx, command, output)
}

func newTestShell(dir string) shellFunc {
	return func(ctx context.Context, command string, output io.Writer) (int, error) {
		cmd := exec.CommandContext(ctx, "sh", "-c", command)
		cmd.Dir = dir
		cmd.Stdout = output
		cmd.Stderr = output
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return exit.ExitCode(), nil
		}
		return 0, err
	}
}

type testHarness struct {
	AttemptInput
	t        *testing.T
	requests []ms.Request
}

// newTestHarness creates a workspace, and runs the shell script setup in it.
func newTestHarness(t *testing.T, format ms.Format, setup string) *testHarness {
	dir := filepath.Join(t.TempDir(), "repo")
	h := &testHarness{t: t, AttemptInput: AttemptInput{
		Task:  spec.Task{ID: "T-1", Instructions: []string{"Do the thing"}},
		Model: format.Model(), Account: &callBudget{remaining: 100}, Dir: dir, Shell: newTestShell(dir),
		Redact: strings.NewReplacer("hunter2", "[redacted]").Replace,
	}}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	h.runScript(setup)
	return h
}

func (h *testHarness) runScript(command string) string {
	h.t.Helper()
	var output strings.Builder
	if code, err := newTestShell(h.Dir)(h.t.Context(), "set -e\n"+command, &output); code != 0 || err != nil {
		h.t.Fatalf("%s: exit code %d, %v: %s", command, code, err, &output)
	}
	return output.String()
}

func (h *testHarness) runAttempt(replies ...ms.Reply) error {
	server := ms.Start(h.t, func(req ms.Request) ms.Reply {
		h.requests = append(h.requests, req)
		return ms.ReplyInOrder(replies...)(req)
	})
	return RunAttempt(h.t.Context(), NewBuiltin(model.FromEnv(server.Getenv("anthropic", "openai"))), &h.AttemptInput)
}

func (h *testHarness) getLastRequest() ms.Request { return h.requests[len(h.requests)-1] }

func newWriteCall(path, content string) ms.Call {
	return ms.NewCall("write_file", writeInput{path, content})
}

func newBashCall(command string) ms.Call { return ms.NewCall("bash", bashInput{command}) }

func newReply(all ...ms.Call) ms.Reply { return ms.Reply{Calls: all} }

func expectSubstrings(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, expected := range substrings {
		if !strings.Contains(text, expected) {
			t.Errorf("%q is missing from:\n%.3000s", expected, text)
		}
	}
	if strings.Contains(text, "hunter2") {
		t.Errorf("the secret is in:\n%.3000s", text)
	}
}

func TestAgentEditsAndFixesAFailingTest(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, `echo 'Use tabs. hunter2' >AGENTS.md; printf '#!/bin/sh\necho old\n' >greet; chmod 750 greet`)
		h.Task.Validation.TestCommand = `./greet | grep -x new && cat docs/a.md || { echo got $(./greet) hunter$((1+1)); exit 3; }`
		var log strings.Builder
		h.Log = &log
		err := h.runAttempt(
			newReply(ms.NewCall("edit_file", editInput{Path: "greet", OldText: "old", NewText: "wrong"}), newWriteCall(h.Dir+"/docs/a.md", "text"), newBashCall("cat AGENTS.md; exit 7")),
			ms.ReplyText("Finished."),
			newReply(newWriteCall("greet", "#!/bin/sh\necho new\n")),
		)
		if err != nil || len(h.requests) != 4 {
			t.Fatalf("got %v after %d requests", err, len(h.requests))
		}
		expectSubstrings(t, h.getLastRequest().System, "Use tabs.")
		expectSubstrings(t, h.requests[1].LastMessage(), "Edited greet at line 2.", "Wrote docs/a.md.", "exit code 7\nUse tabs. [redacted]")
		expectSubstrings(t, h.requests[2].LastMessage(), "exited with code 3", "got wrong [redacted]")
		expectSubstrings(t, log.String(), "[call edit_file]", "[exit code 3]", "[exit code 0]")
		expectSubstrings(t, h.runScript("ls -l greet"), "-rwxr-x---")
	})
}

func TestPersistentTestFailureIsATaskFailure(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	h.Task.Validation.TestCommand = "seq 200000; echo the cause; exit 1"
	f := job.AsFailure(h.runAttempt())
	if f == nil || f.Cause != job.CauseTaskFailed || !strings.HasSuffix(f.Detail, "200000\nthe cause\n") || len(f.Detail) > maxEvidenceBytes || len(h.requests) != 1+maxTestFixRounds {
		t.Errorf("got %v after %d requests", f, len(h.requests))
	}
}

func TestShellErrorIsNotATaskFailure(t *testing.T) {
	h := newTestHarness(t, ms.Chat, "")
	h.Shell = shellFunc(func(context.Context, string, io.Writer) (int, error) { return 0, errors.New("no sandbox") })
	if f := job.AsFailure(h.runAttempt(newReply(newBashCall("a\x00b")), newReply(newBashCall("true")))); f == nil || f.Cause != job.CauseWorkerLost || len(h.requests) != 2 {
		t.Errorf("got %+v after %d requests", f, len(h.requests))
	}
}

func TestSlowCommandIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempt := &AttemptInput{Shell: shellFunc(func(ctx context.Context, _ string, output io.Writer) (int, error) {
			fmt.Fprint(output, "listening")
			<-ctx.Done()
			return -1, ctx.Err()
		})}
		_, err := attempt.newBashTool().Run(t.Context(), json.RawMessage(`{"command":"serve"}`))
		expectSubstrings(t, fmt.Sprint(err), "stopped after 10 minutes\nlistening")
	})
}

func TestFileToolsStayInTheWorkspace(t *testing.T) {
	h := newTestHarness(t, ms.Messages, `mkdir .git ../outside src; echo private >.git/config; echo private >../outside/file; mkfifo pipe
		ln -s ../outside up; ln -s "$PWD/../outside/file" absolute; ln -s .git inner; ln -s .git/hook broken; ln -s src alias`)
	var all []ms.Call
	for _, path := range []string{
		"../outside/file", h.Dir + "/../outside/file", "up/file", "up/new", "absolute",
		".git/config", ".Git/config", "src/.git/config", "inner/config", "inner/hooks/new", "broken", "pipe", "",
	} {
		all = append(all, newWriteCall(path, "x"), ms.NewCall("read_file", ms.Args{"path": path}),
			ms.NewCall("edit_file", editInput{Path: path, OldText: "private", NewText: "x"}))
	}
	all = append(all, ms.NewCall("list_files", ms.Args{"path": "inner"}), ms.NewCall("search", ms.Args{"pattern": ".", "path": "up"}))
	if err := h.runAttempt(newReply(all...), newReply(newWriteCall("alias/ok", "fine"), ms.NewCall("search", ms.Args{"pattern": "private|fine"}))); err != nil {
		t.Fatal(err)
	}
	for i, result := range h.requests[1].Results {
		if !result.IsError {
			t.Errorf("%s %s returned %q", all[i].Name, all[i].Input, result.Text)
		}
	}
	if actual := h.getLastRequest().Results[1].Text; actual != "src/ok:1:fine\n" {
		t.Errorf("the search found %q", actual)
	}
	if actual := h.runScript("cat .git/* ../outside/*; ls -A src"); actual != "private\nprivate\nok\n" {
		t.Errorf("the files now hold %q", actual)
	}
}

func TestToolLists(t *testing.T) {
	for _, c := range []struct{ allowed, disallowed, expected []string }{
		{nil, nil, spec.ListAgentTools(spec.BuiltinAgent)},
		{nil, []string{"bash", "split_task", "send_message", "ask_human", "record_lesson"}, append(spec.ListAgentTools(spec.BuiltinAgent)[:5], "finish")},
		{[]string{"search", "bash"}, []string{"bash"}, []string{"search", "finish"}},
	} {
		h := newTestHarness(t, ms.Chat, "")
		h.Task.AllowedTools = c.allowed
		h.Task.DisallowedTools = c.disallowed
		h.Messenger = &fakeMessenger{}
		h.Split = func(context.Context, []json.RawMessage) error { return nil }
		if err := h.runAttempt(newReply(newBashCall("touch ran"))); err != nil || !slices.Equal(h.getLastRequest().Tools, c.expected) {
			t.Errorf("%+v: offered %q, %v", c, h.getLastRequest().Tools, err)
		}
		if ran := h.runScript("ls") != ""; ran != slices.Contains(c.expected, "bash") {
			t.Errorf("%+v: bash ran: %v", c, ran)
		}
	}
}

func TestSplit(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, "")
		h.Task.Validation.TestCommand = "exit 1"
		h.Split = func(_ context.Context, subtasks []json.RawMessage) error {
			if len(subtasks) > 1 {
				return fmt.Errorf("no room for %s", subtasks[1])
			}
			return nil
		}
		split := func(tasks ...ms.Args) ms.Reply { return ms.CallTool("split_task", ms.Args{"tasks": tasks}) }
		err := h.runAttempt(split(), split(ms.Args{"task_id": "A"}, ms.Args{"task_id": "B"}), split(ms.Args{"task_id": "A"}))
		if !errors.Is(err, ErrSplit) || len(h.requests) != 3 {
			t.Fatalf("got %v after %d requests", err, len(h.requests))
		}
		expectSubstrings(t, h.requests[1].LastMessage()+h.getLastRequest().LastMessage(), "at least one task", `no room for {"task_id":"B"}`)
	})
}

func TestResumingWithMoreBudgetRepeatsNoModelCall(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		h := newTestHarness(t, format, "")
		h.Task.Validation.TestCommand = "grep two log"
		var saved []byte
		h.Save = func(_ context.Context, conversation []byte) error {
			saved = conversation
			return nil
		}
		replies := []ms.Reply{newReply(newBashCall("echo one >>log")), ms.ReplyText("Finished."), newReply(newBashCall("echo two >>log"))}
		for attempt, expected := range []job.Cause{job.CauseOverBudget, job.CauseOverBudget, job.CauseOverBudget, "", ""} {
			h.SavedConversation = saved
			h.Account = &callBudget{remaining: 1}
			if f := job.AsFailure(h.runAttempt(replies...)); f == nil && expected != "" || f != nil && f.Cause != expected {
				t.Fatalf("attempt %d: got %v, expected %q", attempt, f, expected)
			}
		}
		if actual := h.runScript("cat log"); actual != "one\ntwo\n" || len(h.requests) != 4 {
			t.Errorf("the log holds %q after %d requests", actual, len(h.requests))
		}
		h.SavedConversation = []byte(`{"thread":"of another agent"}`)
		expectSubstrings(t, fmt.Sprint(h.runAttempt()), "saved conversation")
	})
}

func TestPromptContainsEveryTaskField(t *testing.T) {
	h := newTestHarness(t, ms.Chat, `mkdir -p .muster/templates/web; cd .muster/templates; echo 'exact body' >unit; echo 'other body' >unit.py
		echo 'page body hunter2' >web/page.html.tmpl; echo 'near miss' >pytest_module2; echo 'not a template' >../notes`)
	h.Feedback = "It broke {{.Goal}} hunter2"
	h.Task = spec.Task{
		ID: "T-1", Title: "A title", Instructions: []string{"First step", "Second step"}, AffectedFiles: []string{"lib/"}, Creates: []string{"Widget"},
		Validation: spec.Validation{TestCommand: "make check", SuccessCriteria: "All green"},
		Operations: []spec.Operation{
			{Type: spec.Create, File: "a", Template: "unit"}, {Type: spec.Create, File: "b", Template: "web/page"},
			{Type: spec.Create, File: "c", Template: "pytest_module"}, {Type: spec.Create, File: "d", Template: "../notes"},
			{Type: spec.Edit, File: "e", Instruction: "Tidy it"}, {Type: spec.Rename, File: "f", To: "g"},
		},
	}
	prompt, err := renderTaskPrompt(&h.AttemptInput)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(prompt)
	expectSubstrings(t, prompt, "# Task T-1: A title", "- First step\n- Second step", "exact body", "page body",
		"- create `c` (hint for its form: pytest_module)", "- edit `e`: Tidy it\n- rename `f` to `g`\n", "- `lib/`", "- Widget",
		"make check", "All green", "It broke {{.Goal}}")
	for _, unexpected := range []string{"other body", "near miss", "not a template"} {
		if strings.Contains(prompt, unexpected) {
			t.Errorf("%q is in the prompt", unexpected)
		}
	}
}
