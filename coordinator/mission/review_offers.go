package mission

import (
	"slices"

	"github.com/muster/muster/coordinator/mission/scheduler"
	"github.com/muster/muster/shared/job"
)

// dueReview describes a review that has not started. taskID is empty for the review of the goal.
type dueReview struct {
	class  job.WorkerClass
	taskID string
	commit string
}

// GetReviewClass returns the class of workers that can review the task's change.
func (t *Task) GetReviewClass() job.WorkerClass {
	agent, model := t.Repo.Settings.SelectReviewer(&t.Spec)
	return job.AgentClass(job.KindReview, agent, model)
}

// listDueReviews returns the reviews that may start, the oldest first. They also start in a paused mission, whose
// changes still land.
func (c *jobController) listDueReviews() []dueReview {
	if c.mission.State.IsTerminal() || c.mission.Interrupted || c.mission.IsWaitingForDailyBudget() {
		return nil
	}
	if m := c.mission; m.isGoalReviewDue() { // no change is queued then
		return []dueReview{{class: m.GetGoalReviewClass(), commit: m.Repos[0].Head}}
	}
	return c.lifecycle.index.dueReviews
}

// offerReviews keeps an offer open for each due review.
func (c *jobController) offerReviews() {
	var classes []job.WorkerClass
	for _, review := range c.listDueReviews() {
		classes = append(classes, review.class)
	}
	c.scheduler.OfferReviews(c.writer.now, classes, scheduler.ComputeWindow(len(c.mission.Jobs)))
}

func (c *jobController) claimReviewOffer(claim job.Claim) *Job {
	c.scheduler.CloseReviewOffer(claim.Number)
	reviews := c.listDueReviews()
	index := slices.IndexFunc(reviews, func(review dueReview) bool { return review.class == claim.ReviewClass })
	if index < 0 {
		return nil
	}
	review := reviews[index]
	j := c.tracker.startJob(claim, review.taskID, &JobStarted{JobStart: &JobStart{Kind: job.KindReview}, StartCommit: review.commit})
	if j.Task != nil {
		c.lifecycle.index.updateDueReview(j.Task)
	}
	return j
}

// expireReviewOffers fails the mission if no worker has claimed a review within the TTL.
func (c *jobController) expireReviewOffers() {
	if c.scheduler.HasExpiredReviewOffer(c.writer.now) {
		failure := job.Failf(job.CauseFatal, "no worker took a review within %s; muster fleet shows which agents and keys the workers have", scheduler.ReviewOfferTTL)
		c.lifecycle.abortMission(StateFailed, failure, "")
	}
}

// updateDueReview adds t to dueReviews, or removes it.
func (x *taskIndex) updateDueReview(t *Task) {
	if !t.IsReviewed() {
		return
	}
	x.dueReviews = slices.DeleteFunc(x.dueReviews, func(review dueReview) bool { return review.taskID == t.ID() })
	if t.isReviewDue() {
		x.dueReviews = append(x.dueReviews, dueReview{class: t.GetReviewClass(), taskID: t.ID(), commit: t.Change.Commit})
	}
}
