package mission

import (
	"fmt"

	"github.com/muster/muster/shared/job"
)

const (
	// MaxRevisionRounds is how often findings go back to a change's author before a user must decide.
	MaxRevisionRounds = 2
	// maxMissingVerdicts is the number of reviews of one change that may end without a verdict before a user must decide.
	maxMissingVerdicts = 2
)

// ReviewOutcome is the state of the review of a task's latest change.
type ReviewOutcome string

// The outcomes of a review.
const (
	// ReviewPending means that the change has not been reviewed yet, or needs no review.
	ReviewPending  ReviewOutcome = ""
	ReviewApproved ReviewOutcome = "approved"
	// ReviewRevise means that the reviewer has findings.
	ReviewRevise ReviewOutcome = "revise"
	// ReviewFailed means that no reviewer gave a verdict.
	ReviewFailed ReviewOutcome = "no_verdict"
	// ReviewOverridden means that a user approved the change after ReviewRevise or ReviewFailed.
	ReviewOverridden ReviewOutcome = "overridden"
)

// Review tracks the reviews of a task's changes.
//
// A review is due while the change is queued, so it runs beside the gate runs, and isClearedToLand keeps the change
// from landing meanwhile. The outcome stays with the change, whichever states the task goes through, and is acted on
// whenever the task is TaskQueued.
type Review struct {
	Outcome ReviewOutcome
	// Verdict is the latest one. Unless Outcome follows from it, it is about an earlier change.
	Verdict *job.Verdict
	// RevisionCount counts all verdicts that had findings for the author.
	RevisionCount int
	// Failure is the reason for ReviewFailed. It remains set if a user overrides that outcome.
	Failure      *job.Failure
	OverriddenBy string
	// Cost is that of all reviews of the task. It is charged to the mission's account only.
	Cost job.Cost

	// jobID is the running review, or 0. endSeq is the sequence number at which the latest one ended.
	jobID  job.ID
	endSeq int64
	// roundCount is the part of RevisionCount since the last retry request.
	roundCount int
	// failureCounts counts the reviews of the latest change that ended without a verdict.
	failureCounts map[job.Cause]int
	// patchID is the Change.PatchID that Outcome is about.
	patchID string
}

// IsReviewed reports whether the task's changes need a review.
func (t *Task) IsReviewed() bool {
	return !t.IsPlanner && !t.recovered && t.Spec.UsesModel() && t.Repo.Settings.HasReviews()
}

// NeedsReview reports whether the task has a change whose review has no outcome yet.
func (t *Task) NeedsReview() bool {
	return t.Change != nil && t.Review.Outcome == ReviewPending && t.IsReviewed()
}

// GetReviewJob returns the running review of the task's change, or nil.
func (m *Mission) GetReviewJob(t *Task) *Job { return m.Jobs[t.Review.jobID] }

func (t *Task) isReviewDue() bool {
	return t.isInReviewableState() && t.Review.jobID == 0 && t.NeedsReview()
}

func (r *Review) isAccepted() bool {
	return r.Outcome == ReviewApproved || r.Outcome == ReviewOverridden
}

func (r *Review) isNegative() bool { return r.Outcome == ReviewRevise || r.Outcome == ReviewFailed }

// getVersion returns the PendingAction.Version of the outcome.
func (r *Review) getVersion() string { return fmt.Sprint("review-", r.endSeq) }

// applyNewChange keeps an approval if change has the same edits as the approved one. Edits that were sent back are
// reviewed again even if they are the same, since the author's summary may refute the findings.
func (r *Review) applyNewChange(change *Change) {
	if change != nil && change.PatchID != "" && change.PatchID == r.patchID && r.isAccepted() {
		return
	}
	r.clearOutcome()
}

func (r *Review) clearOutcome() {
	r.Outcome = ReviewPending
	r.Failure = nil
	r.OverriddenBy = ""
	r.failureCounts = nil
}

