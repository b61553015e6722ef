package planning

import (
	"context"
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/shared/truncate"
)

// maxListBytes limits a list of paths or names in a prompt.
const maxListBytes = 1000

//go:embed *.md
var promptFiles embed.FS

var promptTemplates = template.Must(template.New("").Funcs(template.FuncMap{
	"join":  func(items []string) string { return truncate.Middle(strings.Join(items, ", "), maxListBytes) },
	"line":  func(text string) string { return strings.Join(strings.Fields(text), " ") },
	"quote": toolloop.QuoteLines,
}).ParseFS(promptFiles, "*.md"))

// Prompt is the start of a planner's conversation.
type Prompt struct {
	// System depends only on the start commit, so all planners of a round share it as a cached prefix.
	System string
	// User is the first user message.
	User string
}

// systemData is the data of the template instructions.md.
type systemData struct{ Guidance, Map, RecentCommits string }

// userData is the data of the template prompt.md.
type userData struct {
	Input
	ProgressText string
}

// RenderPrompt returns the prompt for input.
func RenderPrompt(ctx context.Context, input Input) (Prompt, error) {
	recentCommits, err := input.CommitLog.ListCommits(ctx, store.LogQuery{Limit: recentCommitCount})
	if err != nil {
		recentCommits = fmt.Sprintf("[The history cannot be read: %v]", err) // the plan does not depend on it
	}
	repository := toolloop.Repository{Files: input.Files}
	system, err := renderTemplate("instructions.md", systemData{Guidance: repository.ReadGuidance(), Map: repository.RenderMap(), RecentCommits: recentCommits})
	if err != nil {
		return Prompt{}, err
	}
	data := userData{Input: input}
	if input.Gate == spec.NoGate {
		data.Gate = ""
	}
	data.ProgressText, err = RenderProgress(input.Progress)
	if err != nil {
		return Prompt{}, err
	}
	user, err := renderTemplate("prompt.md", data)
	return Prompt{System: input.redactText(system), User: input.redactText(user)}, err
}

// RenderProgress returns the plans and tasks of progress as text for a model, or "" if it has none. Each line that a
// model or a command wrote is quoted.
func RenderProgress(progress job.Progress) (string, error) {
	return renderTemplate("progress.md", progress)
}

func renderTemplate[Data any](name string, data Data) (string, error) {
	var text strings.Builder
	err := promptTemplates.ExecuteTemplate(&text, name, data)
	return strings.TrimSpace(text.String()), err
}
