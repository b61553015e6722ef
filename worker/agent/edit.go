package agent

import (
	"errors"
	"fmt"
	"strings"
)

var errOldTextNotFound = errors.New("old_text was not found")

// match is a byte range of a file, and the text that replaces it.
type match struct {
	start, end int
	text       string
}

// applyEdit returns content with the edit applied, and a description of the affected line numbers.
func applyEdit(content string, in editInput) (edited, lines string, err error) {
	if in.OldText == "" {
		return "", "", errors.New("old_text is empty; use write_file to give a file all of its content")
	}
	if in.OldText == in.NewText {
		return "", "", errors.New("old_text and new_text are the same")
	}
	matches := findMatches(content, in)
	if len(matches) == 0 {
		return "", "", errOldTextNotFound
	}
	lines = formatLineNumbers(content, matches)
	if len(matches) > 1 && !in.ReplaceAll {
		return "", "", fmt.Errorf("old_text matches at %s; add the lines around it, or set replace_all", lines)
	}
	var out strings.Builder
	copiedOffset := 0
	for _, m := range matches {
		out.WriteString(content[copiedOffset:m.start] + m.text)
		copiedOffset = m.end
		if out.Len() > 2*maxEditedFileBytes {
			return "", "", errors.New("the result would be too large")
		}
	}
	return out.String() + content[copiedOffset:], lines, nil
}

// findMatches searches for in.OldText with the file's line ending, then verbatim, and then ignoring whitespace.
func findMatches(content string, in editInput) (matches []match) {
	ending := strings.NewReplacer()
	if usesCRLF(content) {
		ending = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	}
	for _, form := range []*strings.Replacer{ending, strings.NewReplacer()} {
		old := form.Replace(in.OldText)
		text := form.Replace(in.NewText)
		for _, offset := range findOffsets(content, old, len(old), in.ReplaceAll) {
			matches = append(matches, match{offset, offset + len(old), text})
		}
		if matches != nil {
			return matches
		}
	}
	matches = findIgnoringWhitespace(content, in)
	for i := range matches {
		matches[i].text = ending.Replace(matches[i].text)
	}
	return matches
}

// maxReportedMatches limits the line numbers in a message.
const maxReportedMatches = 10

// findOffsets returns offsets of substring in text. If all is true, it returns every match that starts at least span
// bytes after the previous one. Otherwise it stops after maxReportedMatches+1 matches, and includes overlapping ones,
// because they are ambiguous too.
func findOffsets(text, substring string, span int, all bool) (found []int) {
	if !all {
		span = 1
	}
	for from := 0; from <= len(text) && (all || len(found) <= maxReportedMatches); {
		offset := strings.Index(text[from:], substring)
		if offset < 0 {
			break
		}
		found = append(found, from+offset)
		from += offset + span
	}
	return found
}

func formatLineNumbers(content string, matches []match) string {
	var numbers []string
	for _, m := range matches[:min(len(matches), maxReportedMatches)] {
		numbers = append(numbers, fmt.Sprint(1+strings.Count(content[:m.start], "\n")))
	}
	switch list := strings.Join(numbers, ", "); {
	case len(matches) == 1:
		return "line " + list
	case len(matches) > maxReportedMatches:
		return "lines " + list + " and more"
	default:
		return "lines " + list
	}
}
