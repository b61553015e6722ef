package lessons

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A playbook is a Markdown section between these two lines. No lesson can forge a marker, since each is a list item.
const (
	beginMarker = "<!-- muster:lessons:begin -->"
	endMarker   = "<!-- muster:lessons:end -->"
	bom         = "\ufeff"
)

// directivePattern matches an HTML comment, which hides text, and an @path, which makes Claude Code load that file.
// Each gets one more backslash when it is written, and one fewer when it is parsed.
var (
	directivePattern        = regexp.MustCompile(`(^|[\s<])(\\*(?:@|!--))`)
	escapedDirectivePattern = regexp.MustCompile(`(^|[\s<])\\(\\*(?:@|!--))`)
)

// FormatPlaybook returns lessons as a section that Parse reads. It omits dates and counts, so equal lessons give equal text.
func FormatPlaybook(lessons []Lesson) string {
	lines := []string{beginMarker, "## Lessons", "", preface, "", "`muster lessons export` writes this section, and replaces edits to it.", ""}
	for _, lesson := range lessons {
		lines = append(lines, directivePattern.ReplaceAllString(lesson.formatListItem(), `$1\$2`))
	}
	return strings.Join(append(lines, endMarker, ""), "\n")
}

// UpdatePlaybook replaces the marked section of file, or appends one. It preserves all other bytes.
func UpdatePlaybook(file []byte, lessons []Lesson) ([]byte, error) {
	if bytes.IndexByte(file, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text, which is what agents read: save it as UTF-8")
	}
	text := string(file)
	newline := "\n"
	if first, _, ended := strings.Cut(text, "\n"); ended && strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	section := strings.ReplaceAll(FormatPlaybook(lessons), "\n", newline)
	from, to, err := findSection(text)
	switch {
	case err != nil:
		return nil, err
	case to > 0:
		return []byte(text[:from] + strings.TrimSuffix(section, newline) + text[to:]), nil
	case strings.TrimPrefix(text, bom) == "":
	case strings.HasSuffix(text, "\n"):
		text += newline
	default:
		text += newline + newline
	}
	if _, to, _ := findSection(text + section); to == 0 {
		return nil, errors.New("it ends inside a code block, so appended lessons would not be parsed: close the block")
	}
	return []byte(text + section), nil
}

// findSection returns the offsets of the start of beginMarker and the end of endMarker, or zeros if text has neither.
func findSection(text string) (from, to int, err error) {
	var markers []string
	var code codeFence
	offset := 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(strings.TrimPrefix(line, bom))
		if !code.consumeLine(trimmed) && (trimmed == beginMarker || trimmed == endMarker) {
			markers = append(markers, trimmed)
			from = to - len(beginMarker)
			to = offset + strings.Index(line, trimmed) + len(trimmed)
		}
		offset += len(line)
	}
	if markers != nil && !slices.Equal(markers, []string{beginMarker, endMarker}) {
		return 0, 0, errors.New("its markers do not enclose one section: leave one line " + beginMarker + ", and after it one line " + endMarker)
	}
	return from, to, nil
}

// codeFence is the delimiter that opened the current code block, or empty outside one.
type codeFence string

var fenceStartPattern = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")

// consumeLine advances by one trimmed line, and reports whether that line is part of a code block.
func (f *codeFence) consumeLine(line string) bool {
	if open := string(*f); open != "" {
		if strings.HasPrefix(line, open) && strings.Trim(line, open[:1]) == "" {
			*f = ""
		}
		return true
	}
	if start := fenceStartPattern.FindStringSubmatch(line); start != nil {
		*f = codeFence(start[1] + start[2])
	}
	return *f != ""
}
