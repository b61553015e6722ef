package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestStatusEstimatesRemainingTimeAndCost(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		reply := touchTaskFileScript(r)
		if r.Contains("# Task second") {
			reply.BlockUntil = release
		}
		return reply
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	run := h.startProcess("muster", "run", "-f", h.writeMission(`
- {task_id: first, instructions: Work}
- {task_id: second, instructions: Work, depends_on: first}`))
	h.waitForStates("first=landed", "second=running")
	if output := h.runMuster(0, "status"); !regexp.MustCompile(`Remaining: +about \d+s and [\d,]+ tokens for \$`).MatchString(output) {
		t.Errorf("expected an estimate in the status:\n%s", output)
	}
	close(release)
	run.expectExit(0)
	if output := h.runMuster(0, "status", "--json"); strings.Contains(output, `"remaining"`) {
		t.Errorf("an ended mission has an estimate:\n%s", output)
	}
}
