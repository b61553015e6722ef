package loader

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/truncate"
)

// syntaxHints map the text of a line with a syntax error to a suggested fix.
var syntaxHints = []struct {
	line    *regexp.Regexp
	lineLag int // how many lines later the parser may report the error
	fix     string
}{
	{regexp.MustCompile(`^\s*(//|/\*)`), 2, "start a comment with #"},
	{regexp.MustCompile(`(^|:)\x{a0}`), 1, "replace the non-breaking space"},
	{regexp.MustCompile(`^ *\t+ *[^\s"{}\[\]]`), 0, "YAML is indented with spaces, so replace the tabs"},
	{regexp.MustCompile("^```"), 0, "remove the Markdown fence"},
	{regexp.MustCompile(`"[^"]*\\[^"\\/nrtu]`), 0, `in double quotes, write a backslash as \\ or use /`},
	{regexp.MustCompile(`(:|-|\[|,) *\*`), 0, "put a glob that starts with * in quotes"},
	{regexp.MustCompile(`^[ -]*\w+: +(.*: |["'\[].*["'\]] +\S)|[-:] +[\x60@%]`), 0, "put the whole value in quotes"},
}

func (d *decoder) addSyntaxError(text []byte, err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		d.addErrorf(1, "not valid YAML or JSON: %v", err)
		return
	}
	lines := bytes.Split(text, newline)
	line := syntax.Mark.Line
	if line == 0 { // the error for a forbidden byte has only an offset
		line = bytes.Count(text[:min(syntax.Mark.Index, len(text))], newline) + 1
	}
	line = min(line, len(lines))
	message := truncate.RunesWithDots(toSingleLine(syntax.Message), 200)
	if start := syntax.ContextMark.Line; 0 < start && start < line {
		message += fmt.Sprintf(" (%s from line %d)", syntax.ContextMsg, start)
	}
	d.addErrorf(line, "not valid YAML or JSON: %s%s", message, findSyntaxHint(lines[:line]))
}

// findSyntaxHint returns a suggested fix, or "". The last of lines is the line of the error.
func findSyntaxHint(lines [][]byte) string {
	for _, hint := range syntaxHints {
		if slices.ContainsFunc(lines[max(len(lines)-1-hint.lineLag, 0):], hint.line.Match) {
			return "; " + hint.fix
		}
	}
	return ""
}
