package mission

import (
	"github.com/muster/muster/shared/job"
)

// maxAbandonedJobs bounds Mission.abandonedJobIDs. The locks of older jobs have expired.
const maxAbandonedJobs = 64

func (m *Mission) applyJobStarted(t *Task, e *Event, p *JobStarted) {
	j := &Job{JobStart: *p.JobStart, ID: e.JobID, Task: t, Commit: p.StartCommit, StartedAt: e.Time, pool: m.Pool, headVersion: m.headVersion}
	j.Repo = m.RepoByName(p.RepoName)
	if t != nil {
		j.Repo = t.Repo
	}
	if p.CandidateTaskID != "" {
		j.run = m.describeRun(j.Repo, j.Commit, e.Time)
		j.run.IsConfirming = j.Purpose == PurposeQueue
	}
	m.Jobs[j.ID] = j
	m.LastJobID = j.ID
	j.getHandler().applyStarted(m, j, e)
}

// attachToTask makes j the running job of its task.
func (j *Job) attachToTask() {
	j.Task.Job = j
	j.Task.lastJobID = j.ID
}

func (m *Mission) applyAttemptStarted(j *Job, e *Event) {
	t := j.Task
	t.AttemptCount++
	t.ModelSelection = j.ModelSelection
	t.FinishStatus = ""
	if j.ContinuedJobID == 0 {
		t.nextAttempt.progress = nil
		t.nextAttempt.conversationFailureCount = 0
		t.Summary = ""
	} else if j.RepairedCommit == "" {
		return
	}
	// A dependency that changed nothing has not advanced its repository's revisions, so they are inherited here.
	t.origin = changeOrigin{seq: e.Seq, changes: j.run.Changes, revisions: t.origin.revisions.selectNewest(t.Deps...)}
	if t.hasCrossRepoDependency() {
		t.origin.revisions = m.getCurrentRevisions()
	}
}

func (m *Mission) applyJobEnded(e *Event, p *JobEnded) {
	j := m.Jobs[e.JobID]
	delete(m.Jobs, e.JobID)
	j.getHandler().applyEnded(m, j, e, p)
}

// applyTaskJobEnded is the part of applyEnded that is common to the kinds that execute a task.
func (m *Mission) applyTaskJobEnded(j *Job, e *Event, p *JobEnded) {
	t := j.Task
	t.Job = nil
	t.TotalJobDuration += e.Time.Sub(j.StartedAt)
	if p.Conclusion != (job.Conclusion{}) {
		t.Summary = p.Conclusion.Summary
		t.FinishStatus = p.Conclusion.Status
	}
	if p.Stopped {
		m.abandonedJobIDs = appendBounded(m.abandonedJobIDs, j.ID, maxAbandonedJobs)
	}
	if p.Failure != nil && p.Failure.Cause == job.CauseQuestion {
		m.Inboxes.OpenQuestion(t.ID(), j.ID, p.Failure)
	}
}

// replaceResult records the result of a job that succeeded at seq. change is nil if the job changed nothing.
func (t *Task) replaceResult(seq int64, change *Change) {
	t.result.seq = seq
	t.result.isApproved = false
	t.Change = change
	t.Review.applyNewChange(change)
	t.nextAttempt.regeneration = nil
}
