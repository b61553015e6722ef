package mission

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// maxFlakyTests bounds the test names that every gate run receives.
const maxFlakyTests = 500

// baseFailures describes the gate runs that have failed on the base commit since the mission's state last changed.
type baseFailures struct {
	count         int
	totalDuration time.Duration
	latest        mergequeue.FlakyRun
}

// describeRun describes a gate run on commit that starts now. It has no changes unless commit is a candidate.
func (m *Mission) describeRun(r *Repo, commit string, now time.Time) mergequeue.Run {
	tasks := m.getTasks(r.Queue.ListTaskIDs(r.Queue.ListChanges(commit)))
	commands := r.listTaskTests(tasks)
	slices.Sort(commands)
	settings := &r.Settings
	commands = append(commands, settings.Gate, settings.Setup, settings.Before, settings.After)
	return r.Queue.NewRun(commit, fmt.Sprintf("%q %q", commands, r.revisions.selectNewest(tasks...).heads), now)
}

func (m *Mission) applyGateRunEnded(j *Job, e *Event, p *JobEnded) {
	failure := p.Failure
	if failure != nil && failure.Cause == job.CauseWorkerLost {
		m.lostGateCount++
		if m.lostGateCount == 1 {
			m.firstLostGateAt = e.Time
		}
	}
	if !isGateVerdict(failure) {
		return
	}
	m.lostGateCount = 0
	if failure == nil {
		m.LastGateDuration = e.Time.Sub(j.StartedAt)
	}
	if j.Purpose == PurposeUntil {
		m.Until.recordResult(j, failure)
		return
	}
	r := j.Repo
	result := mergequeue.Result{
		JobID: j.ID, Failure: failure, IsCutOff: p.Stopped, Tests: p.Tests, Baseline: r.Tests.Results,
		NewFlakyTests: r.addFlakyTests(p.Tests), EndedAt: e.Time, Duration: e.Time.Sub(j.StartedAt),
	}
	result.HasTimedOut = failure != nil && p.Tests == nil && result.Duration >= time.Duration(r.Settings.GateTimeout)
	r.BasePassed = r.BasePassed || failure == nil
	r.timings.recordResult(result)
	switch j.Purpose {
	case PurposeRollback:
		part := m.Rollback.findPart(r)
		part.hasPassed = failure == nil
		part.tests = p.Tests
	case PurposeBase:
		r.applyBaseResult(j, result)
	default:
		r.FlakyRuns = append(r.FlakyRuns, r.Queue.RecordResult(j.run, result)...)
	}
}

// isGateVerdict reports whether a gate run that ended with failure, which may be nil, says anything about its commit.
func isGateVerdict(failure *job.Failure) bool {
	return failure == nil || failure.Cause == job.CauseTaskFailed
}

func (t *gateTimings) recordResult(result mergequeue.Result) {
	if result.IsCutOff {
		t.cutOffCount++
	}
	if result.IsCutOff || result.HasTimedOut {
		return
	}
	t.latest = result.Duration
	t.longest = max(t.longest, result.Duration)
	if result.Failure == nil {
		t.cutOffCount = 0
	}
}

func (r *Repo) applyBaseResult(j *Job, result mergequeue.Result) {
	if result.Failure != nil {
		r.baseFailures.count++
		r.baseFailures.totalDuration += result.Duration
		r.baseFailures.latest = mergequeue.FlakyRun{JobID: j.ID, Reason: result.Failure.Reason}
		return
	}
	if r.baseFailures.count > 0 {
		r.FlakyRuns = append(r.FlakyRuns, r.baseFailures.latest)
	}
	if len(result.NewFlakyTests) > 0 {
		r.FlakyRuns = append(r.FlakyRuns, mergequeue.NewFlakyTestRun(j.ID, nil, result.NewFlakyTests))
	}
	r.baseFailures = baseFailures{}
	r.Queue.RecordBasePass()
	r.setBaseline(result.Tests)
	if result.Tests != nil && j.Commit == r.Base {
		r.baseResults = result.Tests.Results
	}
}

// addFlakyTests records the flaky tests of a report, which may be nil, and returns those that were not known.
func (r *Repo) addFlakyTests(tests *job.TestSummary) []string {
	if tests == nil {
		return nil
	}
	knownCount := len(r.Tests.Flaky)
	r.Tests.Flaky = appendUnique(r.Tests.Flaky, tests.Flaky[:min(len(tests.Flaky), maxFlakyTests-knownCount)]...)
	return slices.Clone(r.Tests.Flaky[knownCount:])
}

// setBaseline advances the baseline with Head, so that a test that a task has added or fixed is guarded too. It has no
// effect if tests is nil.
func (r *Repo) setBaseline(tests *job.TestSummary) {
	if tests != nil {
		r.Tests.Results = tests.Results
		r.Tests.FailingCount = tests.FailingCount
	}
}

func (m *Mission) applyVerdictReused(e *Event, p *VerdictReused) {
	r := m.RepoByName(p.RepoName)
	r.FlakyRuns = append(r.FlakyRuns, r.Queue.ReuseVerdict(m.describeRun(r, p.Commit, e.Time), p.GateJobID)...)
}
