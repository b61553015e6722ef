package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// With one slot, the subtasks can run only if their parent releases it.
func TestSplitTask(t *testing.T) {
	t.Parallel()
	newSplitReply := func(firstDependencies ...string) modelserver.Reply {
		return modelserver.CallTool("split_task", toolArgs{"tasks": []toolArgs{
			{"task_id": "first", "instructions": "Write", "depends_on": append([]string{}, firstDependencies...)},
			{"task_id": "second", "instructions": "Write", "depends_on": []string{"first"}},
		}})
	}
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if !r.Contains("# Task whole") {
			return touchTaskFileScript(r)
		}
		if r.Turn == 1 && !strings.Contains(r.LastMessage(), "cycle") {
			t.Errorf("expected a cycle error from split_task: %s", r.LastMessage())
		}
		return modelserver.ReplyInOrder(newSplitReply("second"), newSplitReply())(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(0, "run", "--slots", "1", "-f", h.writeMission(`
- {task_id: whole, instructions: Do much, validation: {test_command: test -e second}}
- {task_id: after, run: cp second after, depends_on: whole}`), "--gate", "true")
	if landed := h.listLandedTasks(s.Branch); !slices.Equal(landed, []string{"first", "second", "after"}) || server.RequestCount() != 6 {
		t.Errorf("%d model requests, landed tasks %v; expected 6, and first, second, after", server.RequestCount(), landed)
	}
	expectUsageMatchesBill(t, s, server)
}

func TestSecretsAreRedactedInLogsAndEvents(t *testing.T) {
	t.Parallel()
	const password = "made-up-deploy-password"
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Contains(password) {
			t.Error("a model request contains the password")
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "env; touch a"}), modelserver.ReplyText("The key is "+modelserver.Key))(r)
	})
	h := newHarness(t)
	h.env = append(append(h.env, server.Env("anthropic")...), "DEPLOY_PASSWORD="+password)
	run := h.startProcess("muster", "run", "-f", h.writeMission(`
env: [DEPLOY_PASSWORD]
tasks: [{task_id: A, instructions: Work, max_attempts: 1, validation: {test_command: 'echo $DEPLOY_PASSWORD; false'}}]`))
	run.expectExit(1)
	output := run.String() + h.runShell("muster logs A; muster events --json; muster status --json; true")
	requireNoError(t, checkContains(output, "DEPLOY_PASSWORD=[redacted]"))
	if strings.Contains(output, password) || strings.Contains(output, modelserver.Key) {
		t.Errorf("the output contains a secret:\n%s", output)
	}
}

func TestMissingAgentFailsAtSubmission(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	file := h.writeMission(formatAgentTasks(1))
	h.startProcess("muster", "run", "-f", file, "--agent", "acp:no-such-agent --acp").waitForStderr(`"no-such-agent" is not on PATH`).expectExit(2)
	h.startProcess("muster", "run", "-f", file, "--agent", "codex", "--model", "anthropic/x").waitForStderr("calls only openai models").expectExit(2)
}

func TestWorkersClaimOnlyTasksForInstalledAgents(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(append(modelserver.Start(t, nil).Env("anthropic"), "MUSTER_ACP_PROGRAMS=false no-such-agent"), "worker")
	h := f.configureClient(newHarness(t))
	h.runMuster(0, "submit", "-f", h.writeMission(`
- {task_id: missing, instructions: Work, agent: "acp:no-such-agent"}
- {task_id: broken, instructions: Work, agent: "acp:false", max_attempts: 1}`))
	s := h.waitForStates("missing=ready", "broken=failed/1")
	requireNoError(t, checkContains(s.getTask("missing").WaitingFor, "has the agent acp:no-such-agent"))
	requireNoError(t, checkContains(h.runMuster(0, "logs", "broken"), "exited with code 1"))
}

