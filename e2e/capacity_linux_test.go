package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/worker/capacity"
)

func TestDefaultFlagsAndBudgetRunManyAgentsAtOnce(t *testing.T) {
	t.Parallel()
	const agentCount = 32
	open := make(chan struct{})
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		reply := touchTaskFileScript(r)
		reply.BlockUntil = open
		return reply
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	run := h.startProcess("muster", "run", "-f", h.writeMission(formatAgentTasks(agentCount)), "--model", modelserver.Messages.Model())
	requireNoError(t, waitUntil(func() error { return checkAtLeast(server.RequestCount(), agentCount, "requests") }))
	close(open)
	run.expectExit(0)
}

// startLoopingTasks runs six tasks on two CPUs. Each prints a line, and then repeats loopBody until the flag "go" is set.
func startLoopingTasks(t *testing.T, loopBody string, flags ...string) (*testHarness, *process) {
	h := newHarness(t)
	h.env = append(h.env, "GOMAXPROCS=2")
	var tasks strings.Builder
	for i := range 6 {
		fmt.Fprintf(&tasks, "- {task_id: T%d, run: 'touch T%[1]d; echo loop-$((1+1)); until test -e %s/go; do %s; done'}\n", i, h.getFlagDirectory(), loopBody)
	}
	return h, h.startProcess("muster", append([]string{"run", "-f", h.writeMission(tasks.String())}, flags...)...)
}

func TestDefaultFlagsDelayCommandsWhileOthersUseTheCPUs(t *testing.T) {
	t.Parallel()
	h, run := startLoopingTasks(t, "true")
	h.waitForStatus(func(s missionStatus) error {
		if !slices.ContainsFunc(s.Tasks, func(task taskStatus) bool { return task.WaitingFor == capacity.WaitReason }) {
			return fmt.Errorf("no task waits for a permit: %+v", s.Tasks)
		}
		return nil
	})
	h.setFlag("go")
	run.expectExit(0)
}

func TestCommandsRunAtOnceIfTheySleepOrSlotsAreExplicit(t *testing.T) {
	t.Parallel()
	for loopBody, flags := range map[string][]string{"sleep 1": nil, "true": {"--slots", "6"}} {
		h, run := startLoopingTasks(t, loopBody, flags...)
		h.waitForStates("T0=running", "T1=running", "T2=running", "T3=running", "T4=running", "T5=running")
		for i := range 6 {
			requireNoError(t, waitUntil(func() error { return checkContains(h.runMuster(0, "logs", fmt.Sprint("T", i)), "loop-2") }))
		}
		h.setFlag("go")
		run.expectExit(0)
	}
}
