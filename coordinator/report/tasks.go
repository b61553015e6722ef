package report

import (
	"cmp"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// listTaskEntries puts the tasks that need attention first, so that a truncated list still has them.
func (b *builder) listTaskEntries() []Entry {
	tasks := slices.Clone(b.tasks)
	slices.SortStableFunc(tasks, func(a, b *mission.Task) int { return cmp.Compare(rankTask(a), rankTask(b)) })
	entries := make([]Entry, len(tasks))
	for i, t := range tasks {
		details := append(newLabelledLines("Summary", t.Summary), listReviewLines(status.DescribeReview(t))...)
		entries[i] = Entry{TaskID: t.ID(), Line: b.describeTask(t), Details: details}
	}
	return entries
}

// rankTask returns a lower number for a task that is listed earlier.
func rankTask(t *mission.Task) int {
	review := status.DescribeReview(t)
	switch {
	case t.IsWithdrawn():
		return 4
	case t.State == mission.TaskFailed, t.State == mission.TaskWaiting:
		return 0
	case t.State == mission.TaskUnchanged:
		return 4
	case t.State != mission.TaskLanded:
		return 1
	case review != nil && (review.Outcome == mission.ReviewOverridden || len(review.Findings)+len(review.OmittedFiles) > 0):
		return 2
	}
	return 3
}

func (b *builder) describeTask(t *mission.Task) Line {
	state := t.State
	if t.IsWithdrawn() {
		state = status.TaskWithdrawn
	}
	line := Line{}.addStrong(string(state)).addf(" ").addLiteral(t.ID()).addOptional(" ", t.Spec.Title)
	if len(b.repos) > 1 {
		line = line.addOptional(" in ", t.Repo.Name)
	}
	switch {
	case t.State == mission.TaskLanded:
		return line.addOptional(", tested by ", t.Spec.Validation.TestCommand).addf(" (%.10s)", t.Commit)
	case t.State == mission.TaskWaiting:
		return line.addOptional(" for ", status.DescribePendingAction(t.PendingAction()))
	case t.State.IsUnsuccessful():
		return line.addOptional(": ", t.ExplainOutcome())
	}
	return line
}

// listReviewLines describes review, which is nil if it has no outcome.
func listReviewLines(review *status.Review) []Line {
	if review == nil {
		return nil
	}
	line := newLine("Review: ")
	findingLabel := "Finding"
	switch review.Outcome {
	case mission.ReviewApproved:
		line = line.addf("approved")
		findingLabel = "Note"
		if review.RevisionCount > 0 {
			line = line.addf(" after %s", status.FormatCount(review.RevisionCount, "revision"))
		}
	case mission.ReviewRevise:
		line = line.addf("the reviewer asks for changes")
	case mission.ReviewOverridden:
		line = line.addLiteral(review.OverriddenBy).addf(" ").addStrong("overrode the review").addOptional(", which had no verdict: ", review.Error)
	default:
		line = line.addf("no verdict").addOptional(": ", review.Error)
	}
	return slices.Concat([]Line{line}, newLabelledLines(findingLabel, review.Findings...),
		newLabelledLines("Not in the reviewer's diff", job.SummarizeNames(review.OmittedFiles)))
}
