package mission

import (
	"slices"
	"testing"

	"github.com/muster/muster/shared/job"
)

func TestOnlyAnApprovalOfTestsSettlesAnInconclusiveEdit(t *testing.T) {
	for weakensTests, expected := range map[bool][]string{false: {"commit"}, true: nil} {
		change := &Change{Files: []string{"a_test.go"}, EditedTests: []job.EditedTest{{Path: "a_test.go"}}, OldTests: job.OldTestsInconclusive, WeakensTests: weakensTests}
		repo := &Repo{Landed: []*Task{{State: TaskLanded, Commit: "commit", Change: change, result: taskResult{isApproved: true}}}}
		if actual := repo.listInconclusiveCommits(); !slices.Equal(actual, expected) {
			t.Errorf("with WeakensTests %v, the commits are %q, expected %q", weakensTests, actual, expected)
		}
	}
}
