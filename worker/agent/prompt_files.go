package agent

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

// The built-in agent's tools that determine what its first prompt may show.
const (
	readTool = "read_file"
	listTool = "list_files"
)

const (
	// maxPromptFileBytes limits one file in the first prompt, and maxPromptFilesBytes all of them. Searching a larger
	// file costs less than sending it.
	maxPromptFileBytes  = 32 << 10
	maxPromptFilesBytes = 96 << 10
	// maxPatternMatches is the number of files up to which those of directories and globs are included. With more, a
	// task is unlikely to need each.
	maxPatternMatches = 8
	// maxListingBytes limits the names of the files that are beside the declared ones.
	maxListingBytes = 1500
)

// computeContextLimit returns how many bytes of files the first prompt may have, for a model that accepts inputTokens.
// That prompt is never trimmed, so it takes only a part of the window, after the tools and the system prompt.
func computeContextLimit(inputTokens int64) int {
	const fixedTokens = 3000
	const bytesPerToken = 3
	return int(min(max(inputTokens-fixedTokens, 0), maxPromptFilesBytes*4) * bytesPerToken / 4)
}

// renderDeclaredFiles returns the content of the task's files and the names of their sibling files, in at most byteLimit
// bytes. It shows nothing that the task's tools could not.
func (attempt *AttemptInput) renderDeclaredFiles(files *workspace, selection toolloop.Selection, byteLimit int) string {
	var sections []string
	if attempt.Task.AllowsTool(listTool) {
		sections = append(sections, listSiblingFiles(attempt.Task.ListFiles(), selection, min(byteLimit/4, maxListingBytes)))
	}
	if attempt.Task.AllowsTool(readTool) {
		sections = append(sections, attempt.renderContents(files, selectPromptFiles(&attempt.Task, selection.Files), min(byteLimit, maxPromptFilesBytes)))
	}
	return strings.TrimSpace(strings.Join(sections, "\n"))
}

// selectPromptFiles returns the files among matches that task names, and then the others if they are few. It omits the
// files that task deletes.
func selectPromptFiles(task *spec.Task, matches []string) []string {
	declared := task.ListFiles()
	var named, others []string
	for _, name := range matches {
		switch {
		case slices.ContainsFunc(task.Operations, func(op spec.Operation) bool { return op.Type == spec.Delete && op.File == name }):
		case slices.Contains(declared, name):
			named = append(named, name)
		default:
			others = append(others, name)
		}
	}
	if len(others) > maxPatternMatches {
		return named
	}
	return append(named, others...)
}

func (attempt *AttemptInput) renderContents(files *workspace, names []string, byteLimit int) string {
	var text strings.Builder
	for _, name := range names {
		content, err := files.ReadText(name, maxPromptFileBytes+1)
		switch {
		case err != nil: // a binary file
		case len(content) > maxPromptFileBytes || text.Len()+len(content) > byteLimit:
			fmt.Fprintf(&text, "%q is too long to show here.\n\n", name)
		default:
			content, _ = toolloop.DecodeText(content)
			fmt.Fprintf(&text, "The whole of %q:\n%s\n\n", name, fenceText(attempt.redactText(strings.ReplaceAll(content, "\r\n", "\n"))))
		}
		if text.Len() > byteLimit {
			break
		}
	}
	return text.String()
}

// listSiblingFiles lists each directory that is among patterns or contains one, as far as byteLimit allows.
func listSiblingFiles(patterns []string, selection toolloop.Selection, byteLimit int) string {
	directories := map[string]bool{}
	for _, pattern := range patterns {
		directory := path.Clean(pattern)
		for selection.Entries[directory] == nil && directory != path.Dir(directory) {
			directory = path.Dir(directory)
		}
		directories[directory] = true
	}
	var text strings.Builder
	for _, directory := range slices.Sorted(maps.Keys(directories)) {
		line := fmt.Sprintf("The directory %q has: %q\n", directory, strings.Join(selection.Entries[directory], " "))
		if len(selection.Entries[directory]) > 0 && text.Len()+len(line) <= byteLimit {
			text.WriteString(line)
		}
	}
	return text.String()
}

// fenceText returns text as a Markdown code block that nothing in text can end.
func fenceText(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
