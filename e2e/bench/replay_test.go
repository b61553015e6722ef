package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

// createHistory returns a repository whose range base..main has an empty commit, a binary file, a merge and a rename.
func createHistory(t *testing.T) string {
	dir := t.TempDir()
	gittest.RunShell(t, dir, `git init -q -b main; commit() { git add -A; git commit -q --allow-empty -m change; }
		echo 1 > "it's.py"; commit; git tag base
		echo 2 >> "it's.py"; commit; commit
		git switch -qc side; printf '\0\1' > image; commit; git switch -q main; git merge -q --no-ff --no-edit side
		git mv "it's.py" b.txt; commit`)
	return dir
}

func TestReplayLandsEachCommitOnce(t *testing.T) {
	b := newBench(t)
	options := replayOptions{repository: createHistory(t), commitRange: "base..main", gate: "! grep -r --include='*.py' BROKEN .", brokenCount: 1}
	w, err := loadReplayWorkload(t.Context(), options, 1, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if len(w.tasks) != 3 || !w.tasks[0].breaksGate || len(w.tasks[1].dependsOn) > 0 || !slices.Equal(w.tasks[2].dependsOn, []int{0}) {
		t.Fatalf("the tasks are %+v", w.tasks)
	}
	for _, name := range []string{systemBatched, systemSpeculative} {
		if r, err := b.runOnce(t.Context(), b.systems[name], w); err != nil || r.runCount != 4 {
			t.Errorf("(%s): %d runs, %v", name, r.runCount, err)
		}
	}
	w.tasks = w.tasks[:2]
	if _, err := b.runOnce(t.Context(), b.systems[systemBatched], w); err == nil || !strings.Contains(err.Error(), "the range ends with") {
		t.Errorf("error %v, expected a different tree", err)
	}
}

func TestReplayRefusesInvalidInput(t *testing.T) {
	repository := createHistory(t)
	for expected, options := range map[string]replayOptions{
		"has no commits":           {commitRange: "main..main"},
		"list -range unknown..":    {commitRange: "unknown..main"},
		"no commit changes a file": {commitRange: "main~3..main~2"},
		"only 1 commits":           {commitRange: "base..main", brokenCount: 2},
	} {
		options.repository = repository
		if _, err := loadReplayWorkload(t.Context(), options, 1, t.TempDir()); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v, expected %q", err, expected)
		}
	}
}
