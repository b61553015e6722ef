package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func newWriteCall(path, content string) modelserver.Call {
	return modelserver.NewCall("write_file", toolArgs{"path": path, "content": content})
}

func newFinishCall(status, summary string) modelserver.Call {
	return modelserver.NewCall("finish", toolArgs{"status": status, "summary": summary})
}

func newCallsReply(calls ...modelserver.Call) modelserver.Reply {
	return modelserver.Reply{Calls: calls}
}

func TestSummariesReachStatusAndLogs(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "A", "instructions": "Write a"}), modelserver.ReplyText("One task is enough."))(r)
		}
		if r.Turn > 0 {
			t.Errorf("the agent was called again after finish: %s", r.LastMessage())
		}
		return newCallsReply(newWriteCall("a", "a"), newFinishCall("done", "Wrote a.\n\x1b[31mChecked it with "+modelserver.Key))
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(0, "run", "Write a", "--gate", "true")
	requireEqual(t, s.getTask("planner-1").Summary, "One task is enough.")
	requireEqual(t, s.getTask("A").Summary, "Wrote a.\n\x1b[31mChecked it with [redacted]")
	requireEqual(t, s.getTask("A").FinishStatus, "done")
	text := h.runShell("muster status; muster logs A")
	for _, expected := range []string{"says: One task is enough.", "says: Wrote a.", "[summary: done]\n  Wrote a."} {
		requireNoError(t, checkContains(text, expected))
	}
	if strings.Contains(text, "\x1b") {
		t.Errorf("a summary's escape sequence reached the terminal: %q", text)
	}
}

func TestIncompleteWorkWaitsForAHint(t *testing.T) {
	t.Parallel()
	for name, firstReply := range map[string]modelserver.Reply{
		"partial": newCallsReply(newWriteCall("a", "half"), newFinishCall("partial", "The schema is missing.")),
		"blocked": newCallsReply(newWriteCall("a", "half"), newFinishCall("blocked", "The schema is missing.")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
				switch {
				case r.Turn == 0:
					return firstReply
				case !strings.Contains(r.LastMessage(), "> Use schema 2"):
					return modelserver.ReplyText("The schema is still missing.")
				}
				return newCallsReply(newWriteCall("b", "rest"), newFinishCall("done", "All done."))
			})
			h := newHarness(t)
			h.env = append(h.env, server.Env("anthropic")...)
			output := h.runMuster(1, "run", "-f", h.writeMission("[{task_id: A, instructions: Work, validation: {test_command: test -e b}}]"), "--gate", "true")
			requireNoError(t, checkContains(output, "The schema is missing."))
			s := h.waitForStates("A=failed/1")
			requireNoError(t, checkContains(s.getTask("A").Error, "The schema is missing."))
			requireEqual(t, fmt.Sprint(server.RequestCount()), "1")
			requireNoError(t, checkContains(h.runMuster(0, "diff", "A"), "+half"))

			// A plain reply with no further edit does not turn the kept edits into a finished task.
			h.runMuster(0, "retry", "A")
			requireNoError(t, checkContains(h.runForStatus(1, "resume").getTask("A").Error, "The schema is still missing."))

			h.runMuster(0, "gc")
			h.runMuster(0, "retry", "A", "--hint", "Use schema 2")
			s = h.runForStatus(0, "resume")
			requireNoError(t, s.checkStates("A=landed/3"))
			h.expectOutput("git diff --name-only main "+s.Branch+" | xargs", "a b")
		})
	}
}

func TestRefusalIsShownAndNotRetried(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, modelserver.ReplyInOrder(modelserver.ReplyText("The schema is missing.")))
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	output := h.runMuster(1, "run", "-f", h.writeMission(`
- {task_id: A, instructions: Work}
- {task_id: B, instructions: Work, validation: {test_command: test -e b}}`))
	for _, id := range []string{"A", "B"} {
		requireNoError(t, checkContains(output, id+" failed after 1 attempt: the agent changed nothing: The schema is missing."))
	}
	requireEqual(t, fmt.Sprint(server.RequestCount()), "2")
}

func TestClaimThatNothingWasNeededIsJudged(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, modelserver.ReplyInOrder(
		newCallsReply(newFinishCall("done", "It is there already.")),
		newCallsReply(newWriteCall("a", "a"), newFinishCall("done", "Wrote it after all.")),
	))
	server.SetReviewer(func(r modelserver.Request) modelserver.Reply {
		if r.Contains("Write a") && r.Contains("The diff is empty") && r.Contains("It is there already.") {
			return modelserver.SubmitVerdict(r, "revise", "a is missing")
		}
		return modelserver.Approve(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(0, "run", "--gate", "true", "-f", h.writeMission("[{task_id: skipped, instructions: Write a}, {task_id: needless, instructions: Check it}]"))
	requireNoError(t, s.checkStates("skipped=landed/2", "needless=unchanged/1"))
	requireEqual(t, fmt.Sprint(server.ReviewCount(), h.listLandedTasks(s.Branch)), "3 [skipped]")

	s = h.runForStatus(3, "run", "-f", h.writeMission("{review: none, tasks: [{task_id: A, instructions: Check it}]}"))
	requireNoError(t, checkContains(s.getTask("A").WaitingFor, "approval: it changes nothing"))
	h.runMuster(0, "diff", "A")
	h.runMuster(0, "approve", "A")
	s = h.runForStatus(0, "resume")
	requireNoError(t, s.checkStates("A=unchanged/1"))
	h.expectOutput("git rev-parse main", s.Head)
}

func TestNoAgentStartsBeforeTheBaseHasPassed(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, touchTaskFileScript)
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	gate := fmt.Sprintf("until test -e %s/release; do sleep 0.05; done; false", h.getFlagDirectory())
	run := h.startProcess("muster", "run", "--slots", "3", "--gate", gate, "-f", h.writeMission("[{task_id: A, instructions: Work}, {task_id: B, run: touch b}]"))
	s := h.waitForStates("A=ready/0", "B=queued/1")
	requireEqual(t, s.getTask("A").WaitingFor, "the gate to pass on the base commit")
	h.setFlag("release")
	run.waitForExit()
	requireNoError(t, checkContains(run.String(), "the gate fails on the base commit"))
	requireEqual(t, fmt.Sprint(server.RequestCount()), "0")
}
