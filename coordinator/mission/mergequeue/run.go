package mergequeue

import (
	"slices"
	"time"
)

// Run is a gate run on a candidate.
type Run struct {
	// Changes has the changes that were queued when the run started.
	Changes Set
	// IsConfirming is true if the run is expected to land. Other runs do not land while that would void it.
	IsConfirming bool
	StartedAt    time.Time

	key  verdictKey
	hash contentHash
	// landedCount is the number of changes that had landed when the run started.
	landedCount int
}

// verdictKey is what decides the result of a gate that is not flaky, apart from the baseline of its tests.
type verdictKey struct{ tree, inputs string }

// NewRun describes a run on commit that starts now. inputs identifies all that it depends on besides the commit's tree.
// The run has no changes unless commit is a candidate.
func (q *Queue) NewRun(commit, inputs string, now time.Time) Run {
	changes := q.ListChanges(commit)
	if len(changes) == 0 {
		return Run{}
	}
	return Run{
		Changes: changes, StartedAt: now,
		key: verdictKey{q.nodes[commit].tree, inputs}, hash: q.hashContent(changes), landedCount: len(q.landed),
	}
}

// countIncludedLandings returns the length of the longest prefix of the landed changes that run tests.
func (q *Queue) countIncludedLandings(run Run) int {
	count := run.landedCount
	for count < len(q.landed) && run.Changes.contains(q.landed[count]) {
		count++
	}
	return count
}

// CanLand reports whether run tests every change that has landed, so that the branch can still reach its tree.
func (q *Queue) CanLand(run Run) bool { return q.countIncludedLandings(run) == len(q.landed) }

// IsObsolete reports whether the result of a run in progress is no longer worth its slot: it has lost a change, it can
// neither land nor show anything new, or another run has since failed with suspects that are all in this one.
func (q *Queue) IsObsolete(run Run) bool {
	if q.GetState(run.Changes) != StatePending {
		return true
	}
	needsResult := func(id ChangeID) bool {
		e := q.findEntry(id)
		return e != nil && (e.passCount == 0 || e.failureStreak > 0)
	}
	if !q.CanLand(run) && !slices.ContainsFunc(run.Changes, needsResult) {
		return true
	}
	return slices.ContainsFunc(q.failures, func(f *failure) bool {
		// A run with fewer changes may still pass, and so isolate the suspect.
		return run.StartedAt.Before(f.EndedAt) && run.hash != f.run.hash && run.Changes.containsAll(f.members) &&
			q.countIncludedLandings(run) >= f.landedCount
	})
}
