package cli

import (
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/truncate"
)

// These limits keep the excerpt of a report short.
const (
	maxExcerptRunes   = 400
	maxExcerptDetails = 8
)

// writeReportExcerpt writes the first entries of those sections of the report that the rest of the outcome lacks.
func writeReportExcerpt(w *textWriter, document report.Document, tasks []status.Task) {
	isUnsuccessful := map[string]bool{}
	for i := range tasks {
		if tasks[i].State.IsUnsuccessful() {
			isUnsuccessful[tasks[i].ID] = true
		}
	}
	for _, section := range document.Sections {
		entries := section.Entries
		switch section.Title {
		case report.ResultTitle, report.PlanTitle, report.ChecksTitle, report.CostTitle:
			continue
		case report.TasksTitle:
			entries = slices.DeleteFunc(slices.Clone(entries), func(entry report.Entry) bool {
				return len(entry.Details) == 0 || isUnsuccessful[entry.TaskID]
			})
		}
		if len(entries) > 0 {
			w.writeLinef("%s:", section.Title)
		}
		for _, entry := range entries[:min(len(entries), maxDisplayedTasks)] {
			writeReportEntry(w, entry)
		}
		if omittedCount := len(entries) - maxDisplayedTasks; omittedCount > 0 {
			w.writeLinef("  and %d more, which muster report lists", omittedCount)
		}
	}
}

func writeReportEntry(w *textWriter, entry report.Entry) {
	formatSpan := func(span report.Span) string {
		if span.Style == report.StyleLiteral {
			return truncate.Runes(toSingleLine(span.Text), maxExcerptRunes)
		}
		return span.Text
	}
	w.writeLinef("  %s", entry.Line.Join(formatSpan))
	for _, detail := range entry.Details[:min(len(entry.Details), maxExcerptDetails)] {
		w.writeLinef("    %s", detail.Join(formatSpan))
	}
	if omittedCount := len(entry.Details) - maxExcerptDetails; omittedCount > 0 {
		w.writeLinef("    and %d more, which muster report lists", omittedCount)
	}
}

// writeOpenFindings writes the findings of each task that waits for a user's decision about them.
func writeOpenFindings(w *textWriter, tasks []status.Task) {
	for _, task := range tasks {
		if !awaitsReviewDecision(task) || len(task.Review.Findings) == 0 {
			continue
		}
		w.writeLinef("\nThe reviewer's findings on %s:", task.ID)
		for _, finding := range task.Review.Findings {
			w.writeLinef("%s", quoteModelText(finding))
		}
	}
}

func awaitsReviewDecision(task status.Task) bool {
	return task.NeedsApproval && task.Review != nil && (task.Review.Outcome == mission.ReviewRevise || task.Review.Outcome == mission.ReviewFailed)
}
