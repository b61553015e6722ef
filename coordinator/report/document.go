// Package report describes the result of a mission as one Document, which every front end renders: as Markdown, as
// terminal text or as a page. It does no I/O and reads no clock.
//
// A document separates Muster's own words from all other text. Whatever a user, a model or a command wrote is in a
// Span with StyleLiteral, which a renderer must not interpret.
package report

import (
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/mission"
)

// Document is the report of one mission. Its JSON form is a documented interface.
type Document struct {
	MissionID string        `json:"id"`
	State     mission.State `json:"state"`
	// Sections omits those without entries.
	Sections []Section `json:"sections"`
}

// Section is a list of entries, the most important first.
type Section struct {
	Title   string  `json:"title"`
	Entries []Entry `json:"entries"`
}

// The titles of the sections, in their order.
const (
	ResultTitle      = "Result"
	PlanTitle        = "Plan"
	ChecksTitle      = "Checks"
	EditedTestsTitle = "Edited tests"
	FlakyRunsTitle   = "Flaky runs"
	CostTitle        = "Cost"
	TasksTitle       = "Tasks"
)

// Entry is one line, with the lines that are nested under it.
type Entry struct {
	// TaskID is set if the entry is about one task.
	TaskID  string `json:"task_id,omitempty"`
	Line    Line   `json:"line"`
	Details []Line `json:"details,omitempty"`
}

// Line is a paragraph of text.
type Line []Span

// Span is text in one style.
type Span struct {
	Text  string `json:"text"`
	Style Style  `json:"style,omitempty"`
}

// Style selects how a span is rendered.
type Style string

// The styles.
const (
	StylePlain  Style = ""
	StyleStrong Style = "strong"
	// StyleLiteral is for text that is not Muster's own. It may contain any character.
	StyleLiteral Style = "literal"
)

// Join concatenates the spans, each as formatSpan returns it.
func (l Line) Join(formatSpan func(Span) string) string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(formatSpan(span))
	}
	return text.String()
}

// newLine returns a line that starts with Muster's own text.
func newLine(format string, args ...any) Line { return Line{}.addf(format, args...) }

// addf appends Muster's own text. No argument may be text from another source.
func (l Line) addf(format string, args ...any) Line {
	return append(l, Span{Text: fmt.Sprintf(format, args...)})
}

func (l Line) addStrong(text string) Line { return append(l, Span{Text: text, Style: StyleStrong}) }

func (l Line) addLiteral(text string) Line { return append(l, Span{Text: text, Style: StyleLiteral}) }

// addOptional appends prefix, which is Muster's own text, and then literal. It appends nothing if literal is empty.
func (l Line) addOptional(prefix, literal string) Line {
	if literal == "" {
		return l
	}
	return append(l, Span{Text: prefix}).addLiteral(literal)
}

// newLabelledLines returns one line for each of literals, which starts with label.
func newLabelledLines(label string, literals ...string) []Line {
	var lines []Line
	for _, literal := range literals {
		if literal != "" {
			lines = append(lines, newLine("%s: ", label).addLiteral(literal))
		}
	}
	return lines
}
