package e2e

import (
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

const (
	printFakeKeyCommand = "printf ghp_%s madeUpmadeUpmadeUpmadeUpmadeUpmadeUp"
	fakeSecretName      = "MY_DEPLOY_TOKEN"
	fakeSecretValue     = "madeup-deploy-99887766"
)

func TestChangeThatAddsASecretIsRefused(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.env = append(h.env, fakeSecretName+"="+fakeSecretValue)
	s := h.runForStatus(1, "run", "-f", h.writeMission(`
env: [MY_DEPLOY_TOKEN]
secret_fixtures: [testdata]
tasks:
  - {task_id: SHAPE, max_attempts: 1, run: "(echo; `+printFakeKeyCommand+`) > k.py"}
  - {task_id: ENV, max_attempts: 1, run: echo $MY_DEPLOY_TOKEN > conf.txt, validation: {test_command: "true"}}
  - {task_id: FAILS, max_attempts: 1, run: echo $MY_DEPLOY_TOKEN > fails.txt; false}
  - {task_id: ENV_FIXTURE, max_attempts: 1, run: mkdir testdata; echo $MY_DEPLOY_TOKEN > testdata/env}
  - {task_id: FIXTURE, run: "mkdir testdata; `+printFakeKeyCommand+` | tr U V > testdata/key"}`))
	requireNoError(t, s.checkStates("SHAPE=failed", "ENV=failed", "FAILS=failed", "ENV_FIXTURE=failed", "FIXTURE=landed"))
	for task, location := range map[string]string{"SHAPE": "k.py:2", "ENV": "conf.txt:1", "ENV_FIXTURE": "testdata/env:1"} {
		requireNoError(t, checkContains(s.getTask(task).Error, "adds a secret at "+location))
	}
	if stored := h.runShell("for t in SHAPE ENV FAILS; do muster diff $t; done; true"); strings.Contains(stored, "+++") {
		t.Errorf("a change with a secret was stored:\n%s", stored)
	}
	h.runShell("touch mine && git add mine && git commit -qm mine && muster merge && test -e testdata/key")
}

// newScriptedAgentHarness returns a harness whose agent runs firstCommand, and cleanupCommand when it is asked to clean up.
func newScriptedAgentHarness(t *testing.T, firstCommand, cleanupCommand, expectedProblem string) (*testHarness, *modelserver.Server) {
	t.Helper()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Turn == 2 && !strings.Contains(r.LastMessage(), expectedProblem) {
			t.Errorf("expected %q in the message to the agent: %s", expectedProblem, r.LastMessage())
		}
		return modelserver.ReplyInOrder(
			modelserver.CallTool("bash", toolArgs{"command": firstCommand}), modelserver.ReplyText("Done."),
			modelserver.CallTool("bash", toolArgs{"command": cleanupCommand}), modelserver.ReplyText("Done again."))(r)
	})
	h := newHarness(t, "a.txt", "old\n", "tracked.log", "old\n")
	h.env = append(append(h.env, server.Env("anthropic")...), fakeSecretName+"="+fakeSecretValue)
	return h, server
}

const (
	agentMission           = "{env: [MY_DEPLOY_TOKEN], gate: none, tasks: [{task_id: A, instructions: Work, affected_files: a.txt, max_attempts: 1}]}"
	createArtifactsCommand = "echo new > a.txt; mkdir -p node_modules/p; touch node_modules/p/index.js .env"
)

func TestAgentGetsOneCleanupTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		firstCommand, cleanupCommand, problem string
		exitCode                              int
		state, report                         string
	}{
		"artifacts removed": {createArtifactsCommand, "rm -r node_modules .env", ".env, node_modules/", 0, "landed", ""},
		"artifacts left":    {createArtifactsCommand, "rm .env", ".env, node_modules/", 3, "waiting", "adds undeclared artifacts node_modules/"},
		"secret removed":    {"echo $MY_DEPLOY_TOKEN > a.txt", "echo new > a.txt", "secret at a.txt:1", 0, "landed", ""},
		"secret left":       {"echo $MY_DEPLOY_TOKEN > a.txt", "true", "secret at a.txt:1", 1, "failed", "secret at a.txt:1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, server := newScriptedAgentHarness(t, c.firstCommand, c.cleanupCommand, c.problem)
			s := h.runForStatus(c.exitCode, "run", "-f", h.writeMission(agentMission))
			requireNoError(t, s.checkStates("A="+c.state+"/1"))
			requireNoError(t, checkContains(h.runMuster(0, "status"), c.report))
			if server.RequestCount() != 4 {
				t.Errorf("the agent made %d requests, expected 4", server.RequestCount())
			}
			if diff := h.runShell("muster diff A; true"); strings.Contains(diff, fakeSecretValue) || c.state == "failed" && strings.Contains(diff, "+++") {
				t.Errorf("a change with a secret was stored:\n%s", diff)
			}
			if c.state == "landed" {
				requireEqual(t, h.runShell("git diff --name-only main "+s.Branch), "a.txt")
			}
		})
	}
}

func TestTestCommandOutputIsExcludedFromChange(t *testing.T) {
	t.Parallel()
	for name, testCommand := range map[string]string{
		"new files":       "mkdir -p node_modules/p && touch node_modules/p/index.js report.txt",
		"edited files":    "echo more | tee -a tracked.log a.txt && rm added && echo hidden > .gitignore && touch hidden",
		"oversized files": "git init -q nested && truncate -s 1G core.dump",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The first test run fails, so that the agent also works after one.
			h, _ := newScriptedAgentHarness(t, "echo new > a.txt; touch added", "touch fixed", "The task is not done")
			s := h.runForStatus(0, "run", "-f", h.writeMission(
				`{gate: none, tasks: [{task_id: A, instructions: Work, max_attempts: 1, validation: {test_command: "`+testCommand+` && test -e fixed"}}]}`))
			requireEqual(t, h.runShell("git diff --name-only main "+s.Branch+"; git show "+s.Branch+":a.txt"), "a.txt\nadded\nfixed\nnew")
		})
	}
}

func TestArtifactsOfARunTaskWaitForApproval(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a.txt", "old\n")
	s := h.runForStatus(3, "run", "-f", h.writeMission(`{task_id: A, affected_files: a.txt, run: "`+createArtifactsCommand+`"}`))
	requireNoError(t, checkContains(s.getTask("A").WaitingFor, ".env, node_modules/"))
	h.runMuster(0, "approve", "A")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("A=landed/1"))
}
