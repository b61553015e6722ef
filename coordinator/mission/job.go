package mission

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// ErrSuperseded means that a request names a job ID that this owner never issued, so another
// coordinator has taken over the mission.
var ErrSuperseded = errors.New("another coordinator owns the mission")

// Job is a job that a worker has claimed and that has not ended.
type Job struct {
	JobStart
	ID job.ID
	// Task is the task that the job works on, or a gate run's suspect or last task.
	Task *Task `binary:"-"`
	Repo *Repo `binary:"-"`
	// Commit is the commit that the job checks out.
	Commit    string
	StartedAt time.Time
	Wait      job.Wait

	// run is zero unless Commit was a candidate of the merge queue when the job started.
	run mergequeue.Run
	// baseline is Repo.Tests.Results, pool is Mission.Pool, and headVersion is Mission.HeadVersion, when the job started.
	baseline    job.Blob
	pool        string
	headVersion int
}

// FindJob returns the running job with this ID. Otherwise the error is job.ErrJobEnded or ErrSuperseded.
func (m *Mission) FindJob(jobID job.ID) (*Job, error) {
	switch j := m.Jobs[jobID]; {
	case j != nil:
		return j, nil
	case jobID > m.LastJobID:
		return nil, ErrSuperseded
	}
	return nil, job.ErrJobEnded
}

// listJobs returns the running jobs, ordered by ID.
func (m *Mission) listJobs() []*Job {
	return slices.SortedFunc(maps.Values(m.Jobs), func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
}

// IsGoalReview reports whether j reviews the mission's goal.
func (j *Job) IsGoalReview() bool { return j.Kind == job.KindReview && j.Task == nil }

// ListTestedTaskIDs returns the tasks whose changes a gate run tests, and that are still queued.
func (j *Job) ListTestedTaskIDs() []string { return j.Repo.Queue.ListTaskIDs(j.run.Changes) }

// DiffBase returns the commit from which the job's change is measured.
func (j *Job) DiffBase() string {
	if j.Kind == job.KindRegenerate {
		return j.Task.nextAttempt.regeneration.partialMerge.ParentCommit
	}
	return j.Commit
}

// CheckBaseline reports whether j could land queued changes, but tests them against a baseline that a landing has since replaced.
// current is the baseline that they would land on now.
//
// Only a passing result is affected. Each baseline guards every test that the previous one did, so a
// commit that fails against the old baseline also fails against the current one.
func (j *Job) CheckBaseline() (current job.Blob, stale bool) {
	current = j.Repo.Tests.Results
	return current, j.Purpose.testsCandidate() && j.Repo.hasGateReport() && !j.baseline.Equal(current) && j.Repo.Queue.CanLand(j.run)
}
