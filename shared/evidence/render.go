package evidence

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// maxVerbatimLines is the size of an output that is read at a glance, and so needs no summary.
	maxVerbatimLines = 8
	maxSummaryLines  = 16

	excerptsHeading = "[... the failures in context ...]\n"
	outputHeading   = "[... the output ...]\n"
	// omissionMarkerBytes bounds the marker that headtail.Buffer.Tail adds.
	omissionMarkerBytes = 48
)

// Extract returns what a Collector with limit makes of output. It returns such a result unchanged.
func Extract(output string, limit int) string {
	if len(output) <= limit && strings.Contains(output, outputHeading) {
		return output
	}
	return collectOutput(output, limit).String()
}

func collectOutput(output string, limit int) *Collector {
	c := NewCollector(limit)
	_, _ = c.Write([]byte(output))
	return c
}

// String returns the failed tests and the error lines, then their context, then as much of the end of the output as fits.
func (c *Collector) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	causes := c.listCauses(maxSummaryLines)
	if c.lineCount <= maxVerbatimLines && c.byteCount <= c.limit {
		return c.tail.Tail(c.limit)
	}
	text := keepWholeLines(strings.Join(causes, "\n")+"\n", c.limit/3)
	if len(causes) == 0 {
		text = ""
	}
	excerpts := c.inTests.excerpts.String() + c.standalone.excerpts.String()
	if remaining := c.limit - len(text) - len(outputHeading); c.byteCount > remaining && excerpts != "" {
		text += keepWholeLines(excerptsHeading+excerpts, remaining*2/3)
	}
	if text != "" {
		text += outputHeading
	}
	if remaining := c.limit - len(text); c.byteCount <= remaining {
		return text + c.tail.Tail(remaining)
	}
	return text + c.tail.Tail(c.limit-len(text)-omissionMarkerBytes)
}

// listCauses returns at most maxLines lines: the failed tests, which leave half for the rest, and then the error lines.
func (c *Collector) listCauses(maxLines int) []string {
	if len(c.partialLine) > 0 {
		c.endLine()
	}
	var errorLines lineList
	for _, line := range slices.Concat(c.inTests.diagnostics, c.standalone.diagnostics) {
		errorLines.addLine(line)
	}
	if len(errorLines) == 0 {
		errorLines = c.errors
	}
	testCount := min(len(c.failedTests), max(maxLines-len(errorLines), (maxLines+1)/2))
	return slices.Concat(c.failedTests[:testCount], errorLines[:min(len(errorLines), maxLines-testCount)])
}

// keepWholeLines returns the lines of text that end within limit bytes.
func keepWholeLines(text string, limit int) string {
	text = text[:max(0, min(len(text), limit))]
	return text[:strings.LastIndexByte(text, '\n')+1]
}

// ListCauses returns at most maxLines lines of output, which may be a result of Extract: the failed tests and the error
// lines, or else its last lines.
func ListCauses(output string, maxLines int) []string {
	if causes := collectOutput(output, 0).listCauses(maxLines); len(causes) > 0 {
		return causes
	}
	lines := splitLines(output)
	return lines[max(0, len(lines)-maxLines):]
}

// Summarize is ListCauses for display. It returns a short output whole, and otherwise fills maxLines from the end of the
// output, after a line with an ellipsis.
func Summarize(output string, maxLines int) []string {
	lines := splitLines(output)
	if len(lines) <= maxLines {
		return lines
	}
	causes := collectOutput(output, 0).listCauses(maxLines)
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return slices.Contains(causes, strings.TrimSpace(line)) || line+"\n" == outputHeading || line+"\n" == excerptsHeading
	})
	lastLines := lines[max(0, len(lines)-(maxLines-len(causes))):]
	if len(causes) > 0 && len(lastLines) > 0 {
		causes = append(causes, "…")
	}
	return append(causes, lastLines...)
}

// Shorten returns at most limit bytes of output, which may be a result of Extract.
func Shorten(output string, limit int) string {
	if len(output) <= limit {
		return output
	}
	return Extract(output, limit)
}

// splitLines returns the lines of output that are not blank, without escape sequences.
func splitLines(output string) []string {
	var lines []string
	for line := range strings.Lines(ansi.Strip(output)) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
	}
	return lines
}
