package agent

import (
	"context"
	"embed"
	"io/fs"
	"path"
	"strings"
	"text/template"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/shared/truncate"
)

//go:embed prompts/*
var promptFiles embed.FS

var prompts = template.Must(template.New("").Funcs(template.FuncMap{"quote": quoteSummary}).ParseFS(promptFiles, "prompts/*"))

const templateDirectory = ".muster/templates"

func renderTemplate[T any](name string, data T) (string, error) {
	var text strings.Builder
	err := prompts.ExecuteTemplate(&text, name, data)
	return strings.TrimSpace(text.String()), err
}

// maxSummaryBytes limits a dependency's summary in a prompt.
const maxSummaryBytes = 1500

func quoteSummary(summary string) string {
	return toolloop.QuoteLines(truncate.Middle(summary, maxSummaryBytes))
}

// missionData is the part of a prompt that all agents of a mission share. Nothing in it may depend on the task, since
// that would keep the agents from sharing a cached prefix.
type missionData struct{ Goal, Gate, Guidance string }

func (attempt *AttemptInput) newMissionData(files *workspace) missionData {
	return missionData{Goal: attempt.Goal, Gate: attempt.redactText(attempt.Gate), Guidance: attempt.redactText(files.ReadGuidance())}
}

// selectDeclaredFiles finds the task's files, and adds their paths to guidance.
func (attempt *AttemptInput) selectDeclaredFiles(ctx context.Context, files *workspace, guidance *guidanceReader) (toolloop.Selection, error) {
	patterns := attempt.Task.ListFiles()
	selection, err := files.SelectFiles(ctx, patterns)
	for _, pattern := range patterns {
		guidance.addPath(pattern)
	}
	for _, name := range selection.Files {
		guidance.addPath(path.Dir(name))
	}
	return selection, err
}

type taskData struct {
	Task              *spec.Task
	Feedback, Lessons string
	Dependencies      []job.DependencyResult
	Reads             map[string]string
	// Templates holds the text of each template that names a file. Other template names are only hints.
	Templates map[string]string
}

func renderTaskPrompt(attempt *AttemptInput) (string, error) {
	files, err := openWorkspace(attempt.Dir)
	if err != nil {
		return "", err
	}
	defer files.Close()
	data := taskData{
		Task: &attempt.Task, Dependencies: attempt.Dependencies, Feedback: attempt.redactText(attempt.Feedback), Lessons: attempt.redactText(attempt.Lessons), Reads: attempt.DependencyDirectories, Templates: map[string]string{},
	}
	for _, op := range attempt.Task.Operations {
		if text, ok := findTemplate(files.Repository, op.Template); ok {
			data.Templates[op.Template] = attempt.redactText(text)
		}
	}
	return renderTemplate("task.md", data)
}

// findTemplate reads the template file called name, or else one called name plus an extension.
func findTemplate(repo toolloop.Repository, name string) (text string, ok bool) {
	if !fs.ValidPath(name) {
		return "", false
	}
	directory, base := path.Split(path.Join(templateDirectory, name))
	entries, _ := fs.ReadDir(repo.Files, path.Clean(directory))
	for _, entry := range entries { // entries are sorted, so the exact name comes first
		if strings.HasPrefix(entry.Name()+".", base+".") {
			if text, err := repo.ReadDocument(directory + entry.Name()); err == nil {
				return text, text != ""
			}
		}
	}
	return "", false
}
