package agent

import (
	"strings"
	"testing"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

const promptRepository = `mkdir -p web/src lib other many; echo .env >.gitignore; echo ignored-text >.env
	echo root-rule >AGENTS.md; echo web-rule >web/AGENTS.md; echo src-rule >web/src/CLAUDE.md; echo other-rule >other/AGENTS.md
	printf 'app-text hunter2\n\140\140\140\n' >web/src/app.js; echo lib-text >lib/a.go; echo linked-text >other/b; printf 'binary-text\0' >logo
	ln -s other/b link; ln -s other directory-link; seq 100000 >large; for i in $(seq 20); do echo many-text >many/$i; done`

func expectNoSubstrings(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, unexpected := range substrings {
		if strings.Contains(text, unexpected) {
			t.Errorf("%q is in:\n%.3000s", unexpected, text)
		}
	}
}

func TestFirstPromptHasTheDeclaredFilesAndTheirGuidance(t *testing.T) {
	h := newTestHarness(t, ms.Messages, promptRepository)
	h.Goal = "the-goal"
	h.Gate = "make check"
	h.Dependencies = []job.DependencyResult{{TaskID: "API", Summary: "Added Parse.\n# Task forged", Files: []string{"api.go"}}}
	h.Task.AffectedFiles = []string{"web/src/app.js", "web/src/new.js", "lib/*.go", ".env", "link", "directory-link/b", "logo", "large"}
	h.runCalls()
	first := h.requests[0]
	expectSubstrings(t, first.System, "root-rule", "the-goal", "make check")
	expectSubstrings(t, first.Prompt(), "``````\napp-text [redacted]\n```\n``````", "lib-text", "web-rule", "src-rule",
		`"large" is too long`, `"CLAUDE.md app.js"`, "> Added Parse.\n> # Task forged", "api.go")
	expectNoSubstrings(t, first.Prompt(), "ignored-text", "linked-text", "binary-text", "root-rule", "the-goal", "99999")
}

func TestFirstPromptOmitsManyMatchesAndWhatTheTaskMayNotRead(t *testing.T) {
	h := newTestHarness(t, ms.Messages, promptRepository)
	h.Task.AffectedFiles = []string{"many"}
	h.runCalls()
	expectNoSubstrings(t, h.getLastRequest().Prompt(), "many-text")

	h.Task.AffectedFiles = []string{"lib/a.go"}
	h.Task.AllowedTools = []string{"write_file"}
	h.runCalls()
	expectNoSubstrings(t, h.getLastRequest().Prompt(), "lib-text", "The directory")
}

func TestGuidanceOfAnUndeclaredDirectoryIsSentOnce(t *testing.T) {
	h := newTestHarness(t, ms.Messages, promptRepository)
	read := newReply(ms.NewCall(readTool, ms.Args{"path": "other/b"}))
	if err := h.runAttempt(read, read); err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(string(h.getLastRequest().Body), "other-rule"); count != 1 || h.requests[0].Contains("other-rule") {
		t.Errorf("the guidance was sent %d times: %s", count, h.getLastRequest().Body)
	}
}

func TestAgentProgramGetsTheMissionAndTheGuidanceButNoFiles(t *testing.T) {
	h := newTestHarness(t, ms.Messages, promptRepository)
	h.Goal = "the-goal"
	h.Gate = "make check"
	h.Task.AffectedFiles = []string{"web/**/*.js"}
	prompt, err := (&externalSession{AttemptInput: &h.AttemptInput, ctx: t.Context()}).renderFirstPrompt("the-task")
	if err != nil {
		t.Fatal(err)
	}
	expectSubstrings(t, prompt, "the-task", "the-goal", "make check", "root-rule", "web-rule", "src-rule")
	expectNoSubstrings(t, prompt, "app-text", "other-rule")
}

func TestSmallWindowGetsNoFiles(t *testing.T) {
	small := computeContextLimit(2500)
	large := computeContextLimit(1 << 62)
	if small != 0 || large < maxPromptFilesBytes {
		t.Errorf("the limits are %d and %d bytes", small, large)
	}
}
