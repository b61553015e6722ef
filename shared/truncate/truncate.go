// Package truncate limits the length of text.
//
// Some results are stored in events or become commit subjects, so the output for a given input must not change.
package truncate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	omissionMarker    = "\n[... omitted ...]\n"
	maxFirstLineBytes = 80
)

// Runes returns text with at most limit runes. Truncated text ends with "…".
func Runes(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit-1, text)
}

// RunesWithDots returns text with at most limit runes. Truncated text is trimmed of white space and ends with "...".
func RunesWithDots(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return strings.TrimSpace(fmt.Sprintf("%.*s", limit-len("..."), text)) + "..."
}

// Middle returns valid UTF-8 of at most limit bytes, or only a marker if limit is smaller than that. It keeps a third
// from the start of text and two thirds from the end, where commands print their errors.
func Middle(text string, limit int) string {
	if len(text) > limit {
		keptBytes := max(limit-len(omissionMarker), 0)
		prefixBytes := keptBytes / 3
		text = text[:prefixBytes] + omissionMarker + text[len(text)-(keptBytes-prefixBytes):]
	}
	return strings.ToValidUTF8(text, "?")
}

// KeepPrefix returns the first limit bytes of text. Invalid UTF-8, such as a split rune, becomes replacement.
func KeepPrefix(text string, limit int, replacement string) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], replacement)
}

// KeepSuffix returns the last limit bytes of text. Invalid UTF-8, such as a split rune, becomes replacement.
func KeepSuffix(text string, limit int, replacement string) string {
	return strings.ToValidUTF8(text[max(len(text)-limit, 0):], replacement)
}

// KeepFirstLine returns at most 80 bytes of the first non-blank line of text, followed by " …" if text has more.
func KeepFirstLine(text string) string {
	line, _, hasMoreLines := strings.Cut(strings.TrimSpace(text), "\n")
	if hasMoreLines || len(line) > maxFirstLineBytes {
		return KeepPrefix(line, maxFirstLineBytes, "") + " …"
	}
	return line
}

// ToSingleLine replaces each run of runes for which isSeparator is true by one space, and trims such runs at both ends.
func ToSingleLine(text string, isSeparator func(rune) bool) string {
	return strings.Join(strings.FieldsFunc(text, isSeparator), " ")
}
