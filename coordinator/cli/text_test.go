package cli

import (
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/status"
)

func renderText(t *testing.T, writeText func(*textWriter)) string {
	t.Helper()
	var out strings.Builder
	if err := printText(&out, writeText); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextFormatting(t *testing.T) {
	for _, testCase := range []struct{ actual, expected string }{
		{escapeControlCharacters("a\x1b[2Jb"), `a\x1b[2Jb`},
		{escapeControlCharacters("a\r\n\tb"), "a\n\tb"},
		{escapeControlCharacters("a\u202eb"), `a\u202eb`},
		{escapeControlCharacters("a\u200db"), "a\u200db"},
		{toSingleLine(" a\n\tb "), "a b"},
		{quoteShellWord("muster/k3x9"), "muster/k3x9"},
		{quoteShellWord("it's $HOME"), `'it'\''s $HOME'`},
		{quoteModelText("first\nsecond\n"), "  | first\n  | second"},
		{formatTaskCommand("logs", "k3x9", "-a"), "muster logs -m k3x9 -- -a"},
		{formatSize(1536), "1.5 KiB"},
		{formatSeconds(1.26), "1.3s"},
	} {
		if testCase.actual != testCase.expected {
			t.Errorf("the text is %q, expected %q", testCase.actual, testCase.expected)
		}
	}
}

func TestCellCannotAddRowOrColumn(t *testing.T) {
	actual := renderText(t, func(w *textWriter) {
		w.writeRow("a\tb\nc", "second")
		w.writeRow("d", "second")
	})
	if expected := "a b c  second\nd      second\n"; actual != expected {
		t.Errorf("the table is %q, expected %q", actual, expected)
	}
}

func TestExcerptKeepsFirstErrorLine(t *testing.T) {
	output := "starting\npanic: nil map\n" + strings.Repeat("frame\n", 20)
	actual := renderText(t, func(w *textWriter) { w.writeExcerpt(output) })
	if expected := "    | panic: nil map\n    | …\n" + strings.Repeat("    | frame\n", maxExcerptLines-1); actual != expected {
		t.Errorf("the excerpt is %q, expected %q", actual, expected)
	}
}

func TestOutcomeListsCausesBeforeConsequences(t *testing.T) {
	view := status.Mission{ID: "k3x9", State: mission.StateFailed, Tasks: []status.Task{
		{ID: "docs", State: mission.TaskSkipped, Error: "its dependency failed"},
		{ID: "parser", State: mission.TaskFailed, AttemptCount: 2, Error: "the gate failed"},
		{ID: "lexer", State: mission.TaskLanded},
	}}
	for requiresResume, retryCommand := range map[bool]string{
		true:  "muster retry parser -m k3x9 && muster resume k3x9  #",
		false: "muster retry parser -m k3x9  #",
	} {
		actual := renderText(t, func(w *textWriter) { writeOutcome(w, view, report.Document{}, requiresResume) })
		const expectedPrefix = "\nMission k3x9 failed: 1 landed, 1 failed, 1 skipped.\n" +
			"  parser failed after 2 attempts: the gate failed\n  docs skipped: its dependency failed\n"
		if !strings.HasPrefix(actual, expectedPrefix) || !strings.Contains(actual, retryCommand) {
			t.Errorf("the outcome is %q, expected the prefix %q and the command %q", actual, expectedPrefix, retryCommand)
		}
	}
}
