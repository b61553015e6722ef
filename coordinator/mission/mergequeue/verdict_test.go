package mergequeue

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
)

var errGateFailed = job.Failf(job.CauseTaskFailed, "the gate failed")

// buildRun builds the candidate of changes and returns a run on it. Its tree depends only on the changes' tasks.
func buildRun(q *Queue, changes ...ChangeID) Run {
	candidate, merge := q.FindCandidate(changes)
	for ; merge != nil; candidate, merge = q.FindCandidate(changes) {
		commit := fmt.Sprint(merge.ParentCommit, "+", q.idsByTask[merge.TaskID])
		q.RecordMerge(*merge, commit, q.nodes[merge.ParentCommit].tree+"+"+merge.TaskID)
	}
	return q.NewRun(candidate.Commit, "", time.Time{})
}

// reuseAllVerdicts returns the number of earlier results that it records for run.
func reuseAllVerdicts(q *Queue, run Run) (reuseCount int) {
	for ; ; reuseCount++ {
		jobID, found := q.FindReusableVerdict(run, job.Blob{})
		if !found {
			return reuseCount
		}
		q.ReuseVerdict(run, jobID)
	}
}

func expectCulprit(t *testing.T, q *Queue, expected string) {
	t.Helper()
	if actual, _ := q.FindCulprit(nil); actual != expected {
		t.Fatalf("the culprit is %q, expected %q", actual, expected)
	}
}

// The run of the group may have failed because of the other change, so run 2 is all the evidence against the suspect.
func TestOneFailedRunDoesNotBlameTheSameEditsTwice(t *testing.T) {
	q := New("base")
	q.RecordBasePass()
	suspect := Change{TaskID: "suspect", EditsID: "edits"}
	q.Insert(suspect, 1)
	q.Insert(Change{TaskID: "other"}, 2)
	q.RecordResult(buildRun(q, 1, 2), Result{JobID: 1, Failure: errGateFailed})
	q.RecordResult(buildRun(q, 1), Result{JobID: 2, Failure: errGateFailed})
	expectCulprit(t, q, "suspect")
	q.Evict("suspect")

	q.Insert(suspect, 3)
	if reuseCount := reuseAllVerdicts(q, buildRun(q, 3)); reuseCount != 1 {
		t.Fatalf("%d verdicts were reused, expected 1", reuseCount)
	}
	expectCulprit(t, q, "")
	q.RecordResult(buildRun(q, 3), Result{JobID: 3, Failure: errGateFailed})
	expectCulprit(t, q, "suspect")
	q.Evict("suspect")

	q.Insert(suspect, 4)
	reuseAllVerdicts(q, buildRun(q, 4))
	expectCulprit(t, q, "suspect")
}

func TestReusedPassIsNotASecondPass(t *testing.T) {
	q := New("base")
	q.Insert(Change{TaskID: "flaky"}, 1)
	q.Insert(Change{TaskID: "other"}, 2)
	q.RecordResult(buildRun(q, 1), Result{JobID: 1, Failure: errGateFailed})
	q.RecordResult(buildRun(q, 1, 2), Result{JobID: 2})
	q.Evict("other")
	q.Insert(Change{TaskID: "other"}, 3)
	if reuseCount := reuseAllVerdicts(q, buildRun(q, 1, 3)); reuseCount != 1 {
		t.Fatalf("%d verdicts were reused, expected 1", reuseCount)
	}
	conditions := Conditions{IsCleared: func(string) bool { return true }}
	if candidate, _ := q.FindLanding(conditions); len(candidate.Changes) != 0 {
		t.Fatalf("the changes %v land after one pass", candidate.Changes)
	}
	q.RecordResult(buildRun(q, 1, 3), Result{JobID: 3})
	if candidate, _ := q.FindLanding(conditions); len(candidate.Changes) != 2 {
		t.Errorf("the changes %v land after two passes, expected both", candidate.Changes)
	}
}
