package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestInterruptStopsCleanlyAndResumeContinues(t *testing.T) {
	t.Parallel()
	h, run := startSlowMission(t)
	run.sendSignal(syscall.SIGINT)
	requireNoError(t, checkContains(run.expectExit(130), "muster resume"))
	h.expectNoServers()
	s := h.runForStatus(0, "status")
	requireNoError(t, checkContains(s.WaitingFor, "muster resume"))
	if landed := h.listLandedTasks(s.Branch); !slices.Equal(landed, []string{"quick"}) {
		t.Errorf("unexpected tasks on the branch: %v", landed)
	}

	// Running another mission in the same state directory does not resume this one.
	h.writeFiles("../signals/go", "", "../other.yaml", "{task_id: other, run: touch other}")
	h.runMuster(0, "run", "-f", "../other.yaml")
	requireNoError(t, h.runForStatus(0, "status", s.ID[:5]).checkStates("slow=ready/1"))
	expectSlowMissionLanded(t, h, h.runForStatus(0, "resume", s.ID))
}

func TestSecondCommandTakesOverWhenTheFirstIsKilled(t *testing.T) {
	t.Parallel()
	h, run := startSlowMission(t)
	firstAttempt, _, _ := strings.Cut(h.listServers(), "\n")
	second := h.startProcess("muster", "resume", "--json")
	run.kill()
	h.waitForStates("slow=running/2")
	requireNoError(t, waitUntil(func() error {
		if servers := h.listServers(); slices.Contains(strings.Split(servers, "\n"), firstAttempt) {
			return fmt.Errorf("the first attempt still runs: %s", firstAttempt)
		}
		return nil
	}))
	h.writeFiles("../signals/go", "")
	expectSlowMissionLanded(t, h, parseStatus(t, second.expectExit(0)))
}

func TestRunKeepsItsAttemptsWhenTheStateDirectoryChangesOwner(t *testing.T) {
	t.Parallel()
	h, first := startSlowMission(t)
	h.writeFiles("../other.yaml", `{env: [SIGNALS], tasks: [
		{task_id: A, run: 'until test -e $SIGNALS/other; do sleep 0.05; done; touch a'}, {task_id: B, depends_on: A, run: touch b}]}`)
	second := h.startProcess("muster", "run", "-f", "../other.yaml", "--json")
	h.waitForStates("A=running")
	h.writeFiles("../signals/go", "")
	first.expectExit(0)
	h.writeFiles("../signals/other", "")
	requireNoError(t, parseStatus(t, second.expectExit(0)).checkStates("A=landed/1", "B=landed/1"))
}

func TestHubRunsNoInterruptedMissionUntilResume(t *testing.T) {
	t.Parallel()
	h, run := startSlowMission(t)
	run.sendSignal(syscall.SIGINT)
	run.expectExit(130)
	id := h.runForStatus(0, "status").ID
	h.writeFiles("../signals/go", "", "../other.yaml", "{task_id: other, run: touch other}")
	h.startHub("--slots", "1")

	// This command makes the hub own the mission. A job offered for it would then be claimed before the other mission's.
	h.runMuster(0, "budget", id, "--add", "1usd")
	h.runMuster(0, "run", "-f", "../other.yaml")
	s := h.runForStatus(0, "status", id)
	requireNoError(t, s.checkStates("slow=ready/1"))
	requireNoError(t, checkContains(s.WaitingFor, "muster resume"))
	expectSlowMissionLanded(t, h, h.runForStatus(0, "resume", id))
}