// applyRetry resets the limits. A hint changes what the change is reviewed against, so it also voids an approval.
func (r *Review) applyRetry(hasHint bool) {
	r.roundCount = 0
	r.failureCounts = nil
	if r.Outcome == ReviewFailed || hasHint && r.isAccepted() {
		r.clearOutcome()
	}
}

func (r *Review) applyOverride(user string) {
	r.Outcome = ReviewOverridden
	r.OverriddenBy = user
}

func (r *Review) applyEnded(e *Event, ended *JobEnded) {
	r.jobID = 0
	r.endSeq = e.Seq
	switch {
	case ended.Failure != nil:
		r.applyFailure(ended.Failure)
	case ended.Verdict != nil:
		r.applyVerdict(ended.Verdict)
	default:
		r.applyFailure(job.Failf(job.CauseTaskFailed, "the reviewer gave no verdict"))
	}
}

func (r *Review) applyVerdict(verdict *job.Verdict) {
	r.Verdict = verdict
	if verdict.IsApproved {
		r.Outcome = ReviewApproved
		return
	}
	r.Outcome = ReviewRevise
	r.RevisionCount++
	r.roundCount++
}

// applyFailure counts a review that ended without a verdict. The review is due again until its cause reaches its limit.
func (r *Review) applyFailure(failure *job.Failure) {
	var limit int
	switch failure.Cause {
	case job.CauseInterrupted, job.CauseOverBudget, job.CauseFatal:
		return
	case job.CauseReview, job.CauseRefused:
		limit = 1
	case job.CauseWorkerLost:
		limit = maxLostWorkers
	case job.CauseOutage:
		limit = maxOutages
	default:
		limit = maxMissingVerdicts
	}
	if r.failureCounts == nil {
		r.failureCounts = map[job.Cause]int{}
	}
	r.failureCounts[failure.Cause]++
	if r.failureCounts[failure.Cause] >= limit {
		r.Outcome = ReviewFailed
		r.Failure = failure
	}
}

// applyReviewCost adds the cost of a call by j to the totals of reviews, if j is one.
func (m *Mission) applyReviewCost(j *Job, cost job.Cost) {
	if j == nil || j.Kind != job.KindReview {
		return
	}
	m.ReviewCost = m.ReviewCost.Add(cost)
	if j.Task != nil {
		j.Task.Review.Cost = j.Task.Review.Cost.Add(cost)
	}
}

// resolveReview acts on the negative outcome of a queued change: it goes back to its author, or waits for a user.
func (l *lifecycle) resolveReview(t *Task) {
	review := &t.Review
	var failure *job.Failure
	switch {
	case review.Outcome == ReviewFailed:
		failure = &job.Failure{Cause: job.CauseReview, Reason: "its change is not reviewed: " + review.Failure.Reason, Detail: review.Failure.Detail}
	case review.roundCount > MaxRevisionRounds:
		reason := fmt.Sprintf("the reviewer still asks for changes after %d revisions", MaxRevisionRounds)
		failure = &job.Failure{Cause: job.CauseReview, Reason: reason, Detail: review.Verdict.FormatFindings()}
	default:
		findings := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the reviewer asks for changes", Detail: review.Verdict.FormatFindings()}
		l.retryOrFail(t, TaskStateChanged{Failure: findings})
		return
	}
	l.transitionTask(t, TaskStateChanged{State: TaskWaiting, Reason: ReasonReview, Failure: failure})
}

// stopObsoleteReview stops the running review of t if the change that it reads can no longer land.
func (l *lifecycle) stopObsoleteReview(t *Task) {
	j := l.mission.GetReviewJob(t)
	if j == nil {
		return
	}
	isRedone := t.nextAttempt.regeneration == nil && (t.State == TaskPending || t.State == TaskAwaitingBase && !t.isInReviewableState())
	if isRedone || t.State.IsTerminal() {
		l.tracker.stopJob(j, job.Failf(job.CauseInterrupted, "its verdict is no longer needed"))
	}
}
