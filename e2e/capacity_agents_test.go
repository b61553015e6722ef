//go:build agents

package e2e

import (
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// With more than four jobs, the gateway buffers each reply until the program may run its commands.
func TestRealAgentsRunManyAtOnceWithDefaultFlags(t *testing.T) {
	const agentCount = 5
	forEachAgent(t, func(t *testing.T, a realAgent) {
		allStarted := make(chan struct{})
		release := sync.OnceFunc(func() { close(allStarted) })
		script := modelserver.ReplyInOrder(a.callShell("touch $MUSTER_TASK_ID"))
		server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
			if r.Number >= agentCount {
				release()
			}
			reply := script(r)
			reply.BlockUntil = allStarted
			return reply
		})
		h := newHarness(t)
		h.env = append(h.env, a.buildEnv(t, server)...)
		s := h.runForStatus(0, "run", "-f", a.writeMission(h, "branch: result\nreview: none\ntasks:\n"+formatAgentTasks(agentCount)))
		h.expectOutput("git ls-tree --name-only result | xargs", "T0 T1 T2 T3 T4")
		expectUsageMatchesBill(t, s, server)
	}, claude, codex)
}
