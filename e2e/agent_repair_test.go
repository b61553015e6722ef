package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// formatConflictingTask returns a task that edits the same file as the agent of task A, once that agent has started.
func formatConflictingTask(h *testHarness) string {
	return fmt.Sprintf("{task_id: other, run: 'until test -e %s/started; do sleep 0.05; done; echo theirs > shared; echo new > added'}", h.getFlagDirectory())
}

// waitForConflictingTask keeps the agent of task A from ending before the task of formatConflictingTask has landed.
func waitForConflictingTask(h *testHarness) {
	h.setFlag("started")
	h.waitForStates("other=landed")
}

// computeListPrice weights a bill as Anthropic prices it, in input tokens.
func computeListPrice(bill modelserver.Bill) float64 {
	return float64(bill.Input) + 0.1*float64(bill.CacheRead) + 1.25*float64(bill.CacheWrite) + 5*float64(bill.Output)
}

// The agent reads 11 files and edits one, in 12 turns. Its repair reads the file again, and corrects it.
func TestRepairCostsAtMostAThirdOfAFreshAttempt(t *testing.T) {
	t.Parallel()
	const turnCount = 12
	for cause, expectedPrompt := range map[string]string{
		"conflict": "<<<<<<< muster: the branch\ntheirs\n||||||| muster: before both changes\nold\n=======\nwrong\n>>>>>>> muster: your edits",
		"gate":     "FAIL: shared is wrong",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			files := []string{"shared", "old\n"}
			for i := range turnCount - 1 {
				files = append(files, fmt.Sprint("source", i), strings.Repeat(fmt.Sprintf("a line of the source file %d\n", i), 80))
			}
			h := newHarness(t, files...)
			var mu sync.Mutex
			var firstAttempt modelserver.Bill
			var server *modelserver.Server
			server = modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
				mu.Lock()
				defer mu.Unlock()
				switch {
				case r.Turn < turnCount-1:
					reply := modelserver.CallTool("read_file", toolArgs{"path": fmt.Sprint("source", r.Turn)})
					reply.Thinking = "The next file may matter too."
					return reply
				case r.Turn == turnCount-1:
					if cause == "conflict" {
						waitForConflictingTask(h)
					}
					return newCallsReply(newWriteCall("kept", "kept\n"), newWriteCall("shared", "wrong\n"), newFinishCall("done", "First version."))
				case r.Turn == turnCount:
					firstAttempt = server.Bill()
					if !strings.Contains(r.LastMessage(), expectedPrompt) {
						t.Errorf("the repair's prompt lacks %q:\n%s", expectedPrompt, r.LastMessage())
					}
					return modelserver.CallTool("read_file", toolArgs{"path": "shared"})
				}
				return newCallsReply(newWriteCall("shared", "right\n"), newFinishCall("done", "Repaired version."))
			})
			h.env = append(h.env, server.Env("anthropic")...)
			tasks := "{task_id: A, instructions: Work}"
			if cause == "conflict" {
				tasks += ", " + formatConflictingTask(h)
			}
			s := h.runForStatus(0, "run", "--slots", "3", "--gate", "! grep -q wrong shared || ! echo FAIL: shared is wrong", "-f", h.writeMission("review: none\ntasks: ["+tasks+"]"))
			requireNoError(t, s.checkStates("A=landed/2"))
			requireEqual(t, s.getTask("A").Summary, "Repaired version.")
			h.expectOutput("git show "+s.Branch+":kept "+s.Branch+":shared | xargs", "kept right")

			total := server.Bill()
			tokenRatio := float64(total.Total()-firstAttempt.Total()) / float64(firstAttempt.Total())
			priceRatio := computeListPrice(total)/computeListPrice(firstAttempt) - 1
			t.Logf("the repair took %.2f of the first attempt's tokens, and %.2f of its price", tokenRatio, priceRatio)
			if max(tokenRatio, priceRatio) > 1.0/3 {
				t.Errorf("the first attempt was billed %+v, and both %+v; expected at most a third more", firstAttempt, total)
			}
		})
	}
}

