package mergequeue

import (
	"slices"

	"github.com/muster/muster/shared/job"
)

const (
	// minFailureCount is how many runs must fail with a change before it is at fault, and minFlakyFailureCount the
	// same once the gate has been flaky with other changes.
	minFailureCount      = 2
	minFlakyFailureCount = 4
)

// failure is a run that failed, until one of its changes is evicted or all of them pass together.
type failure struct {
	Result
	run Run
	// members has the changes of run that have not landed, and taskIDs the tasks of those that were queued when it ended.
	members Set
	taskIDs []string
	// landedCount is the length of the prefix of the landed changes that a run must test to contain this one.
	landedCount int
	// isReported is true if the run is already known to be flaky.
	isReported bool
}

// fault describes a change that was at fault, so that it is recognized if its task makes it again.
type fault struct {
	editsID string
	hasHung bool
	// soleFailureID is the result of findSoleFailure. If that run was flaky, reusing its verdict alone would blame
	// the same edits in every further attempt.
	soleFailureID job.ID
}

func (f *failure) describeAsFlaky() FlakyRun {
	return FlakyRun{JobID: f.JobID, TaskIDs: f.taskIDs, Reason: f.Failure.Reason}
}

// HasFailure reports whether a run has failed for a reason that is not known yet.
func (q *Queue) HasFailure() bool { return len(q.failures) > 0 }

// HasHung reports whether a task is queued, and a run with its change was cut off or timed out since one last passed.
func (q *Queue) HasHung(taskID string) bool {
	e := q.findEntry(q.idsByTask[taskID])
	return e != nil && e.hasHung
}

func (q *Queue) recordFailure(run Run, members Set, result Result) []FlakyRun {
	f := &failure{Result: result, run: run, members: members, taskIDs: q.ListTaskIDs(members), landedCount: run.landedCount}
	for _, id := range run.Changes {
		if index, hasLanded := q.landedIndexes[id]; hasLanded {
			f.landedCount = max(f.landedCount, index+1)
		}
	}
	for _, id := range members {
		e := q.findEntry(id)
		if result.JobID != e.countedFailureID {
			e.failureStreak++
		}
		e.hasHung = e.hasHung || result.IsCutOff || result.HasTimedOut
		if !result.IsCutOff {
			e.unexplainedFailures = append(e.unexplainedFailures, result.JobID)
		}
	}
	q.failures = append(q.failures, f)
	q.addHints(f)
	if result.IsCutOff || !q.passedHashes[run.hash] {
		return nil
	}
	f.isReported = true
	return []FlakyRun{f.describeAsFlaky()}
}

// mayHaveOtherCause reports whether the difference between f and pass, which has all of its changes, could explain their
// results: f lacked a change that a suspect was made on, or pass adds one that was made on a suspect and may fix it.
func (q *Queue) mayHaveOtherCause(f *failure, pass Run) bool {
	lackedOrigin := func(id ChangeID) bool { return !q.includesOrigin(f, q.findEntry(id)) }
	suspects := q.listFailureSuspects(f)
	mayBeFix := func(id ChangeID) bool {
		e := q.findEntry(id)
		return e != nil && !f.members.contains(id) && slices.ContainsFunc(e.requirements, suspects.contains)
	}
	return f.run.hash != pass.hash && (slices.ContainsFunc(suspects, lackedOrigin) || slices.ContainsFunc(pass.Changes, mayBeFix))
}

// includesOrigin reports whether f tested every change that the attempt of e started from, except the evicted ones.
// e may use those without declaring it.
func (q *Queue) includesOrigin(f *failure, e *entry) bool {
	return !slices.ContainsFunc(e.Origin, func(id ChangeID) bool {
		if f.run.Changes.contains(id) {
			return false
		}
		index, hasLanded := q.landedIndexes[id]
		return hasLanded && index >= f.run.landedCount || q.isQueued(id)
	})
}

// isolates reports whether the changes of f have passed without e, which is one of them.
func (q *Queue) isolates(f *failure, e *entry) bool {
	return !f.IsCutOff && q.passedHashes[f.run.hash-hashID(e.id)] && q.includesOrigin(f, e)
}

// isConfirmed reports whether e has failed often enough, counting f, that a flaky gate is an unlikely cause.
func (e *entry) isConfirmed(f *failure, flakyRuns []FlakyRun) bool {
	isAboutOthers := func(run FlakyRun) bool { return !run.IsUncertain && !slices.Equal(run.TaskIDs, []string{e.TaskID}) }
	switch {
	case f.IsCutOff:
		return false
	case f.Tests != nil:
		return true
	case !f.HasTimedOut && slices.ContainsFunc(flakyRuns, isAboutOthers):
		return len(e.unexplainedFailures) >= minFlakyFailureCount
	}
	return max(e.failureStreak, len(e.unexplainedFailures)) >= minFailureCount
}

// FindCulprit returns a task whose change is at fault, and the failure that shows it. The failure is nil if there is none.
func (q *Queue) FindCulprit(flakyRuns []FlakyRun) (taskID string, cause *job.Failure) {
	for _, f := range slices.Backward(q.failures) {
		for _, id := range slices.Backward(f.members) {
			if !q.passedHashes[f.run.hash-hashID(id)] {
				continue
			}
			if e := q.findEntry(id); q.isolates(f, e) && e.isConfirmed(f, flakyRuns) {
				return e.TaskID, f.Failure
			}
		}
	}
	return "", nil
}

// findSoleFailure returns the only failed run with e that no other change can have caused, or zero if there are several.
// It also returns zero if e has hung, since another run would cost a whole timeout.
func (q *Queue) findSoleFailure(e *entry) job.ID {
	var jobIDs []job.ID
	for _, f := range q.failures {
		if f.members.contains(e.id) && (len(f.members) == 1 || q.isolates(f, e)) {
			jobIDs = append(jobIDs, f.JobID)
		}
	}
	if len(jobIDs) != 1 || e.wasAtFault || e.hasHung {
		return 0
	}
	return jobIDs[0]
}

// explainFailures attributes the failures with e to it, if one of them isolates it. The other changes in those runs
// then need no second pass.
func (q *Queue) explainFailures(e *entry) {
	index := slices.IndexFunc(q.failures, func(f *failure) bool { return f.members.contains(e.id) && q.isolates(f, e) })
	if index < 0 {
		return
	}
	q.faults[e.TaskID] = fault{editsID: e.EditsID, hasHung: e.hasHung, soleFailureID: q.findSoleFailure(e)}
	q.history.badCount++
	if e.hint.token != "" {
		q.history.hintedBadCount++
	}
	q.removeExplainedHints(q.failures[index])
	explained := slices.Clone(e.unexplainedFailures)
	for _, other := range q.entries {
		other.unexplainedFailures = slices.DeleteFunc(other.unexplainedFailures, func(id job.ID) bool { return slices.Contains(explained, id) })
	}
}
