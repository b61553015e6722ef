package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/muster/muster/shared/evidence"
)

// maxExcerptLines is the number of lines of output that writeExcerpt writes.
const maxExcerptLines = 8

// textWriter writes lines and aligned tables, with control characters escaped. It defers write errors until flush.
type textWriter struct {
	out   *bufio.Writer
	table *tabwriter.Writer
}

func newTextWriter(destination io.Writer) *textWriter {
	out := bufio.NewWriter(destination)
	return &textWriter{out: out, table: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

// writeRow writes cells that are aligned with those of the adjacent rows.
func (w *textWriter) writeRow(cells ...string) {
	for i, cell := range cells {
		cells[i] = toSingleLine(cell)
	}
	fmt.Fprintln(w.table, strings.Join(cells, "\t"))
}

// writeCommand writes an indented command line, and a shell comment that is aligned with those of the adjacent commands.
func (w *textWriter) writeCommand(commandLine, comment string) {
	fmt.Fprintf(w.table, "  %s\t# %s\n", toSingleLine(commandLine), toSingleLine(comment))
}

// writeLinef ends the current table, and writes a line.
func (w *textWriter) writeLinef(format string, args ...any) {
	_ = w.table.Flush() // w.out retains the error
	fmt.Fprintln(w.out, escapeControlCharacters(fmt.Sprintf(format, args...)))
}

// writeExcerpt writes the lines of a command's output that explain its failure, indented.
func (w *textWriter) writeExcerpt(output string) {
	for _, line := range evidence.Summarize(output, maxExcerptLines) {
		w.writeLinef("    | %s", line)
	}
}

func (w *textWriter) flush() error {
	_ = w.table.Flush() // w.out retains the error
	return w.out.Flush()
}
