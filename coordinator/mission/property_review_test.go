package mission

import (
	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
)

// reviewedPatch identifies the edits of one task.
type reviewedPatch struct{ taskID, patchID string }

// assignPatchID gives a change one of few IDs, so that attempts often repeat earlier edits. A regeneration keeps the edits.
func (d *randomDriver) assignPatchID(j *Job, change *Change) {
	switch {
	case !j.Task.IsReviewed():
	case j.Kind == job.KindRegenerate:
		change.PatchID = j.Task.Change.PatchID
	default:
		change.PatchID = rapid.SampledFrom([]string{"p", "q", "r"}).Draw(d.rt, "patch id")
	}
}

func (d *randomDriver) recordApproval(t *Task) {
	d.approvedPatches[reviewedPatch{t.ID(), t.Change.PatchID}] = true
}

func (d *randomDriver) finishRandomReview(j *Job) {
	if drawOneIn(d.rt, 3) {
		causes := []job.Cause{job.CauseTaskFailed, job.CauseReview, job.CauseWorkerLost, job.CauseOutage, job.CauseInterrupted, job.CauseOverBudget, job.CauseFatal}
		d.finishJob(j.ID, job.Failf(rapid.SampledFrom(causes).Draw(d.rt, "cause"), "the review failed"), nil)
		return
	}
	verdict := rapid.SampledFrom([]*job.Verdict{approval, approval, revision, revision, nil}).Draw(d.rt, "verdict")
	if verdict == approval {
		d.recordApproval(j.Task)
	}
	d.finishReview(j.ID, verdict)
}

func (d *randomDriver) checkReviews() {
	m := d.machine
	for _, t := range m.Tasks {
		// A recovered commit has no PatchID, and a task that an atomic mission has reverted and landed again has no Change.
		if t.IsReviewed() && t.State == TaskLanded && t.Change != nil && t.Change.PatchID != "" && !d.approvedPatches[reviewedPatch{t.ID(), t.Change.PatchID}] {
			d.rt.Fatalf("%s landed the edits %s, which nobody approved", t.ID(), t.Change.PatchID)
		}
		if t.State == TaskQueued && t.Review.isNegative() {
			d.rt.Fatalf("%s is %s with the review %+v", t.ID(), t.State, t.Review)
		}
	}
	for _, j := range m.listJobs() {
		if j.Kind == job.KindReview && !j.IsGoalReview() && (!j.Task.NeedsReview() || m.GetReviewJob(j.Task) != j) {
			d.rt.Fatalf("job %d reviews %s, which is %s with the review %+v", j.ID, j.Task.ID(), j.Task.State, j.Task.Review)
		}
	}
}