func TestInstructionsAndOperationsReachTheAgent(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		for _, part := range []string{"Store each upload under its hash", "def test_placeholder", "No test fails"} {
			if !r.Contains(part) {
				t.Errorf("the prompt lacks %q", part)
			}
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "tests/test_names.py", "content": "pass\n"}))(r)
	})
	h := newHarness(t, "server/upload.py", "", ".muster/templates/pytest_module.py", "def test_placeholder(): ...\n")
	h.env = append(h.env, server.Env("openai")...)
	requireNoError(t, h.runForStatus(0, "run", "-f", h.writeMission(`{"task_id": "UP-002", "priority": "high", "operations": [
		{"type": "edit", "file": "server/upload.py", "instruction": "Store each upload under its hash"},
		{"type": "create", "file": "tests/test_names.py", "template": "pytest_module"}],
		"validation": {"test_command": "test -s tests/test_names.py", "success_criteria": "No test fails"}}`)).checkStates("UP-002=landed/1"))
}

func TestAgentThatChangesNothingFailsUnlessThatIsAllowed(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.env = append(h.env, modelserver.Start(t, modelserver.ReplyInOrder()).Env("openai")...)
	requireNoError(t, h.runForStatus(1, "run", "-f", h.writeMission(`
- {task_id: A, instructions: Fix it, max_attempts: 2}
- {task_id: B, instructions: Check it, allow_empty: true}`)).checkStates("A=failed/1", "B=unchanged/1"))
}

func TestOperationsReachAnAgentThatHasEveryTool(t *testing.T) {
	t.Parallel()
	tools := []string{"ask_human", "bash", "edit_file", "finish", "list_files", "read_file", "record_lesson", "search", "send_message", "split_task", "write_file"}
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		expected := [][]string{
			{"Say hello", "the module's template", "a hint and no file", "renamed.txt", "gone.txt", "No test fails"},
			{"1\told", "edited.txt:1:old", "gone.txt"},
			{},
		}[r.Turn]
		for _, text := range expected {
			if !r.Contains(text) || !slices.Equal(slices.Sorted(slices.Values(r.Tools)), tools) {
				t.Errorf("turn %d lacks %q, or one of the tools %v", r.Turn, text, r.Tools)
			}
		}
		return modelserver.ReplyInOrder(modelserver.Reply{Calls: []modelserver.Call{
			modelserver.NewCall("read_file", toolArgs{"path": "edited.txt"}), modelserver.NewCall("search", toolArgs{"pattern": "^old"}), modelserver.NewCall("list_files", toolArgs{}),
		}}, modelserver.Reply{Calls: []modelserver.Call{
			modelserver.NewCall("edit_file", toolArgs{"path": "edited.txt", "old_text": "old", "new_text": "hello"}),
			modelserver.NewCall("write_file", toolArgs{"path": "created.txt", "content": "new\n"}),
			modelserver.NewCall("bash", toolArgs{"command": "mv named.txt renamed.txt && rm gone.txt"}),
		}})(r)
	})
	h := newHarness(t, "edited.txt", "old\n", "named.txt", "name\n", "gone.txt", "bye\n", ".muster/templates/module", "the module's template")
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(0, "run", "-f", h.writeMission(`
require_approval: []
unmetered: false
budget: {tokens: 1M, usd: 5}
tasks:
  - task_id: UP-002
    operations:
      - {type: edit, file: edited.txt, instruction: Say hello}
      - {type: create, file: created.txt, template: module}
      - {type: create, file: other.txt, template: a hint and no file}
      - {type: rename, file: named.txt, to: renamed.txt}
      - {type: delete, file: gone.txt}
    validation: {test_command: grep hello edited.txt, success_criteria: No test fails}`))
	requireNoError(t, s.checkStates("succeeded", "UP-002=landed/1"))
	h.expectOutput("git diff --name-status main "+s.Branch+" | xargs", "A created.txt M edited.txt D gone.txt R100 named.txt renamed.txt")
}
