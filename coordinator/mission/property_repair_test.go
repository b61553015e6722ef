package mission

import (
	"slices"

	"github.com/muster/muster/shared/job"
)

// drawConclusion decides whether the conversation of an agent's attempt has ended, and what the agent reported.
func (d *randomDriver) drawConclusion(j *Job, result *job.Result) {
	if j.Kind != job.KindAttempt || !j.Task.Spec.UsesModel() || result.Failure != nil && !result.Failure.IsTaskFault() {
		return
	}
	result.Change.IsRepairable = !drawOneIn(d.rt, 4)
	result.Change.Edits = job.Blob{Object: "edits"}
	d.repairableJobs[j.ID] = result.Change.IsRepairable
	result.Conclusion.Summary = "summary"
	if result.Failure != nil && result.Failure.Cause == job.CauseIncomplete {
		result.Conclusion.Status = job.FinishBlocked
	} else if drawOneIn(d.rt, 2) {
		result.Conclusion.Status = job.FinishDone
	}
}

// checkAttemptStart checks the attempt jobID, which has just started. liveCommits were listed before that.
func (d *randomDriver) checkAttemptStart(jobID job.ID, payload *job.AttemptPayload, liveCommits []string) {
	t := d.machine.Task(payload.Task.ID)
	if t.Spec.UsesModel() && t.Repo.isBaseUnverified() {
		d.rt.Fatalf("the agent of %s started before the base passed the gate", t.ID())
	}
	if isRepair := payload.Repair != nil; isRepair != d.repairableJobs[payload.ContinuedJob] {
		d.rt.Fatalf("job %d continues job %d, and has the repair %+v", jobID, payload.ContinuedJob, payload.Repair)
	}
	if payload.Repair == nil {
		return
	}
	previous := d.assignments[payload.ContinuedJob]
	if previous.TaskInput().Task.ID != t.ID() || previous.StartCommit != payload.Repair.PreviousStart || !slices.Contains(liveCommits, previous.StartCommit) {
		d.rt.Fatalf("job %d repairs edits to %s; expected the live commit %s", jobID, payload.Repair.PreviousStart, previous.StartCommit)
	}
	if t.nextAttempt.conversationFailureCount >= maxConversationFailures {
		d.rt.Fatalf("job %d continues a conversation whose repair has failed", jobID)
	}
}

// checkIncompleteWork checks that work which its agent reported as incomplete neither succeeds nor waits to land.
func (d *randomDriver) checkIncompleteWork() {
	for _, t := range d.machine.Tasks {
		if t.hasEmptyChange() && t.State.satisfiesDependents() {
			d.rt.Fatalf("%s is %s with an empty change", t.ID(), t.State)
		}
		isRecovered := t.State == TaskLanded && t.result.landedSeq > 0 && t.Change != nil && t.result.seq < t.origin.seq
		if !t.IsPlanner && t.FinishStatus.IsIncomplete() && t.State.satisfiesDependents() && !isRecovered {
			d.rt.Fatalf("%s is %s, although its agent reported it as %s", t.ID(), t.State, t.FinishStatus)
		}
	}
}
