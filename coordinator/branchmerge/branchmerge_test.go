package branchmerge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func checkConflict(t *testing.T, err error, expectedTask, expectedReason string) {
	t.Helper()
	conflict, ok := errors.AsType[*ConflictError](err)
	if !ok || conflict.Task != expectedTask || !strings.Contains(conflict.Reason, expectedReason) {
		t.Fatalf("error = %#v, expected a conflict of task %q with the reason %q", err, expectedTask, expectedReason)
	}
}

func TestUnmovedBranchIsFastForwarded(t *testing.T) {
	f := newFixture(t, "A", "B")
	merge := f.mustPrepare()
	if update := merge.Updates[0]; update.To != f.mission.Repos[0].Head || update.Commits != 2 || merge.NeedsGate() {
		t.Errorf("update = %+v, expected a fast-forward by 2 commits without a gate run", update)
	}
	f.checkSubjects("base")
	checkError(t, merge.Apply(t.Context()))
	f.checkSubjects("Add B,Add A,base")
}

func TestCommitsAreReplayedOnlyOnce(t *testing.T) {
	f := newFixture(t, "A", "B")
	f.commitFile("user", "text", "User commit")
	merge := f.mustPrepare()
	if !merge.NeedsGate() {
		t.Error("NeedsGate() = false for a replayed tree")
	}
	checkError(t, merge.Apply(t.Context()))
	f.checkSubjects("Add B,Add A,User commit,base")

	if update := f.mustPrepare().Updates[0]; update.Commits != 0 || update.To != update.From {
		t.Errorf("second update = %+v, expected no change", update)
	}
}

func TestConflictNamesTheTask(t *testing.T) {
	f := newFixture(t, "A", "B")
	f.commitFile("B", "other", "User commit")
	_, err := f.tryPrepare()
	checkConflict(t, err, "B", "task B conflicts with main in B")
}

func TestRevertedTaskDoesNotConflict(t *testing.T) {
	f := newFixture(t, "A", "B")
	repo := f.mission.Repos[0]
	f.runGit("switch", "--quiet", "result")
	f.runGit("rm", "--quiet", "B")
	f.runGit("commit", "--quiet", "--message", fmt.Sprintf("Revert\n\nThis reverts commit %s.\n\nMuster-Revert: B\nMuster-Mission: %s", repo.Head, missionID))
	repo.Head = f.runGit("rev-parse", "HEAD")
	f.runGit("switch", "--quiet", "main")
	f.commitFile("B", "other", "User commit")
	checkError(t, f.mustPrepare().Apply(t.Context()))
	f.checkSubjects("Add A,User commit,base")
}

func TestUncommittedFileIsNotOverwritten(t *testing.T) {
	f := newFixture(t, "A")
	f.writeFile("A", "uncommitted")
	_, err := f.tryPrepare()
	checkConflict(t, err, "", "uncommitted A")
}

func TestApplyRefusesABranchThatMovedAfterPrepare(t *testing.T) {
	f := newFixture(t, "A")
	merge := f.mustPrepare()
	f.commitFile("user", "text", "User commit")
	checkConflict(t, merge.Apply(t.Context()), "", "the branch main was moved")
	f.checkSubjects("User commit,base")
}
