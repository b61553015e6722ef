package mergequeue

import (
	"slices"

	"github.com/muster/muster/shared/job"
)

// Conditions is what the queue's decisions depend on besides its own state.
type Conditions struct {
	// Runs lists the gate runs in progress on candidates.
	Runs []*Run
	// Baseline is the test results of the base, if the gate has a report.
	Baseline job.Blob
	// IsCleared reports whether a task's change may land once it passes.
	IsCleared func(taskID string) bool
	// FlakyRuns lists the runs that have been found to be flaky.
	FlakyRuns []FlakyRun
}

// needsAnotherPass reports whether the change has failed the gate for no other known reason, and has not passed twice.
func (e *entry) needsAnotherPass() bool {
	return e.passCount < 2 && (e.wasAtFault || len(e.unexplainedFailures) > 0)
}

// listPasses returns the passing verdicts whose changes are all still queued, and that are valid against baseline.
func (q *Queue) listPasses(baseline job.Blob) []*verdict {
	var passes []*verdict
	for _, v := range q.verdicts {
		if v.Failure == nil && v.Baseline.Equal(baseline) && q.GetState(v.unlanded) == StatePending {
			passes = append(passes, v)
		}
	}
	return passes
}

// FindLanding returns a candidate that may land now, or one without changes. If a candidate must be built first, the
// result is instead the next merge that it needs.
//
// A candidate may land if its exact tree has passed. The run may have merged the same changes in another order, if
// some of them have landed since it started.
func (q *Queue) FindLanding(conditions Conditions) (Candidate, *Merge) {
	isHeld := func(id ChangeID) bool {
		e := q.findEntry(id)
		return e.needsAnotherPass() || !conditions.IsCleared(e.TaskID)
	}
	for _, v := range slices.Backward(q.listPasses(conditions.Baseline)) {
		if slices.ContainsFunc(v.unlanded, isHeld) || q.voidsConfirmingRun(v, conditions.Runs) {
			continue
		}
		candidate, merge := q.FindCandidate(v.unlanded)
		if merge != nil || q.nodes[candidate.Commit].tree == v.run.key.tree {
			return candidate, merge
		}
	}
	return Candidate{}, nil
}

// voidsConfirmingRun reports whether landing the screening verdict v would keep a confirming run in runs from landing.
// Small screening runs could otherwise starve the changes that have already passed.
func (q *Queue) voidsConfirmingRun(v *verdict, runs []*Run) bool {
	return !v.run.IsConfirming && slices.ContainsFunc(runs, func(run *Run) bool {
		return run.IsConfirming && q.CanLand(*run) && !run.Changes.containsAll(v.unlanded) &&
			!v.unlanded.containsAll(run.Changes.filter(q.isQueued))
	})
}

// SelectUngated returns the changes that may land without a gate run: the cleared ones before the first for which
// needsGate returns true.
func (q *Queue) SelectUngated(isCleared, needsGate func(taskID string) bool) Set {
	isBehindGatedChange := false
	return q.selectClosed(func(e *entry) bool {
		isBehindGatedChange = isBehindGatedChange || needsGate(e.TaskID)
		return !isBehindGatedChange && isCleared(e.TaskID)
	})
}

// Land removes a task's change, and makes commit the base. commit must be a candidate with only that change. The caller
// does so for each change of a candidate that may land. If the new base has passed with a test report, it returns that.
func (q *Queue) Land(taskID, commit string) *job.TestSummary {
	e := q.removeEntry(taskID)
	for _, child := range q.nodes[q.base].children {
		if child.commit != commit {
			q.removeSubtree(child.commit)
		}
	}
	delete(q.nodes, q.base)
	q.base = commit
	q.baseHash += hashID(e.id)
	q.landedIndexes[e.id] = len(q.landed)
	q.landed = append(q.landed, e.id)

	q.failures = slices.DeleteFunc(q.failures, func(f *failure) bool {
		if f.members.contains(e.id) {
			f.members = f.members.without(e.id)
			f.landedCount = len(q.landed)
		}
		return len(f.members) == 0
	})
	var tests *job.TestSummary
	q.verdicts = slices.DeleteFunc(q.verdicts, func(v *verdict) bool {
		if !v.unlanded.contains(e.id) {
			return true
		}
		v.unlanded = v.unlanded.without(e.id)
		if len(v.unlanded) == 0 && v.Failure == nil {
			tests = v.Tests
		}
		return len(v.unlanded) == 0
	})
	if len(q.entries) == 0 {
		q.passedHashes = map[contentHash]bool{q.baseHash: q.HasBasePassed()}
	}
	return tests
}
