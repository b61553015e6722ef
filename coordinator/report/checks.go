package report

import (
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func (b *builder) listCheckEntries() []Entry {
	var entries []Entry
	for _, r := range b.mission.Repos {
		switch {
		case slices.Contains(b.repos, r):
			entries = append(entries, Entry{Line: b.addRepoPrefix(r, describeGate(r))})
		case r.HasResult():
			entries = append(entries, Entry{Line: newLine("The mission also changes ").addLiteral(r.Name).addf(", which has its own gate and pull request.")})
		}
	}
	return append(entries, b.listReviewEntries()...)
}

// addRepoPrefix starts line with the name of r, if the document covers several repositories.
func (b *builder) addRepoPrefix(r *mission.Repo, line Line) Line {
	if len(b.repos) == 1 {
		return line
	}
	return append(Line{}.addLiteral(r.Name).addf(": "), line...)
}

func describeGate(r *mission.Repo) Line {
	hasTestCommand := func(t *mission.Task) bool {
		return t.State == mission.TaskLanded && t.Spec.Validation.TestCommand != ""
	}
	switch gate := r.Settings.Gate; {
	case !r.HasResult():
		return newLine("Nothing is on the branch.")
	case gate == spec.NoGate:
		return newLine("The gate was switched off, so the tasks were not tested together.")
	case gate != "" && r.Tests.FailingCount > 0:
		return newLine("The gate ").addLiteral(gate).
			addf(" shows no new failure at %.10s. Tests that failed before, and still do: %d.", r.BranchHead(), r.Tests.FailingCount)
	case gate != "":
		return newLine("The gate ").addLiteral(gate).addf(" passed at %.10s.", r.BranchHead())
	case slices.ContainsFunc(r.Landed, hasTestCommand):
		return newLine("The test commands of the landed tasks passed at %.10s.", r.BranchHead())
	}
	return newLine("Nothing was tested.")
}

// listReviewEntries counts the agents' landed changes by the outcome of their reviews.
func (b *builder) listReviewEntries() []Entry {
	counts := map[mission.ReviewOutcome]int{}
	for _, t := range b.tasks {
		if t.State == mission.TaskLanded && t.Spec.UsesModel() {
			counts[t.Review.Outcome]++
		}
	}
	var entries []Entry
	addCount := func(outcome mission.ReviewOutcome, format string) {
		if counts[outcome] > 0 {
			entries = append(entries, Entry{Line: newLine(format, status.FormatCount(counts[outcome], "landed change"))})
		}
	}
	addCount(mission.ReviewApproved, "A model reviewed and approved %s.")
	addCount(mission.ReviewOverridden, "A user approved %s that the review did not.")
	addCount(mission.ReviewPending, "No model reviewed %s by agents.")
	return entries
}

var oldTestsDescriptions = map[job.OldTestsOutcome]string{
	job.OldTestsPassed:       " The old versions still pass.",
	job.OldTestsFailed:       " The old versions fail on the new code.",
	job.OldTestsInconclusive: " The tests fail with the old and with the new versions.",
}

// listEditedTestEntries puts the changes first that fail the old versions of their tests.
func (b *builder) listEditedTestEntries() []Entry {
	var breaking, others []Entry
	for _, t := range b.tasks {
		if t.Change == nil || len(t.Change.EditedTests) == 0 {
			continue
		}
		entry := Entry{TaskID: t.ID(), Line: Line{}.addLiteral(t.ID()).addf(" (%s) edits existing tests.%s", t.State, oldTestsDescriptions[t.Change.OldTests])}
		for _, test := range t.Change.EditedTests {
			entry.Details = append(entry.Details, Line{}.addLiteral(test.String()))
		}
		if t.Change.OldTests == job.OldTestsFailed {
			breaking = append(breaking, entry)
		} else {
			others = append(others, entry)
		}
	}
	return append(breaking, others...)
}

func (b *builder) listFlakyEntries() []Entry {
	var entries []Entry
	for _, r := range b.repos {
		for _, run := range r.FlakyRuns {
			entries = append(entries, Entry{Line: b.addRepoPrefix(r, Line{}.addLiteral(status.FlakyRun(run).Describe()))})
		}
		for _, name := range r.Tests.Flaky {
			entries = append(entries, Entry{Line: b.addRepoPrefix(r, newLine("The test ").addLiteral(name).addf(" both passed and failed on one commit."))})
		}
	}
	return entries
}