// The agent first ignores the markers, then leaves the separator, and then moves the markers to another file.
func TestConflictMarkersNeverLand(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "shared", "old\n")
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		steps := []struct{ expectedPrompt, command string }{
			{"", "echo ours > shared"},
			{"`shared` has conflicts", "cp shared $TMPDIR/marked"},
			{"conflict markers remain in shared", "grep -v muster: $TMPDIR/marked > shared"},
			{"conflict markers remain in shared", "cp $TMPDIR/marked moved; echo both > shared"},
			{"moved has unresolved conflict markers", "rm moved"},
		}
		if r.Turn == 0 {
			waitForConflictingTask(h)
		}
		step := steps[min(r.Turn, len(steps)-1)]
		if !strings.Contains(r.LastMessage(), step.expectedPrompt) {
			t.Errorf("turn %d lacks %q:\n%s", r.Turn, step.expectedPrompt, r.LastMessage())
		}
		return newCallsReply(modelserver.NewCall("bash", toolArgs{"command": step.command}), newFinishCall("done", "Done."))
	})
	h.env = append(h.env, server.Env("openai")...)
	s := h.runForStatus(0, "run", "--slots", "3", "--gate", "true", "-f", h.writeMission("tasks: [{task_id: A, instructions: Work}, "+formatConflictingTask(h)+"]"))
	requireNoError(t, s.checkStates("A=landed/3"))
	h.expectOutput("git diff --name-only main "+s.Branch+" | xargs; git show "+s.Branch+":shared", "added shared\nboth")
}

func TestAttemptStartsAfreshAfterAFailedRepair(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if strings.Contains(r.Prompt(), "Attempt 2 failed") {
			return newCallsReply(newWriteCall("right", ""), newFinishCall("done", "Another approach."))
		}
		return newCallsReply(newWriteCall(fmt.Sprint("wrong", r.Turn), ""), newFinishCall("done", "One approach."))
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("openai")...)
	s := h.runForStatus(0, "run", "--gate", "! ls wrong*", "-f", h.writeMission("[{task_id: A, instructions: Work}]"))
	requireNoError(t, s.checkStates("A=landed/3"))
	requireNoError(t, checkContains(h.runMuster(0, "logs", "A"), "wrong1")) // the second turn of the first conversation
	h.expectOutput("git diff --name-only main "+s.Branch, "right")
}

// The coordinator and the worker are both replaced between the attempt and its repair, and the branch moves meanwhile.
func TestRepairContinuesOnAnotherWorkerAfterATakeover(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, modelserver.ReplyInOrder(
		newCallsReply(newWriteCall("kept", "kept\n"), newWriteCall("bad", ""), newFinishCall("done", "First version.")),
		newCallsReply(modelserver.NewCall("bash", toolArgs{"command": "rm bad; cp added copy"}), newFinishCall("done", "Repaired version.")),
	))
	f := newFleet(t)
	h := f.configureClient(newHarness(t))
	coordinator := f.startRole(nil, "coordinator")
	worker := f.startRole(server.Env("anthropic"), "worker", "--slots", "2")
	h.runMuster(0, "submit", "-f", h.writeMission(`
gate: test ! -e bad
require_approval: [critical]
tasks: [{task_id: A, instructions: Work, priority: critical}, {task_id: B, run: echo new > added, priority: critical}]`))
	h.waitForStates("A=waiting/1", "B=waiting/1")
	worker.stop()
	coordinator.kill()

	f.startRole(nil, "coordinator")
	f.startRole(server.Env("anthropic"), "worker", "--slots", "2")
	h.runMuster(0, "approve", "B")
	h.waitForStates("B=landed")
	h.runMuster(0, "approve", "A")
	h.waitForStates("A=waiting/2")
	h.runMuster(0, "approve", "A")
	s := h.runForStatus(0, "resume")
	h.expectOutput("git show "+s.Branch+":kept "+s.Branch+":copy | xargs", "kept new")
}
