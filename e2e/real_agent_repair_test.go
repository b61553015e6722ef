//go:build agents

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// callShellAndFinish returns one reply that runs command and then calls finish.
func (a realAgent) callShellAndFinish(command, status, summary string) modelserver.Reply {
	finish := a.callMusterTool("finish", toolArgs{"status": status, "summary": summary})
	return newCallsReply(slices.Concat(a.callShell(command).Calls, finish.Calls)...)
}

// Each of the four replies ends with a finish call. The first is void, because its command fails. The others lead to a
// failure of the task's test, to a conflict, and to the change that lands.
func TestRealAgentFinishesAndRepairs(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		h := newHarness(t, "shared", "old\n")
		var mu sync.Mutex
		var requests []modelserver.Request
		var bills []modelserver.Bill
		var server *modelserver.Server
		server = modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
			if len(r.Tools) == 0 {
				return modelserver.ReplyText("A title")
			}
			mu.Lock()
			defer mu.Unlock()
			steps := []struct{ expectedPrompt, command string }{
				{"", "echo kept > kept; echo no-such-$((1+1)); exit 1"},
				{"no-such-2", "echo ours > shared"},
				{"The task is not done", "touch tested"},
				{"theirs\n||||||| muster: before both changes\nold\n=======\nours", "echo both > shared"},
			}
			if len(requests) == 0 {
				waitForConflictingTask(h)
			}
			step := steps[min(len(requests), len(steps)-1)]
			if !strings.Contains(r.LastMessage(), step.expectedPrompt) {
				t.Errorf("request %d lacks %q:\n%s", len(requests), step.expectedPrompt, r.LastMessage())
			}
			requests = append(requests, r)
			bills = append(bills, server.Bill())
			return a.callShellAndFinish(step.command, "done", fmt.Sprint("Version ", len(requests)))
		})
		h.env = append(h.env, a.buildEnv(t, server)...)
		s := h.runForStatus(0, "run", "--slots", "3", "-f", a.writeMission(h, opencodeOffline+`gate: "true"
review: none
tasks: [{task_id: A, instructions: Work, validation: {test_command: test -e tested}}, `+formatConflictingTask(h)+"]"))
		requireNoError(t, s.checkStates("A=landed/2"))
		requireEqual(t, s.getTask("A").Summary, "Version 4")
		h.expectOutput("git show "+s.Branch+":kept "+s.Branch+":shared | xargs", "kept both")
		expectUsageMatchesBill(t, s, server)
		if a.name == opencode.name { // an ACP agent repairs in a new conversation
			return
		}
		cachedCount := server.Bill().CacheRead - bills[3].CacheRead
		previousInputCount := bills[3].Total() - bills[3].Output - (bills[2].Total() - bills[2].Output)
		t.Logf("the repair read %d tokens from the cache, after a request of %d", cachedCount, previousInputCount)
		if !requests[3].Contains("no-such-2") || cachedCount < previousInputCount*9/10 {
			t.Errorf("the repair does not continue the conversation from the cache: %s", requests[3].Body)
		}
	}, claude, codex, opencode)
}

func TestRealAgentReportsBlockedWorkAndRefusals(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
			if r.Contains("# Task blocked") && len(r.Tools) > 0 {
				return a.callMusterTool("finish", toolArgs{"status": "blocked", "summary": "No schema."})
			}
			return modelserver.ReplyText("I cannot do that.")
		})
		h := newHarness(t)
		h.env = append(h.env, a.buildEnv(t, server)...)
		s := h.runForStatus(1, "run", "-f", a.writeMission(h, opencodeOffline+"tasks: [{task_id: blocked, instructions: Work}, {task_id: refused, instructions: Work}]"))
		requireNoError(t, s.checkStates("blocked=failed/1", "refused=failed/1"))
		requireEqual(t, s.getTask("blocked").Error, "the agent is blocked: No schema.")
		requireEqual(t, s.getTask("refused").Error, "the agent changed nothing: I cannot do that.")
	}, claude, codex, opencode)
}
