package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// Each run of a task makes a file with a new name, so a task that runs twice shows in the tree.
const uniqueFilesMission = `
gate: 'true'
tasks:
  - {task_id: A, run: 'mktemp a-XXXXXX'}
  - {task_id: B, depends_on: A, run: 'until test -e %s/go; do sleep 0.05; done; mktemp b-XXXXXX'}
  - {task_id: C, depends_on: B, run: 'mktemp c-XXXXXX'}
`

// runPastBackup takes a backup while B runs, lets the mission succeed, and returns a user with an empty state directory.
func runPastBackup(t *testing.T) (restored *testHarness, final missionStatus) {
	h := newHarness(t)
	signals := filepath.Join(h.dir, "signals")
	run := h.startProcess("muster", "run", "--json", "--sandbox-path", signals, "-f", h.writeMission(fmt.Sprintf(uniqueFilesMission, signals)))
	id := h.waitForStates("A=landed", "B=running").ID
	h.runMuster(0, "backup", "../backup.tar.gz")
	h.writeFiles("../more.yaml", "{task_id: D, depends_on: C, run: 'mktemp d-XXXXXX'}")
	h.runMuster(0, "submit", "--to", id, "-f", "../more.yaml")
	h.writeFiles("../signals/go", "")
	final = parseStatus(t, run.expectExit(0))
	restored = &testHarness{t: t, dir: h.dir, repo: h.repo, startCommand: h.startCommand, env: append(slices.Clone(h.env), "MUSTER_HOME="+filepath.Join(h.dir, "restored"))}
	return restored, final
}

func expectEachTaskMergedOnce(t *testing.T, h *testHarness) {
	t.Helper()
	if actual := h.listLandedTasks("main"); !slices.Equal(actual, []string{"A", "B", "C", "D"}) {
		t.Errorf("main has the tasks %v, expected A to D once each", actual)
	}
	h.expectOutput("git ls-files | cut -c1 | xargs", "a b c d")
}

func TestResumeAfterOlderBackupRunsNoLandedTask(t *testing.T) {
	t.Parallel()
	h, final := runPastBackup(t)
	h.runShell("cd .. && muster restore backup.tar.gz")
	resume := h.startProcess("muster", "resume", "--json").waitForStderr("was behind its refs")
	s := parseStatus(t, resume.expectExit(0))
	requireNoError(t, s.checkStates("succeeded", "B=landed/1", "C=landed/0", "D=landed/0"))
	if s.Head != final.Head {
		t.Errorf("the head is %s, expected %s", s.Head, final.Head)
	}
	h.runMuster(0, "merge")
	expectEachTaskMergedOnce(t, h)

	// A coordinator with no mirror gets the recovered commits from the log.
	h.runShell(`rm -rf "$MUSTER_HOME/mirrors"`)
	requireNoError(t, checkContains(h.runMuster(0, "diff", "C"), "c-"))
	requireNoError(t, h.runForStatus(0, "rollback", "--task", "D").checkStates("C=landed", "D=reverted"))
}

func TestRestoreInTheRepositoryRecordsWhatHasLanded(t *testing.T) {
	t.Parallel()
	h, _ := runPastBackup(t)
	h.runMuster(0, "restore", "../backup.tar.gz")
	requireNoError(t, h.runForStatus(0, "status").checkStates("succeeded", "B=landed/1", "C=landed/0", "D=landed/0"))
}

func TestMergeSkipsTasksThatRanAgainAfterOlderBackup(t *testing.T) {
	t.Parallel()
	h, final := runPastBackup(t)
	h.runShell(`MUSTER_HOME=../state muster merge && git for-each-ref --format='delete %(refname)' refs/muster refs/heads/` + final.Branch + ` | git update-ref --stdin`)
	h.runMuster(0, "restore", "../backup.tar.gz")
	requireNoError(t, h.runForStatus(0, "resume", "--sandbox-path", filepath.Join(h.dir, "signals")).checkStates("succeeded", "B=landed/2", "C=landed/1"))
	h.runMuster(0, "merge")
	expectEachTaskMergedOnce(t, h)
}

func TestHubLeavesAMissionThatWasRestoredOutsideItsRepository(t *testing.T) {
	t.Parallel()
	h, final := runPastBackup(t)
	h.runShell("cd .. && muster restore backup.tar.gz")
	h.startHub("--slots", "1")
	// The request makes the hub own the mission. Any offer for it would then be taken before the other mission's.
	h.runMuster(0, "budget", final.ID, "--add", "1usd")
	h.runMuster(0, "run", "-f", h.writeMission("{task_id: other, run: touch other}"))
	requireNoError(t, h.runForStatus(0, "status", final.ID).checkStates("B=ready/1", "C=pending/0"))
	requireNoError(t, h.runForStatus(0, "resume", final.ID).checkStates("succeeded", "B=landed/1", "C=landed/0", "D=landed/0"))
}

func TestSpendingAfterABackupIsChargedOnceAfterItsRestore(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, replyIndefinitely)
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	h.runForStatus(3, "run", "--budget", "60000", "-f", h.writeMission(formatAgentTasks(1)))
	h.runMuster(0, "backup", "../backup.tar.gz")
	billAtBackup := server.Bill().Total()
	h.runMuster(0, "budget", "--add", "60000")
	h.runForStatus(3, "resume")
	if server.Bill().Total() == billAtBackup {
		t.Fatal("nothing was spent after the backup")
	}

	h.runShell(`rm -r "$MUSTER_HOME" && muster restore ../backup.tar.gz && muster fetch`)
	expectUsageMatchesBill(t, h.runForStatus(3, "resume"), server)
	// The same raise must not pay for the same tokens again.
	h.runMuster(0, "budget", "--add", "60000")
	expectUsageMatchesBill(t, h.runForStatus(3, "resume"), server)
	if bill := server.Bill().Total(); bill > 120_000 {
		t.Errorf("%d tokens were billed under a budget of 120000", bill)
	}
}

func TestBackupInMidMissionRestoresAndFinishes(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "README", "hello\n")
	hub, _ := h.startHub()
	h.runMuster(0, "submit", "-f", writeBlockingMission(h))
	before := h.waitForStates("A=landed", "B=running")
	backup := filepath.Join(h.dir, "backup.tar.gz")
	h.runMuster(0, "backup", backup)
	h.runShell(`! gzip -dc ../backup.tar.gz | grep -qF "$(cut -d'"' -f4 "$MUSTER_HOME/hub.json")"`)
	hub.stop()
	h.setFlag("go")

	resumeAndVerify := func() {
		s := h.runForStatus(0, "resume")
		requireNoError(t, s.checkStates("succeeded", "A=landed/1", "B=landed"))
		if actual := h.runShell("git rev-parse " + s.Branch + "^"); actual != before.Head {
			t.Errorf("B landed on %s, not on %s", actual, before.Head)
		}
		h.runMuster(0, "doctor", "--sandbox", "off")
		h.runShell("git branch -D " + s.Branch)
	}
	h.env = append(h.env, "MUSTER_HOME="+filepath.Join(h.dir, "second"))
	h.runMuster(0, "restore", backup)
	resumeAndVerify()

	f := newFleet(t)
	f.configureClient(h).runMuster(0, "restore", backup)
	f.startRole(nil, "coordinator")
	f.startRole(nil, "worker")
	resumeAndVerify()
}
