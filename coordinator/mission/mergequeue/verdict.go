package mergequeue

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// Result is how a gate run ended.
type Result struct {
	JobID job.ID
	// Failure is nil if the run passed.
	Failure *job.Failure
	// IsCutOff is true if the run was stopped before its timeout, for taking much longer than others. That makes its
	// changes suspects, and is no verdict. HasTimedOut is true if it reached its timeout.
	IsCutOff    bool
	HasTimedOut bool
	// Tests is set if the run has a test report. Its worker has then already repeated a failing run.
	Tests *job.TestSummary
	// Baseline is the test results that a passing run is valid against.
	Baseline job.Blob
	// NewFlakyTests lists the tests that failed before they passed in this run, and were not known to be flaky.
	NewFlakyTests []string
	EndedAt       time.Time
	Duration      time.Duration
}

// FlakyRun is a gate run that failed with changes that later passed unchanged.
type FlakyRun struct {
	JobID job.ID
	// TaskIDs lists the changes that were under test. It is empty for a run on the base commit.
	TaskIDs []string
	// Reason says how the run failed.
	Reason string
	// IsUncertain is true if the run that passed had further changes that the failed ones may need.
	IsUncertain bool
}

// verdict is the result of a run whose tree the branch can still reach.
type verdict struct {
	Result
	run Run
	// unlanded has the changes of run that have not landed.
	unlanded Set
}

// RecordResult records the result of run, and returns the runs that it shows to be flaky.
func (q *Queue) RecordResult(run Run, result Result) []FlakyRun {
	if q.GetState(run.Changes) != StatePending {
		return nil
	}
	q.version++
	members := run.Changes.filter(q.isQueued)
	if !result.IsCutOff && q.CanLand(run) {
		q.verdicts = append(q.verdicts, &verdict{Result: result, run: run, unlanded: members})
	}
	if result.Failure != nil {
		return q.recordFailure(run, members, result)
	}
	return q.recordPass(run, members, result)
}

func (q *Queue) recordPass(run Run, members Set, result Result) []FlakyRun {
	var flakyRuns []FlakyRun
	includedCount := q.countIncludedLandings(run)
	q.failures = slices.DeleteFunc(q.failures, func(f *failure) bool {
		isRefuted := includedCount >= f.landedCount && members.containsAll(f.members)
		if isRefuted && !f.IsCutOff && !f.isReported {
			flakyRun := f.describeAsFlaky()
			flakyRun.IsUncertain = q.mayHaveOtherCause(f, run)
			flakyRuns = append(flakyRuns, flakyRun)
		}
		return isRefuted || f.IsCutOff && f.Duration <= result.Duration
	})
	if len(result.NewFlakyTests) > 0 {
		flakyRuns = append(flakyRuns, NewFlakyTestRun(result.JobID, q.ListTaskIDs(members), result.NewFlakyTests))
	}
	q.passedHashes[run.hash] = true
	q.removeRefutedHints(members)
	for _, id := range members {
		e := q.findEntry(id)
		if e.passCount == 0 {
			q.history.goodCount++
		}
		if result.JobID != e.lastPassID {
			e.passCount++
		}
		e.lastPassID = result.JobID
		e.failureStreak = 0
		e.hasHung = false
		if len(result.NewFlakyTests) > 0 {
			e.unexplainedFailures = append(e.unexplainedFailures, result.JobID)
		}
	}
	return flakyRuns
}

// NewFlakyTestRun describes a run in which tests failed, and then passed when its worker repeated it.
func NewFlakyTestRun(jobID job.ID, taskIDs, tests []string) FlakyRun {
	return FlakyRun{JobID: jobID, TaskIDs: taskIDs, Reason: "these tests failed: " + job.SummarizeNames(tests)}
}

// RecordBasePass records that the base passes the gate.
func (q *Queue) RecordBasePass() { q.passedHashes[q.baseHash] = true }

// HasBasePassed reports whether the base itself is known to pass the gate.
func (q *Queue) HasBasePassed() bool { return q.passedHashes[q.baseHash] }

// FindReusableVerdict returns an earlier run with the same tree and inputs as run, whose result has not been counted
// for run's changes. There is none if runs of that tree disagree. A pass must be valid against baseline.
func (q *Queue) FindReusableVerdict(run Run, baseline job.Blob) (jobID job.ID, found bool) {
	var matches []*verdict
	isCounted := map[job.ID]bool{}
	for _, v := range q.verdicts {
		if v.run.key == run.key {
			matches = append(matches, v)
			isCounted[v.JobID] = isCounted[v.JobID] || v.run.hash == run.hash
		}
	}
	for _, v := range matches {
		if (v.Failure == nil) != (matches[0].Failure == nil) {
			return 0, false
		}
		if !isCounted[v.JobID] && (v.Failure != nil || v.Baseline.Equal(baseline)) {
			jobID = v.JobID
		}
	}
	return jobID, jobID != 0
}

// ReuseVerdict records the result of the run jobID, which FindReusableVerdict returned, as that of run.
func (q *Queue) ReuseVerdict(run Run, jobID job.ID) []FlakyRun {
	result := q.verdicts[slices.IndexFunc(q.verdicts, func(v *verdict) bool { return v.JobID == jobID })].Result
	result.NewFlakyTests = nil
	result.EndedAt = run.StartedAt
	return q.RecordResult(run, result)
}

// ForgetFailedVerdicts makes the trees that have failed be tested again, for use when a user may have fixed the cause.
func (q *Queue) ForgetFailedVerdicts() {
	q.verdicts = slices.DeleteFunc(q.verdicts, func(v *verdict) bool { return v.Failure != nil })
}

// ClearResults discards the results of all runs, for use when the gate has changed. No run may be in progress.
func (q *Queue) ClearResults() {
	q.verdicts = nil
	q.failures = nil
	q.passedHashes = map[contentHash]bool{}
	for _, e := range q.entries {
		*e = entry{Change: e.Change, id: e.id, requirements: e.requirements, isMerged: e.isMerged}
	}
}
