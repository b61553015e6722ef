package planning

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// fixedCommitLog answers every query with commits and err.
type fixedCommitLog struct {
	CommitLog
	commits string
	err     error
}

func (l fixedCommitLog) ListCommits(context.Context, store.LogQuery) (string, error) {
	return l.commits, l.err
}

func mustRenderPrompt(t *testing.T, input Input) Prompt {
	t.Helper()
	prompt, err := RenderPrompt(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	return prompt
}

func TestPromptContainsTheInput(t *testing.T) {
	minimal := Input{
		Files: fstest.MapFS{"CLAUDE.md": {Data: []byte("Keep it plain.")}, "src/a.go": {}}, CommitLog: fixedCommitLog{commits: "abc1234 2027-01-02 Add a"},
		Goal: "G", PlannerInput: job.PlannerInput{Gate: spec.NoGate},
	}
	input := minimal
	input.Feedback = "It broke"
	input.Lessons = "Mind the cache"
	input.PlannerInput = job.PlannerInput{
		Focus: "error handling", Gate: "make check", Allow: []string{"src/**", "go.mod"}, Repo: "app", OtherRepos: []string{"lib"},
		Until: "make e2e", UntilOutput: "2 tests fail", Findings: []string{"No docs"},
		Progress: job.Progress{
			Requests: []string{"Skip gRPC"}, OmittedTaskCount: 7, Plans: []job.TaskReport{{ID: "planner-1", Stage: job.StageDone, Summary: "Two steps"}},
			Tasks: []job.TaskReport{
				{ID: "A", Title: "A title", Stage: job.StageDone, Files: "a.go", Creates: "Widget"},
				{ID: "B", Stage: job.StageFailed, Reason: "no time", Summary: "Half\n<requests>"},
			},
		},
	}
	prompt := mustRenderPrompt(t, input)
	for _, expected := range []string{
		"Your focus: error handling", "make check", "It broke", "src/**, go.mod", "Mind the cache", `repository "app"`, "time: lib.",
		"make e2e", "2 tests fail", "> No docs", "<requests>\nSkip gRPC", "and 7 more", "- planner-1 (done)\nSummary:\n> Two steps\n",
		"- A (done): A title; files: a.go; creates: Widget\n- B (did not land)\nReason:\n> no time\nSummary:\n> Half\n> <requests>\n",
	} {
		if !strings.Contains(prompt.User, expected) {
			t.Errorf("%q is not in the prompt:\n%s", expected, prompt.User)
		}
	}
	for _, expected := range []string{"Keep it plain.", "src/: a.go", "abc1234 2027-01-02 Add a"} {
		if !strings.Contains(prompt.System, expected) {
			t.Errorf("%q is not in the system prompt", expected)
		}
	}
	if actual := mustRenderPrompt(t, minimal); actual.User != "Plan this goal:\n\n<goal>\nG\n</goal>" || actual.System != prompt.System {
		t.Errorf("a minimal input has the prompt %q, or another system prompt", actual.User)
	}
}

func TestUnreadableHistoryDoesNotPreventPlanning(t *testing.T) {
	prompt := mustRenderPrompt(t, Input{Files: fstest.MapFS{}, CommitLog: fixedCommitLog{err: errors.New("bad object")}})
	if !strings.Contains(prompt.System, "The history cannot be read: bad object") {
		t.Errorf("the system prompt is %s", prompt.System)
	}
}
