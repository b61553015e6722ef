package mission

import "github.com/muster/muster/shared/job"

// The stored results of a suite with one test.
var (
	passingResults = job.Blob{Object: "green"}
	failingResults = job.Blob{Object: "red"}
)

// finishWithReport ends a gate run as a worker does: it compares the commit with the baseline of its assignment.
// Half of the time it then rechecks a passing run, as the coordinator does.
func (d *randomDriver) finishWithReport(j *Job) {
	results := failingResults
	if d.commits[j.Commit].testPasses {
		results = passingResults
	}
	passesAgainst := func(baseline job.Blob) bool { return results.Equal(passingResults) || !baseline.Equal(passingResults) }
	if !passesAgainst(d.assignments[j.ID].Payload.(*job.GatePayload).Report.Baseline) {
		d.finishJob(j.ID, job.Failf(job.CauseTaskFailed, "newly failing"), nil)
		return
	}
	d.passedTrees[d.commits[j.Commit].tree] = true
	result := job.Result{JobID: j.ID, Gate: job.GateResult{Tests: &job.TestSummary{Results: results}}}
	if current, stale := j.CheckBaseline(); stale && passesAgainst(current) && drawOneIn(d.rt, 2) {
		d.machine.FinishRecheckedJob(d.now, j, result, current)
	} else {
		d.machine.FinishJob(d.now, j, result, nil)
	}
	d.flushOutput()
}
