package report

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/truncate"
)

// minSectionBytes is what every section but the last may use, even if that exceeds the document's limit.
const minSectionBytes = 600

// literalLimits are the lengths, in runes, to which the literal spans are truncated. The first that makes the
// document fit is used.
var literalLimits = []int{5000, 1000, 200}

// FormatMarkdown returns the whole document as GitHub's Markdown.
func (d Document) FormatMarkdown() string { return d.FormatMarkdownWithin(math.MaxInt) }

// FormatMarkdownWithin returns Markdown of about maxBytes at most: it can exceed that by the headings and by
// minSectionBytes for each section. To fit, it first shortens the literal spans, and then omits the last entries.
func (d Document) FormatMarkdownWithin(maxBytes int) string {
	for _, limit := range literalLimits {
		if text, isComplete := d.formatSections(limit, maxBytes, 1); isComplete && len(text) <= maxBytes {
			return text
		}
	}
	const sectionShare = 4 // this leaves most of the space to the tasks
	text, _ := d.formatSections(literalLimits[len(literalLimits)-1], maxBytes, sectionShare)
	return text
}

// formatSections gives each section but the last the remaining bytes divided by divisor. isComplete is false if it
// has omitted an entry.
func (d Document) formatSections(literalLimit, maxBytes, divisor int) (markdown string, isComplete bool) {
	var text strings.Builder
	isComplete = true
	for sectionIndex, section := range d.Sections {
		fmt.Fprintf(&text, "### %s\n\n", section.Title)
		sectionEnd := maxBytes
		if sectionIndex < len(d.Sections)-1 {
			sectionEnd = text.Len() + max((maxBytes-text.Len())/divisor, minSectionBytes)
		}
		for i, entry := range section.Entries {
			item := formatEntry(entry, literalLimit)
			if text.Len()+len(item) > sectionEnd {
				fmt.Fprintf(&text, "- and %d more, which `muster report %s` lists\n", len(section.Entries)-i, d.MissionID)
				isComplete = false
				break
			}
			text.WriteString(item)
		}
		text.WriteString("\n")
	}
	return strings.TrimSuffix(text.String(), "\n"), isComplete
}

func formatEntry(entry Entry, literalLimit int) string {
	formatSpan := func(span Span) string {
		switch span.Style {
		case StyleLiteral:
			return FormatCodeSpan(span.Text, literalLimit)
		case StyleStrong:
			return "**" + span.Text + "**"
		}
		return span.Text
	}
	var item strings.Builder
	item.WriteString("- " + entry.Line.Join(formatSpan) + "\n")
	for _, detail := range entry.Details {
		item.WriteString("  - " + detail.Join(formatSpan) + "\n")
	}
	return item.String()
}

var (
	// GitHub acts on mentions and closing keywords even in a title or a commit message. An HTML comment could forge a marker.
	// The patterns are applied one by one, because a match of one can contain a match of another.
	githubTriggerPatterns = []*regexp.Regexp{
		regexp.MustCompile(`(\B@)(\w)`),
		regexp.MustCompile(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:? *(?:\S*?#\d|gh-\d|https?://))`),
		regexp.MustCompile(`(<!)(--)`),
	}
	backtickRunPattern = regexp.MustCompile("`+")
	keyRedactor        = redact.New()
)

// SanitizeText returns one line of at most limit characters, in which an invisible word joiner disables each match of githubTriggerPatterns.
func SanitizeText(text string, limit int) string {
	text = truncate.ToSingleLine(keyRedactor.String(text), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	text = truncate.Runes(text, limit)
	for _, pattern := range githubTriggerPatterns {
		text = pattern.ReplaceAllString(text, "${1}\u2060${2}")
	}
	return text
}

// FormatCodeSpan returns sanitized text as a code span, in which neither Markdown nor HTML is interpreted.
func FormatCodeSpan(text string, limit int) string {
	text = SanitizeText(text, limit)
	if text == "" {
		return ""
	}
	// GitHub's parser treats a very long fence as plain text, so long runs of backticks are broken up.
	text = strings.ReplaceAll(text, "````", "``\u2060``\u2060")
	fence := "`"
	for _, run := range backtickRunPattern.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}
