package lessons

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/muster/muster/shared/charset"
)

// MaxFileBytes is the size of the largest file that Parse accepts.
const MaxFileBytes = 8 << 20

// Parse returns the lessons in a file: a playbook, any Markdown list, one lesson on each line, or the JSON of
// `muster lessons export`. A lesson without an attribution gets OriginPerson and source.
func Parse(file []byte, source string) ([]Lesson, error) {
	if len(file) > MaxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	decoded, err := charset.Decode(file, charset.RejectInvalid)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if err != nil || strings.Contains(text, "\x00") {
		return nil, errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	read := readMarkdown
	if jsonStartPattern.MatchString(text) {
		read = readJSON
	}
	parsed, err := read(text)
	if err != nil {
		return nil, err
	}
	var lessons []Lesson
	var errs []error
	for _, entry := range parsed {
		lesson, err := New(entry.Text, cmp.Or(entry.Origin, OriginPerson), cmp.Or(entry.Source, source))
		if err != nil && len(errs) < 10 {
			errs = append(errs, fmt.Errorf("%s: %w", entry.location, err))
		}
		lesson.Seen = max(1, entry.Seen)
		lesson.LastSeen = cmp.Or(entry.LastSeen, lesson.LastSeen)
		lessons = append(lessons, lesson)
	}
	return lessons, errors.Join(errs...)
}

// parsedLesson is an unvalidated lesson, with its location in the file.
type parsedLesson struct {
	Lesson
	location string
}

var jsonStartPattern = regexp.MustCompile(`^\s*(\{|\[\s*([{"]|\]\s*$|$))`)

func readJSON(text string) (parsed []parsedLesson, err error) {
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, fmt.Errorf(`it is not a JSON list of lessons, such as [{"text": "..."}]: %w`, err)
	}
	for i := range parsed {
		parsed[i].location = fmt.Sprint("lesson ", i+1)
	}
	return parsed, nil
}

var (
	bulletPattern      = regexp.MustCompile(`^(?:[-*+•]|\d+[.)])\s+`)
	attributionPattern = regexp.MustCompile(`\s[_*]\((person|agent|fix): ([^()]*)\)[_*]$`)
	// nonContentPattern matches a heading, a comment, or a line without words, such as a horizontal rule.
	nonContentPattern = regexp.MustCompile(`^(#{1,6}\s|<!--|[^\pL\pN]*$)`)
)

// readMarkdown returns the list items of text, or its lines if it has none. If text has a marked section, it reads only that.
func readMarkdown(text string) ([]parsedLesson, error) {
	from, to, err := findSection(text)
	if err != nil {
		return nil, err
	}
	lineNumber := strings.Count(text[:from], "\n")
	if to > 0 {
		text = text[from:to]
	}
	var items, lines []parsedLesson
	var code codeFence
	inItem := false
	for line := range strings.Lines(text) {
		lineNumber++
		line = strings.TrimSpace(line)
		entry := parsedLesson{Lesson{Text: bulletPattern.ReplaceAllString(line, "")}, fmt.Sprint("line ", lineNumber)}
		switch {
		case code.consumeLine(line) || nonContentPattern.MatchString(line):
			inItem = false
		case entry.Text != line:
			items = append(items, entry)
			inItem = true
		case !inItem:
			lines = append(lines, entry)
		case len(items[len(items)-1].Text) <= 10*MaxTextLength: // a continuation line of the item
			items[len(items)-1].Text += " " + line
		}
	}
	if items == nil && to == 0 {
		return lines, nil
	}
	for i := range items {
		entry := &items[i]
		entry.Text = escapedDirectivePattern.ReplaceAllString(entry.Text, "$1$2")
		if match := attributionPattern.FindStringSubmatch(entry.Text); match != nil {
			entry.Text = strings.TrimSuffix(entry.Text, match[0])
			entry.Origin = Origin(match[1])
			entry.Source = match[2]
		}
	}
	return items, nil
}
