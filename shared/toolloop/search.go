package toolloop

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/redact"
)

const (
	maxListedEntries  = 500
	maxMatches        = 200
	maxMatchLineBytes = 300
	maxSearchedBytes  = 4 << 20
	maxContextLines   = 50
	// A search that sets no context and has at most fewMatches matches gets defaultContextLines, which usually saves a
	// call of read_file.
	fewMatches          = 5
	defaultContextLines = 3
)

type searchInput struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression in RE2 syntax, matched within each line; start it with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"The file or directory to search; by default, the whole repository"`
	Glob    string `json:"glob,omitempty" jsonschema:"A glob that the files must match, such as *.go"`
	Context int    `json:"context,omitempty" jsonschema:"How many lines to show before and after each match; by default 3, or none if there are many matches"`
}

func (r Repository) searchFiles(ctx context.Context, in searchInput) (string, error) {
	start, err := r.ResolvePath(in.Path)
	if err != nil {
		return "", err
	}
	glob, err := parseGlob(in.Glob)
	if err != nil {
		return "", err
	}
	pattern, syntaxErr := regexp.Compile(in.Pattern)
	if syntaxErr != nil { // as in "parse(", which is meant literally
		pattern, err = regexp.Compile(regexp.QuoteMeta(in.Pattern))
		if err != nil {
			return "", err
		}
	}
	results := &searchResults{repository: r, pattern: pattern}
	err = r.walkTree(ctx, start, func(e entry) bool {
		if e.ignored || !e.Type().IsRegular() || glob != "" && !matchesGlob(glob, start, e.path) {
			return true
		}
		if text, err := r.ReadText(e.path, maxSearchedBytes); err == nil {
			results.scanFile(e.path, text)
		}
		return len(results.matches) <= maxMatches
	})
	if len(results.matches) == 0 && syntaxErr != nil {
		return "", syntaxErr
	}
	if in.Context == 0 && len(results.matches) <= fewMatches {
		in.Context = defaultContextLines
	}
	return results.formatMatches(min(max(in.Context, 0), maxContextLines)), err
}

type searchResults struct {
	repository Repository
	pattern    *regexp.Regexp
	matches    []searchMatch
	// partialFileCount counts the files that exceeded maxSearchedBytes.
	partialFileCount int
}

// searchMatch is a matching line, with up to maxContextLines before and after it.
type searchMatch struct {
	path       string
	lineNumber int
	// lines starts at firstLineNumber.
	lines           []string
	firstLineNumber int
}

func (results *searchResults) scanFile(name, text string) {
	if len(text) == maxSearchedBytes {
		results.partialFileCount++
	}
	var keys redact.PrivateKeyFilter
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, keys.RedactLine(strings.TrimRight(line, "\r\n")))
	}
	for i, line := range lines {
		if len(results.matches) <= maxMatches && results.pattern.MatchString(line) {
			first := max(i-maxContextLines, 0)
			nearby := slices.Clone(lines[first:min(i+maxContextLines+1, len(lines))])
			results.matches = append(results.matches, searchMatch{path: name, lineNumber: i + 1, lines: nearby, firstLineNumber: first + 1})
		}
	}
}

// formatMatches returns each match as path:line:text, between contextLines lines in the form line-text. A group
// of adjacent lines that starts with context is preceded by its path.
func (results *searchResults) formatMatches(contextLines int) string {
	var page strings.Builder
	// nextLineNumber is that of the first line, in the file of the previous match, that has not been written.
	nextLineNumber := 0
	for i, match := range results.matches {
		if i == maxMatches || page.Len() > pageSize {
			page.WriteString("[There are more. Narrow the pattern or the path.]\n")
			break
		}
		first := max(match.lineNumber-contextLines, match.firstLineNumber)
		last := min(match.lineNumber+contextLines, match.firstLineNumber+len(match.lines)-1)
		if i+1 < len(results.matches) && results.matches[i+1].path == match.path {
			last = min(last, results.matches[i+1].lineNumber-1)
		}
		switch {
		case i > 0 && results.matches[i-1].path == match.path && first <= nextLineNumber:
			first = nextLineNumber
		case first < match.lineNumber:
			fmt.Fprintf(&page, "-- %s\n", match.path)
		case i > 0 && contextLines > 0:
			page.WriteString("--\n")
		}
		results.writeLines(&page, match, first, last)
		nextLineNumber = last + 1
	}
	text := cmp.Or(page.String(), "[No matches.]\n")
	if results.partialFileCount > 0 {
		text += fmt.Sprintf("[Only the first %d MiB were searched of %d large files.]\n", maxSearchedBytes>>20, results.partialFileCount)
	}
	return text
}

// writeLines writes the lines of match from first to last. It omits the context that does not fit the page.
func (results *searchResults) writeLines(page *strings.Builder, match searchMatch, first, last int) {
	for number := first; number <= last; number++ {
		line := results.repository.truncateLine(match.lines[number-match.firstLineNumber], maxMatchLineBytes)
		if number == match.lineNumber {
			fmt.Fprintf(page, "%s:%d:%s\n", match.path, number, line)
		} else if page.Len() <= pageSize {
			fmt.Fprintf(page, "%d-%s\n", number, line)
		}
	}
}
