package e2e

import (
	"fmt"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestStoppedAgentLeaksNoFilesIntoTheNextTask(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "f", "base\n")
	// The reply is saved, the command writes, and the agent is stopped before it saves again.
	h.env = append(h.env, modelserver.Start(t, modelserver.ReplyInOrder(modelserver.Reply{Calls: []modelserver.Call{
		modelserver.NewCall("write_file", toolArgs{"path": "half", "content": "x"}),
		modelserver.NewCall("bash", toolArgs{"command": fmt.Sprintf("echo half >> f; touch %s/signals/written; sleep 600", h.dir)}),
	}})).Env("anthropic")...)
	s := h.runForStatus(1, "run", "--slots", "3", "--sandbox-path", h.dir+"/signals", "-f", h.writeMission(`
env: [SIGNALS]
gate: test ! -e bad || { until test -e $SIGNALS/written; do sleep 0.05; done; false; }
tasks:
  - {task_id: A, max_attempts: 1, run: touch bad}
  - {task_id: B, priority: high, depends_on: A, instructions: Write, affected_files: f}
  - {task_id: C, priority: low, affected_files: f, depends_on: D, run: touch c}
  - {task_id: D, priority: background, run: 'until test -e $SIGNALS/written; do sleep 0.05; done; touch d', timeout: 10m}`))
	requireNoError(t, s.checkStates("A=failed", "B=skipped", "C=landed"))
	if actual := h.runShell("git diff --name-only main " + s.Branch + " | xargs"); actual != "c d" {
		t.Errorf("the branch changed %q", actual)
	}
}

func TestCommandCannotRedirectOrHangTheWorker(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.writeFiles("../protected/file", "")
	s := h.runForStatus(1, "run", "--slots", "1", "--sandbox", "off", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: link, priority: critical, run: 'rmdir "$TMPDIR" && ln -s %s/protected "$TMPDIR"'}
- {task_id: pipe, priority: high, timeout: 1s, max_attempts: 1, run: 'mkdir d; touch d/f; mkfifo d/.gitignore'}
- {task_id: next, run: touch next}`, h.dir)))
	requireNoError(t, s.checkStates("link=unchanged", "pipe=failed", "next=landed/1"))
	h.runShell("test -e ../protected/file")
}
