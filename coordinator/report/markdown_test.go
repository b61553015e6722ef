package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestCodeSpanEscapesGitHubTriggers(t *testing.T) {
	for text, expected := range map[string]string{
		"Fixes #12, closes: acme/widget#3":      "`Fixes| #12, closes|: acme/widget#3`",
		"resolved https://example.com/issues/1": "`resolved| https://example.com/issues/1`",
		"Fix the parser for a@example.com":      "`Fix the parser for a@example.com`",
		"cc @acme/team\n\n# Heading":            "`cc @|acme/team # Heading`",
		"`` <img src=x> `":                      "``` `` <img src=x> ` ```",
		"<!-- /muster abc -->":                  "`<!|-- /muster abc -->`",
		"fixes <!--@ann#1":                      "`fixes| <!|--@|ann#1`",
		"````````` [a](b)":                      "``` ``|``|``|``|` [a](b) ```",
		"a\x1b[2J\u202eb":                       "`a [2J b`",
	} {
		if actual := strings.ReplaceAll(FormatCodeSpan(text, 100), "\u2060", "|"); actual != expected {
			t.Errorf("%q became %q, expected %q", text, actual, expected)
		}
	}
}

// newLandedMission returns a mission whose tasks have landed with approved changes.
func newLandedMission(t testing.TB, taskCount int) *mission.Mission {
	tasks := make([]spec.Task, taskCount)
	for i := range tasks {
		tasks[i] = spec.Task{ID: fmt.Sprint("T", i), Title: fmt.Sprint("Title ", i), Instructions: []string{"Work"}}
	}
	target := mission.Target{Base: "base", Settings: spec.Settings{Gate: "make test"}.WithDefaults()}
	machine, err := mission.Create(time.Unix(0, 0), mission.Config{ID: "abc", Target: target}, nil, tasks, "pool")
	if err != nil {
		t.Fatal(err)
	}
	machine.Repos[0].Head = "head"
	for _, task := range machine.Tasks {
		task.State = mission.TaskLanded
		task.Commit = "commit"
		task.Change = &mission.Change{}
		task.Summary = "Done."
		task.Review = mission.Review{Outcome: mission.ReviewApproved, Verdict: &job.Verdict{IsApproved: true}}
	}
	return machine.Mission
}

func TestReportListsReviewsEditedTestsAndFlakyRuns(t *testing.T) {
	m := newLandedMission(t, 3)
	m.Repos[0].Tests.Flaky = []string{"TestRace"}
	m.Repos[0].FlakyRuns = []mission.FlakyRun{{TaskIDs: []string{"T0"}, Reason: "exit code 1"}}
	m.Tasks[1].Change = &mission.Change{EditedTests: []job.EditedTest{{Path: "a_test.go", Line: 7}}, OldTests: job.OldTestsFailed}
	m.Tasks[1].Review.RevisionCount = 1
	m.Tasks[2].Review = mission.Review{
		Outcome: mission.ReviewOverridden, OverriddenBy: "ann", Verdict: &job.Verdict{Findings: []string{"Ask @bob.\n# Fixes #1"}, OmittedFiles: []string{"logo.png"}},
	}
	const expected = `### Checks

- The gate 'make test' passed at head.
- A model reviewed and approved 2 landed changes.
- A user approved 1 landed change that the review did not.

### Edited tests

- 'T1' (landed) edits existing tests. The old versions fail on the new code.
  - 'a_test.go:7'

### Flaky runs

- 'T0 failed the gate, and later passed it unchanged, so the gate is flaky: exit code 1'
- The test 'TestRace' both passed and failed on one commit.

### Cost

- Mission 'abc' used 0 tokens. Gate runs: 0.

### Tasks

- **landed** 'T2' 'Title 2' (commit)
  - Summary: 'Done.'
  - Review: 'ann' **overrode the review**
  - Finding: 'Ask @|bob. # Fixes| #1'
  - Not in the reviewer's diff: 'logo.png'
- **landed** 'T0' 'Title 0' (commit)
  - Summary: 'Done.'
  - Review: approved
- **landed** 'T1' 'Title 1' (commit)
  - Summary: 'Done.'
  - Review: approved after 1 revision
`
	if actual := strings.NewReplacer("`", "'", "\u2060", "|").Replace(Build(m).FormatMarkdown()); !strings.HasSuffix(actual, expected) {
		t.Errorf("the report is:\n%s\nexpected it to end with:\n%s", actual, expected)
	}
}

func TestLimitedReportKeepsEverySectionAndCountsWhatItOmits(t *testing.T) {
	const taskCount = 3000
	const maxBytes = 50_000
	m := newLandedMission(t, taskCount)
	for _, task := range m.Tasks {
		task.Summary = strings.Repeat("é", 400)
		task.Change.EditedTests = []job.EditedTest{{Path: "a_test.go", Line: 1}}
	}
	m.Tasks[taskCount-1].Review.Outcome = mission.ReviewOverridden
	text := Build(m).FormatMarkdownWithin(maxBytes)
	listedCount := strings.Count(text, "- **landed**")
	for _, expected := range []string{"### Cost\n\n- Mission", "### Tasks\n\n- **landed** `T2999`", fmt.Sprintf("- and %d more, which `muster report abc` lists\n", taskCount-listedCount)} {
		if !strings.Contains(text, expected) {
			t.Errorf("the report lacks %q", expected)
		}
	}
	if len(text) > maxBytes+100 || listedCount < 50 {
		t.Errorf("the report has %d bytes and %d tasks, expected about %d bytes and at least 50 tasks", len(text), listedCount, maxBytes)
	}
}

func BenchmarkReportOf5000Tasks(b *testing.B) {
	m := newLandedMission(b, 5000)
	for _, task := range m.Tasks {
		task.Summary = strings.Repeat("A sentence about the change in pkg/client.go. ", 8)
	}
	for b.Loop() {
		Build(m).FormatMarkdown()
	}
}
