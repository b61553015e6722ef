package mission

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// ClaimJob starts a job for a worker that claims an offer, and returns its assignment. It returns nil if the offer
// is no longer open. A duplicate claim gets the same job, for as long as that runs. PrepareClaim must precede it.
//
// selection is the model size for the task that FindTaskNeedingModel returns for claim, and is otherwise ignored.
func (sm *StateMachine) ClaimJob(now time.Time, claim job.Claim, selection ModelSelection) *job.Assignment {
	sm.writer.now = now
	j := sm.tracker.jobsByClaimID[claim.ID]
	switch {
	case sm.HasHandled(claim.ID), j != nil:
	case claim.ReviewClass != "":
		j = sm.controller.claimReviewOffer(claim)
	case claim.Task == "":
		j = sm.controller.claimGateOffer(claim)
	default:
		j = sm.controller.claimTaskOffer(claim, selection)
	}
	if j == nil {
		return nil
	}
	return sm.controller.buildAssignment(j)
}

func (c *jobController) claimTaskOffer(claim job.Claim, selection ModelSelection) *Job {
	taskID, found := c.scheduler.SelectTask(claim.Task)
	if !found {
		return nil
	}
	t := c.mission.tasksByID[taskID]
	_, missingMerge := t.Repo.Queue.FindCandidate(t.selectStartChanges())
	if taskID != claim.Task || missingMerge != nil {
		c.scheduler.RepublishTask(c.writer.now, claim.Task)
	}
	if missingMerge != nil {
		return nil
	}
	return c.startTaskJob(claim, t, selection)
}

func (c *jobController) startTaskJob(claim job.Claim, t *Task, selection ModelSelection) *Job {
	started := &JobStarted{JobStart: &JobStart{Kind: t.getNextJobKind()}}
	getJobHandler(started.Kind).(taskJobHandler).selectStart(t, started)
	if started.ContinuedJobID != 0 {
		selection = t.ModelSelection // a conversation keeps its model
	}
	if c.mission.usesAutoModel(t) {
		started.ModelSelection = selection
	}
	j := c.tracker.startJob(claim, t.ID(), started)
	c.lifecycle.transitionTask(t, TaskStateChanged{State: TaskRunning})
	return j
}

// canContinue reports whether the task's next attempt continues the saved conversation of an earlier one.
func (t *Task) canContinue() bool {
	return t.getNextJobKind() == job.KindAttempt && t.nextAttempt.progress != nil && (t.needsRepair() || !t.isOutdated())
}

// selectStartChanges returns the queued changes that the task's next job builds on if it is a new attempt. Once the queue
// has cost the task an attempt, these are only the changes that it needs.
func (t *Task) selectStartChanges() mergequeue.Set {
	queue := t.Repo.Queue
	if t.getNextJobKind() != job.KindAttempt || queue.Len() == 0 {
		return nil
	}
	files := t.Spec.ListFiles()
	required := queue.SelectRequired(TaskIDs(t.Deps), slices.Concat(files, t.nextAttempt.conflictFiles))
	if t.nextAttempt.baseInvalidated {
		return required
	}
	return queue.SelectStart(required, len(files) > 0)
}

func (c *jobController) claimGateOffer(claim job.Claim) *Job {
	c.scheduler.CloseGateOffer(claim.Number)
	runs := c.gates.selectRuns(1)
	if len(runs) == 0 {
		return nil
	}
	run := runs[0]
	started := &JobStarted{JobStart: &JobStart{Kind: job.KindGate, Purpose: run.purpose}, RepoName: run.repo.Name, StartCommit: run.commit}
	if run.purpose.testsCandidate() {
		candidate, missingMerge := run.repo.Queue.FindCandidate(run.changes)
		if missingMerge != nil {
			return nil
		}
		started.StartCommit = candidate.Commit
		started.CandidateTaskID = candidate.LastTaskID
		started.TestedTaskIDs = run.repo.Queue.ListTaskIDs(run.changes)
	}
	c.gates.recordStart(run)
	return c.tracker.startJob(claim, cmp.Or(run.suspectID, started.CandidateTaskID), started)
}
