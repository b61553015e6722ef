package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// attemptHandler is the taskJobHandler for job.KindAttempt.
type attemptHandler struct{}

func (attemptHandler) selectStart(t *Task, started *JobStarted) {
	if t.canContinue() {
		progress := t.nextAttempt.progress
		started.ContinuedJobID = progress.jobID
		if !t.needsRepair() {
			started.StartCommit = progress.startCommit
			return
		}
		started.RepairedCommit = progress.startCommit
	}
	candidate, _ := t.Repo.Queue.FindCandidate(t.selectStartChanges())
	started.StartCommit = candidate.Commit
	started.CandidateTaskID = candidate.LastTaskID
}

func (attemptHandler) applyStarted(m *Mission, j *Job, e *Event) {
	j.attachToTask()
	m.applyAttemptStarted(j, e)
}

func (attemptHandler) applyEnded(m *Mission, j *Job, e *Event, ended *JobEnded) {
	m.applyTaskJobEnded(j, e, ended)
	j.Task.updateProgress(j, ended)
	if ended.Failure == nil {
		j.Task.replaceResult(e.Seq, ended.Change)
		j.Task.result.editsID = identifyEdits(ended.Edits)
		j.Task.result.attemptDuration = e.Time.Sub(j.StartedAt)
	}
}

func (attemptHandler) buildPayload(c *jobController, j *Job) job.Payload {
	return &job.AttemptPayload{
		TaskInput:     buildTaskInput(c.mission, j),
		Locks:         c.scheduler.GetLocks(j.Task.ID()),
		DisplacedJobs: slices.Clone(c.mission.abandonedJobIDs),
		TestPolicy:    c.mission.BuildTestPolicy(j.Task),
		Patch:         j.Task.nextAttempt.patch,
		Repair:        buildRepair(j),
	}
}

func (attemptHandler) getTimeout(j *Job) time.Duration { return j.Task.Spec.GetTimeout() }

func (attemptHandler) validateResult(j *Job, result job.Result, change *Change) *job.Failure {
	if change == nil && !j.Task.allowsNoChange() {
		return result.Conclusion.NewNoChangeFailure()
	}
	return nil
}

func (attemptHandler) handleEnd(c *jobController, j *Job, failure *job.Failure) {
	if failure != nil {
		c.handleTaskJobFailure(j, failure)
		return
	}
	c.handleNewChange(j.Task)
}
