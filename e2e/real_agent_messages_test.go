//go:build agents

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// One message arrives while the agent works, and one during its last turn. In between, it asks a question, which
// ends the process. The server checks that signed reasoning follows the same conversation in each later request.
func TestRealAgentReadsMessagesAndAsksAQuestion(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		const password = "sk-made-up-0123456789abcdefghij"
		h := newHarness(t, "secret", password)
		var mu sync.Mutex
		var turns []string
		server := modelserver.Start(t, func(r modelserver.Request) (reply modelserver.Reply) {
			if len(r.Tools) == 0 {
				return modelserver.ReplyText("A title")
			}
			mu.Lock()
			defer mu.Unlock()
			if body := string(r.Body); strings.Contains(body, password) || strings.Count(body, "Use tabs") != min(len(turns), 1) && a.name != opencode.name {
				t.Errorf("after the turns %v, the request contains a secret, or does not contain the first message exactly once: %+v", turns, r.Messages)
			}
			var turn string
			switch {
			case r.Contains("> One more thing"):
				turn = "end"
				reply = modelserver.ReplyText("Done.")
			case r.Contains("> 30 seconds") && r.Contains("> Use tabs") && r.Contains("echo after"):
				h.runMuster(0, "tell", "A", "One more thing")
				turn = "stop"
				reply = modelserver.ReplyText("Done.")
			case r.Contains("> 30 seconds"):
				turn = "after"
				reply = a.callShell("echo after >> steps")
			case r.Contains("> Use tabs"):
				turn = "ask"
				reply = a.callMusterTool("ask_human", toolArgs{"question": "How long?"})
			default:
				h.runMuster(0, "tell", "A", "Use tabs")
				turn = "before"
				reply = a.callShell("echo before >> steps; cat secret")
			}
			turns = append(turns, turn)
			if turn == "ask" {
				reply.Thinking = "I should ask."
			}
			return reply
		})
		h.env = append(h.env, a.buildEnv(t, server)...)
		requireNoError(t, checkContains(h.runMuster(3, "run", "-f", a.writeMission(h, opencodeOffline+"tasks: [{task_id: A, instructions: Work, max_attempts: 1}]")), "How long?"))
		h.runMuster(0, "answer", "A", "30 seconds")
		s := h.runForStatus(0, "resume")
		if actual := h.runShell("git show " + s.Branch + ":steps"); actual != "before\nafter" || !slices.Equal(turns, []string{"before", "ask", "after", "stop", "end"}) {
			t.Errorf("the turns %v wrote the steps %q", turns, actual)
		}
		expectUsageMatchesBill(t, s, server)
	}, claude, codex, opencode)
}

func TestRealAgentReadsTheRepositoriesThatItDependsOn(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
			if r.Turn > 0 && !strings.Contains(r.LastMessage(), "the new signature") {
				t.Errorf("turn %d read: %s", r.Turn-1, r.LastMessage())
			}
			file := regexp.MustCompile(`MUSTER_REPOS/lib is at ([^)]+)\)`).FindStringSubmatch(r.Prompt())[1] + "/api.txt"
			read := a.callShell("cat " + file)
			if a.name == claude.name {
				read = modelserver.CallTool("Read", toolArgs{"file_path": file})
			}
			return modelserver.ReplyInOrder(read, a.callShell("tee used < $MUSTER_REPOS/lib/api.txt"))(r)
		})
		h := newHarness(t)
		h.env = append(h.env, a.buildEnv(t, server)...)
		requireNoError(t, h.runForStatus(0, "run", "-f", a.writeMission(h, setUpRepoDependency(h))).checkStates("use=landed/1"))
	}, claude, codex)
}
