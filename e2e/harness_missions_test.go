package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func formatAgentTasks(count int) string {
	var tasks strings.Builder
	for i := range count {
		fmt.Fprintf(&tasks, "- {task_id: T%d, instructions: Work}\n", i)
	}
	return tasks.String()
}

// formatChainedTasks returns count tasks, named T0 and so on, each of which depends on the one before.
func formatChainedTasks(count int) string {
	tasks := "- {task_id: T0, run: echo T0 > T0}\n"
	for i := 1; i < count; i++ {
		tasks += fmt.Sprintf("- {task_id: T%d, run: echo T%[1]d > T%[1]d, depends_on: T%d}\n", i, i-1)
	}
	return tasks
}

// writeBlockingMission writes a mission with a task that lands immediately, and one that waits for the flag "go".
func writeBlockingMission(h *testHarness) string {
	return h.writeMission(fmt.Sprintf(`
- {task_id: A, affected_files: [a], run: 'head -c 2000000 /dev/urandom > a'}
- {task_id: B, depends_on: A, affected_files: [b], run: 'echo waiting; until test -e %s/go; do sleep 0.05; done; wc -c < a > b'}`, h.getFlagDirectory()))
}

const quickAndSlowMission = `
env: [SIGNALS]
tasks:
  - {task_id: quick, run: echo once >> $SIGNALS/runs; touch quick}
  - {task_id: slow, run: 'until [ -e $SIGNALS/go ]; do sleep 0.05; done; touch slow'}`

const slowMission = `
env: [SIGNALS]
gate: 'true'
tasks:
  - {task_id: quick, run: touch quick}
  - task_id: slow
    max_attempts: 1
    run: echo once >> slow; sh -c 'until test -e $SIGNALS/go; do sleep 0.05; done' $SIGNALS/server $MUSTER_ATTEMPT
`

func startSlowMission(t *testing.T) (h *testHarness, run *process) {
	h = newHarness(t)
	signals := filepath.Join(h.dir, "signals")
	run = h.startProcess("muster", "run", "-f", h.writeMission(slowMission), "--sandbox-path", signals)
	h.waitForStates("quick=landed", "slow=running")
	requireNoError(t, waitUntil(func() error { return checkContains(h.listServers(), "server") }))
	t.Cleanup(func() { h.writeFiles("../signals/go", "") })
	return h, run
}

func expectSlowMissionLanded(t *testing.T, h *testHarness, s missionStatus) {
	t.Helper()
	requireNoError(t, s.checkStates("succeeded", "quick=landed/1"))
	landed := h.listLandedTasks(s.Branch)
	content := h.runShell("git show " + s.Branch + ":slow")
	if !slices.Equal(landed, []string{"quick", "slow"}) || content != "once" {
		t.Errorf("landed tasks %v, file slow %q; expected quick and slow, and once", landed, content)
	}
}
