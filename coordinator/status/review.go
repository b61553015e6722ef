package status

import (
	"fmt"

	"github.com/muster/muster/coordinator/mission"
)

// describeReviewWait returns the WaitingFor text of a task whose change awaits its review.
func (w *waitDescriber) describeReviewWait(t *mission.Task) string {
	switch j := w.mission.GetReviewJob(t); {
	case j != nil && j.Wait.Reason != "":
		return "its review, which waits for " + DescribeJobWait(j.Wait)
	case j == nil && w.hasWorker != nil && !w.hasWorker(t.GetReviewClass()):
		agent, model := t.Repo.Settings.SelectReviewer(&t.Spec)
		return fmt.Sprintf("its review, but no worker has the agent %s and a key for the model %s", agent, model)
	}
	return w.describeGateWait("its review and the gate")
}

// Review is the outcome of the review of a task's latest change.
type Review struct {
	Outcome mission.ReviewOutcome `json:"outcome"`
	// Findings are the reviewer's. With an approval, they are notes.
	Findings []string `json:"findings,omitempty"`
	// OmittedFiles lists the changed files whose content the reviewer's diff lacked.
	OmittedFiles []string `json:"omitted_files,omitempty"`
	// RevisionCount counts the reviews of the task that asked for changes.
	RevisionCount int `json:"revisions,omitempty"`
	// Error is the reason why there is no verdict.
	Error        string `json:"error,omitempty"`
	OverriddenBy string `json:"overridden_by,omitempty"`
}

// DescribeReview returns nil if the review of the task's latest change has no outcome.
func DescribeReview(t *mission.Task) *Review {
	source := &t.Review
	if source.Outcome == mission.ReviewPending {
		return nil
	}
	review := &Review{Outcome: source.Outcome, RevisionCount: source.RevisionCount, OverriddenBy: source.OverriddenBy}
	if source.Failure != nil {
		review.Error = source.Failure.Reason
	} else {
		review.Findings = source.Verdict.Findings
		review.OmittedFiles = source.Verdict.OmittedFiles
	}
	return review
}
