package testintegrity

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var (
	// failureLine matches the lines in which the usual runners and compilers name a failure.
	failureLine = regexp.MustCompile(`^(--- FAIL|FAIL|not ok|ERROR|\[ERROR\]|error(\[E\d+\])?:|panic:|[✖✕✗×●] )|FAILED|^\S+\.go:\d+:\d+: `)
	// volatileText matches what differs between two runs with the same failures: paths, durations, counts and addresses.
	volatileText = regexp.MustCompile(`[\w.@-]*/[\w./@-]*|[\w-]+\.(go|py|rs|java|[cm]?[jt]sx?)\b|\b0x[[:xdigit:]]+|\b\d[\d.]*\s?(ms|s)?\b`)
)

// HasAdditionalFailures reports whether oldOutput, of a run of the old tests, names a failure that newOutput does not.
// newOutput is of the same command with the edited tests.
func HasAdditionalFailures(oldOutput, newOutput string) bool {
	newFailures := collectFailures(newOutput)
	for failure := range collectFailures(oldOutput) {
		if !newFailures[failure] {
			return true
		}
	}
	return false
}

func collectFailures(output string) map[string]bool {
	failures := map[string]bool{}
	for line := range strings.Lines(ansi.Strip(output)) {
		line = strings.TrimSpace(line)
		if failureLine.MatchString(line) {
			failures[volatileText.ReplaceAllString(line, "")] = true
		}
	}
	return failures
}
