package mergequeue

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
)

// listSuspectsAfterFailure queues one change for each file, and fails a run on all of them with output.
func listSuspectsAfterFailure(files []string, output string) []string {
	q := New("base")
	commit := "base"
	for i, file := range files {
		q.Insert(Change{TaskID: file, Files: []string{file}}, ChangeID(i+1))
		q.RecordMerge(Merge{TaskID: file, ParentCommit: commit}, file, "")
		commit = file
	}
	q.RecordResult(q.NewRun(commit, "", time.Time{}), Result{JobID: 1, Failure: &job.Failure{Detail: output}})
	return q.ListTaskIDs(q.listSuspects())
}

func TestOutputSelectsTheFirstSuspects(t *testing.T) {
	files := []string{"a/x.go", "a/y.go", "b/x.go", "b/z.go", "lib/cart.py", "src/util.ts", "README.md"}
	for name, test := range map[string]struct{ output, expected string }{
		"compiler":         {"# example.com/m/a\na/y.go:3:1: undefined: f\nFAIL\texample.com/m/b [build failed]\n", "a/y.go"},
		"go package":       {"ok  \texample.com/m/a\t0.1s\n--- FAIL: TestAll\n    all_test.go:9: no\nFAIL\texample.com/m/b\t0.1s\n", "b/x.go b/z.go"},
		"go test file":     {"--- FAIL: TestX\n    x_test.go:9: no\nFAIL\texample.com/m/b\t0.1s\nok  \texample.com/m/a\t0.1s\n", "b/x.go"},
		"two packages":     {"a/y.go:3:1: undefined: f\n--- FAIL: TestZ\n    z_test.go:9: no\nFAIL\texample.com/m/b\t0.1s\n", "a/y.go b/z.go"},
		"pytest":           {"tests/test_util.py::test_a PASSED\nFAILED tests/test_cart.py::test_total - assert 1 == 2\n", "lib/cart.py"},
		"absolute path":    {"Error: no\n    at f (/home/me/project/src/util.ts:3:9)\n", "src/util.ts"},
		"file in the root": {"./README.md:1: line too long.", "README.md"},
		"no path":          {"assertion failed", strings.Join(files, " ")},
		"every path":       {strings.Join(files, "\n"), strings.Join(files, " ")},
	} {
		if actual := listSuspectsAfterFailure(files, test.output); !slices.Equal(actual, strings.Fields(test.expected)) {
			t.Errorf("%s: the suspects are %v, expected %s", name, actual, test.expected)
		}
	}
}
