package e2e

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

func TestRerunJobAttachesByKeyAfterCancelOnExitAndADeadline(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	job := []string{"run", "--sandbox", "off", "-f", h.writeMission(quickAndSlowMission), "--key", "build 7", "--cancel-on-exit"}
	p := h.startProcess("muster", job...)
	first := h.waitForStates("quick=landed", "slow=running")
	p.sendSignal(syscall.SIGTERM)
	p.expectExit(130)
	h.waitForStates("cancelled", "slow=cancelled")

	requireNoError(t, checkContains(h.runMuster(1, append(job, "--deadline", "1s")...), "its deadline passed"))
	h.runShell("touch $SIGNALS/go")
	for range 2 {
		if s := h.runForStatus(0, job...); s.ID != first.ID || !slices.Equal(h.listLandedTasks(s.Branch), []string{"quick", "slow"}) {
			t.Errorf("mission %s landed %v, expected mission %s", s.ID, h.listLandedTasks(s.Branch), first.ID)
		}
	}
	if runs := h.runShell("cat $SIGNALS/runs"); runs != "once" {
		t.Errorf("the first task logged the runs %q, expected one", runs)
	}
	if id := h.runMuster(0, "submit", "-f", job[4], "--key", "build 8"); id == first.ID+"\n" {
		t.Error("another key attached to the same mission")
	}
	for _, flag := range []string{"--key=", "--deadline=soon", "--deadline=2001-01-01T00:00:00Z", "--limit=0"} {
		h.runMuster(2, "run", "-f", job[4], flag)
	}
}

func TestRerunJobResumesAMissionWhoseDeadlinePassedUnattended(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", ".env\n", ".env", "SETTING=made-up-value\n")
	file := h.writeMission("{copy: [.env], tasks: [{task_id: A, run: test -e .env && touch a}]}")
	h.runMuster(0, "submit", "-f", file, "--key", "job", "--deadline", "2s")
	time.Sleep(2 * time.Second) // the test needs the deadline to pass, and no event marks that
	requireNoError(t, h.runForStatus(0, "run", "-f", file, "--key", "job").checkStates("A=landed/1"))
}

func TestJobsThatStartTogetherWithOneKeyShareAMission(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(nil, "worker")
	h := f.configureClient(newHarness(t))
	file := h.writeMission("- {task_id: A, run: touch a}")
	var jobs []*process
	for range 4 {
		jobs = append(jobs, h.startProcess("muster", "run", "-f", file, "--key", "same", "--json"))
	}
	ids := map[string]bool{}
	for _, p := range jobs {
		s := parseStatus(t, p.expectExit(0))
		requireNoError(t, s.checkStates("succeeded", "A=landed/1"))
		ids[s.ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("expected one mission, found %v", ids)
	}
}

func TestLimitTriesTheFirstTasksWithTheirDependencies(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	s := h.runForStatus(0, "run", "--limit", "2", "-f", h.writeMission(`
- {task_id: A, run: touch a, depends_on: D}
- {task_id: B, run: touch b}
- {task_id: C, run: touch c}
- {task_id: D, run: touch d}`))
	if actual := h.listLandedTasks(s.Branch); !slices.Equal(actual, []string{"D", "A"}) || len(s.Tasks) != 2 {
		t.Errorf("landed %v of %d tasks", actual, len(s.Tasks))
	}
	// A limit that excludes no task does not make the mission a sample.
	h.runMuster(1, "run", "--limit", "1", "--until", "false", "-f", h.writeMission("- {task_id: A, run: touch a}"))
}

func TestNoPlannedTaskStartsUntilItsPlanIsApproved(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case r.Turn > 0:
			return modelserver.ReplyText("Done.")
		case r.HasTool("emit_task"):
			return modelserver.CallTool("emit_task", toolArgs{"task_id": "T", "instructions": []string{"Write a note"}})
		}
		return modelserver.CallTool("write_file", toolArgs{"path": "note", "content": "note"})
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	file := h.writeMission("goal: Take notes\nrequire_approval: [plan, critical]\ntasks: [{task_id: own, run: touch own, priority: critical}]")
	requireNoError(t, h.runForStatus(3, "run", "-f", file).checkStates("waiting", "T=pending/0", "own=waiting"))
	requireNoError(t, checkContains(h.runMuster(0, "diff", "planner-1"), "Write a note"))

	h.runMuster(0, "reject", "planner-1", "--reason", "Not today")
	h.waitForStates("T=skipped/0")
	h.runMuster(2, "retry", "T")
	h.runMuster(0, "retry", "planner-1")
	requireNoError(t, h.runForStatus(3, "resume").checkStates("waiting", "T=pending/0"))
	h.runMuster(0, "approve", "--all")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("succeeded", "T=landed/1", "own=landed/1"))
}
