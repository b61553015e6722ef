package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// newMergeRecoveryHarness runs a mission whose result has each kind of delta, and adds uncommitted work that a merge must preserve.
// Git writes files in the order of their paths, so m-large is the point at which the tests interrupt it.
func newMergeRecoveryHarness(t *testing.T) (*testHarness, missionStatus) {
	t.Helper()
	h := newHarness(t, "a-edited", "old\n", "b-deleted", "old\n", "c-becomes-directory", "old\n", "d-becomes-file/f", "old\n",
		"e-becomes-executable", "old\n", "m-large", "old\n", "z-edited", "old\n", "notes", "old\n")
	result := h.runForStatus(0, "run", "-f", h.writeMission(`
gate: none
require_approval: []
tasks:
  - task_id: A
    run: |
      rm -r b-deleted c-becomes-directory d-becomes-file
      mkdir -p c-becomes-directory f-added/nested
      for f in a-edited c-becomes-directory/f d-becomes-file 'f-added/nested/"quoted" name' z-edited z-added; do echo new > "$f"; done
      chmod +x e-becomes-executable
      ln -s a-edited g-link
      seq 100000 > m-large`))
	h.runShell("echo staged > notes && git add notes && echo unstaged >> notes && echo mine > untracked")
	return h, result
}

func describeCheckout(h *testHarness) string {
	return snapshotCheckout(h) + h.runShell("git status --porcelain; find . -name .git -prune -o -print | sort")
}

func expectFullyMerged(h *testHarness, result missionStatus) {
	h.t.Helper()
	requireEqual(h.t, h.runShell("git rev-parse HEAD; git status --porcelain; cat notes; find .git -name '*.lock' -o -name '*muster*' -type f"),
		result.Head+"\nMM notes\n?? untracked\nstaged\nunstaged")
}

// startPausedMerge returns when git is about to write m-large. The file $SIGNALS/go lets it continue.
func startPausedMerge(h *testHarness) *process {
	h.t.Helper()
	h.runShell(`echo 'm-large filter=pause' > .git/info/attributes
git config filter.pause.smudge 'touch $SIGNALS/paused; while test -d $SIGNALS -a ! -e $SIGNALS/go; do sleep 0.05; done; cat'`)
	merge := h.startProcess("muster", "merge")
	requireNoError(h.t, waitUntil(func() error {
		_, err := os.Stat(filepath.Join(h.dir, "signals", "paused"))
		return err
	}))
	return merge
}

// killProcessTree stops every process before it kills any, so that none can clean up, as in a power failure.
func killProcessTree(h *testHarness, root *process) {
	table := strings.Split(h.runShell("ps -A -o pid= -o ppid="), "\n")
	pids := []int{root.cmd.Process.Pid}
	for i := 0; i < len(pids); i++ {
		for _, row := range table {
			var pid, parentPID int
			_, err := fmt.Sscan(row, &pid, &parentPID)
			requireNoError(h.t, err)
			if parentPID == pids[i] {
				pids = append(pids, pid)
			}
		}
	}
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // a sleep may have exited
		}
	}
	root.waitForExit()
}

func TestMergeCompletesAfterMusterIsKilled(t *testing.T) {
	t.Parallel()
	h, result := newMergeRecoveryHarness(t)
	startPausedMerge(h).kill()
	h.runShell("touch $SIGNALS/go")
	output := h.runMuster(0, "merge")
	requireNoError(t, checkContains(output, "already has all"))
	expectFullyMerged(h, result)
}

func TestNextMergeRecoversAfterEveryProcessIsKilled(t *testing.T) {
	t.Parallel()
	h, result := newMergeRecoveryHarness(t)
	killProcessTree(h, startPausedMerge(h))
	h.runShell("test -e .git/index.lock -a -e .git/refs/heads/main.lock && touch $SIGNALS/go && seq 100000 | head -c 8192 > m-large")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "was interrupted, and was rolled back"))
	expectFullyMerged(h, result)
}

func TestMergeRecoveryPreservesLaterEdits(t *testing.T) {
	t.Parallel()
	h, result := newMergeRecoveryHarness(t)
	before := describeCheckout(h)
	killProcessTree(h, startPausedMerge(h))
	h.runShell("touch $SIGNALS/go && echo mine >> a-edited")
	requireNoError(t, checkContains(h.runMuster(1, "merge"), "overwrite your uncommitted a-edited:"))
	requireEqual(t, h.runShell("cat a-edited && git checkout -q a-edited"), "new\nmine")
	requireEqual(t, describeCheckout(h), before)
	h.runMuster(0, "merge")
	expectFullyMerged(h, result)
}

func TestFailedMergeIsRolledBackImmediately(t *testing.T) {
	t.Parallel()
	realGit, err := exec.LookPath("git")
	requireNoError(t, err)
	for name, fault := range map[string]string{
		"a write fails as on a full disk": `*" read-tree "*) trap '' XFSZ; ulimit -f 64;;`,
		"git is killed during a write":    `*" read-tree "*) ulimit -c 0; ulimit -f 64;;`,
		"the reflog cannot be written":    `*" update-ref -m muster: merge"*) trap '' XFSZ; ulimit -f 1;;`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, result := newMergeRecoveryHarness(t)
			h.writeFiles("../faulty/git", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in %s esac\nexec %q \"$@\"\n", fault, realGit))
			// The reflog is padded to exceed the smallest file size limit.
			h.runShell(`chmod +x ../faulty/git && for i in $(seq 20); do tail -1 .git/logs/HEAD >> .git/logs/refs/heads/main; done`)
			before := describeCheckout(h)
			merge := h.startProcess("sh", "-c", `PATH="$PWD/../faulty:$PATH" exec muster merge`)
			merge.expectExit(1)
			requireNoError(t, checkContains(merge.String(), "the merge failed and was rolled back"))
			requireEqual(t, describeCheckout(h), before)
			h.runMuster(0, "merge")
			expectFullyMerged(h, result)
		})
	}
}

func TestMergeKeepsAForeignIndexLock(t *testing.T) {
	t.Parallel()
	h, _ := newMergeRecoveryHarness(t)
	h.runShell("touch .git/index.lock")
	expectMergeRejected(h, 1, "index.lock exists")
	if entries := strings.Fields(h.runShell("ls .git")); !slices.Contains(entries, "index.lock") || slices.Contains(entries, "muster-merge.json") {
		t.Errorf("expected index.lock and no muster-merge.json in .git: %v", entries)
	}
}
