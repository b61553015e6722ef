// Package evidence finds the cause of a failure in a command's output: the tests that failed, and the error lines.
//
// The end of the output is a poor substitute, because most runners go on to print the tests that pass.
package evidence

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/muster/muster/shared/headtail"
)

const (
	// maxLineBytes is how much of a line is classified and kept.
	maxLineBytes = 400
	// maxListedLines limits each lineList.
	maxListedLines = 200
	// A failed test's excerpt has this many lines before and after its name.
	precedingLineCount = 12
	followingLineCount = 30
	// diagnosticLineCount is the number of lines after a diagnostic that belong to it.
	diagnosticLineCount = 8
)

// lineList holds the first maxListedLines distinct lines that are added to it.
type lineList []string

func (l *lineList) addLine(line string) {
	if len(*l) < maxListedLines && !slices.Contains(*l, line) {
		*l = append(*l, line)
	}
}

// findings are diagnostics with the lines around them.
type findings struct {
	diagnostics lineList
	// excerpts grows to about the Collector's limit.
	excerpts strings.Builder
}

// Collector is an io.Writer that scans output of any size in constant memory. It is safe for concurrent use.
type Collector struct {
	mu    sync.Mutex
	limit int
	tail  *headtail.Buffer

	// partialLine is the start of the line that is being written.
	partialLine []byte
	lineCount   int
	byteCount   int
	// recentLines is a ring buffer, indexed by line number, of the lines after lastExcerptLine.
	recentLines     [precedingLineCount][]byte
	lastExcerptLine int

	failedTests, errors lineList
	// inTests is what follows the name of a failed test. It precedes standalone, which a passing test may have printed.
	inTests, standalone findings
	// current receives the next remainingContext lines.
	current          *findings
	remainingContext int
}

// NewCollector returns a Collector whose String has at most limit bytes.
func NewCollector(limit int) *Collector {
	return &Collector{limit: limit, tail: headtail.New(2 * limit)}
}

// Write implements io.Writer, and never fails.
func (c *Collector) Write(output []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byteCount += len(output)
	for line := range bytes.Lines(output) {
		c.partialLine = append(c.partialLine, line[:min(len(line), 2*maxLineBytes-len(c.partialLine))]...)
		if line[len(line)-1] == '\n' {
			c.endLine()
		}
	}
	return c.tail.Write(output)
}

func (c *Collector) endLine() {
	if c.remainingContext > 0 || mayBeRelevant(c.partialLine) {
		c.scanLine(cleanLine(c.partialLine))
	}
	slot := &c.recentLines[c.lineCount%precedingLineCount]
	*slot = append((*slot)[:0], c.partialLine...)
	c.partialLine = c.partialLine[:0]
	c.lineCount++
}

func (c *Collector) scanLine(line string) {
	trimmed := strings.TrimSpace(line)
	isInExcerpt := c.remainingContext > 0
	switch kind := classifyLine(line); {
	case kind == kindFailedTest:
		c.failedTests.addLine(trimmed)
		c.current = &c.inTests
		if strings.HasPrefix(line, "--- FAIL") {
			c.addGoTestLog()
		}
		c.remainingContext = followingLineCount
	case kind == kindDiagnostic:
		if !isInExcerpt {
			c.current = &c.standalone
		}
		c.current.diagnostics.addLine(trimmed)
		c.remainingContext = max(c.remainingContext, diagnosticLineCount)
	case isInExcerpt && boundaryPattern.MatchString(trimmed):
		c.remainingContext = 0
	case isInExcerpt && (kind == kindError || detailPattern.MatchString(trimmed)):
		c.current.diagnostics.addLine(trimmed)
	case kind == kindError:
		c.errors.addLine(trimmed)
	}
	if c.remainingContext > 0 {
		c.remainingContext--
		c.addToExcerpt(line)
	}
}

// addGoTestLog adds the indented lines before the current one: go test -v prints a test's log before its result.
func (c *Collector) addGoTestLog() {
	var logLines []string
	for number := c.lineCount - 1; number >= max(c.lastExcerptLine, c.lineCount-precedingLineCount); number-- {
		line := cleanLine(c.recentLines[number%precedingLineCount])
		if strings.HasPrefix(line, "    ") && !boundaryPattern.MatchString(strings.TrimSpace(line)) {
			logLines = append(logLines, line)
		} else if !strings.HasPrefix(line, "=== ") || !strings.Contains(line, "/") { // the log goes on before a subtest's start
			break
		}
	}
	for _, line := range slices.Backward(logLines) {
		c.current.diagnostics.addLine(strings.TrimSpace(line))
		c.addToExcerpt(line)
	}
}

func (c *Collector) addToExcerpt(line string) {
	c.lastExcerptLine = c.lineCount + 1
	if c.current.excerpts.Len() < c.limit && strings.TrimSpace(line) != "" {
		c.current.excerpts.WriteString(line + "\n")
	}
}

// cleanLine removes escape sequences, and text that a carriage return overwrote. It cuts a long line at a space,
// because redaction does not match part of a secret.
func cleanLine(raw []byte) string {
	line := strings.TrimRight(string(raw), "\r\n")
	line = ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:])
	if len(line) > maxLineBytes || len(raw) == 2*maxLineBytes {
		line = line[:min(len(line), maxLineBytes)]
		line = line[:strings.LastIndexAny(line, " \t")+1] + "…"
	}
	return strings.ToValidUTF8(line, "?")
}
