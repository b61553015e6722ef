package agent

import (
	"os"
	"path/filepath"
	"testing"

	ms "github.com/muster/muster/e2e/modelserver"
)

// runCalls runs calls in one reply, and returns their results.
func (h *testHarness) runCalls(calls ...ms.Call) []ms.Result {
	h.t.Helper()
	if err := h.runAttempt(newReply(calls...)); err != nil {
		h.t.Fatal(err)
	}
	return h.getLastRequest().Results
}

func newEditCall(path, oldText, newText string) ms.Call {
	return ms.NewCall("edit_file", editInput{Path: path, OldText: oldText, NewText: newText})
}

func TestScratchFilesStayOutOfTheRepository(t *testing.T) {
	h := newTestHarness(t, ms.Messages, "")
	h.Temp = t.TempDir()
	h.Sandbox.VisiblePaths = map[string]string{h.Temp: "/tmp"}
	results := h.runCalls(
		newWriteCall("$TMPDIR/d/a", "one"), newEditCall("${TMPDIR}/d/a", "one", "two"), ms.NewCall("read_file", ms.Args{"path": "/tmp/d/a"}),
		ms.NewCall("list_files", ms.Args{"path": "${TMPDIR:-/tmp}"}), newWriteCall("$TMPDIR/../b", ""), newWriteCall("$HOME/c", ""), newWriteCall("~/c", ""),
		newWriteCall("/etc/c", ""), newWriteCall("$PWD/routes/$id.tsx", ""), newWriteCall("$slug/page.tsx", ""),
	)
	for i, expected := range []string{
		"Wrote $TMPDIR/d/a.", "Edited $TMPDIR/d/a", "1\ttwo", "d/a", "outside the repository", "$HOME is not expanded", "~ is not expanded",
		"or $TMPDIR/ for a scratch file", "Wrote routes/$id.tsx.", "Wrote $slug/page.tsx.",
	} {
		expectSubstrings(t, results[i].Text, expected)
	}
	if actual := h.runScript("find . -type f | sort"); actual != "./$slug/page.tsx\n./routes/$id.tsx\n" {
		t.Errorf("the repository has:\n%s", actual)
	}
}

func TestFileToolsRejectATMPDIRThatIsASymlink(t *testing.T) {
	h := newTestHarness(t, ms.Messages, "")
	outside := t.TempDir()
	h.Temp = filepath.Join(t.TempDir(), "tmp")
	if err := os.Symlink(outside, h.Temp); err != nil {
		t.Fatal(err)
	}
	expectSubstrings(t, h.runCalls(newWriteCall("$TMPDIR/a", "one"))[0].Text, "has been replaced")
	if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
		t.Errorf("the symlink's target has %v (%v), expected no file", entries, err)
	}
}

func TestWritesKeepTheFormatOfAFile(t *testing.T) {
	for name, c := range map[string]struct {
		before   string
		call     ms.Call
		expected string
	}{
		"CRLF":              {"a\r\nb\r\n", newWriteCall("f", "a\nc\nd"), "a\r\nc\r\nd"},
		"LF":                {"a\nb\n", newWriteCall("f", "a\r\nc\r\n"), "a\nc\n"},
		"mixed endings":     {"a\r\nb\nc\r\n", newWriteCall("f", "a\nb\nx\nc\n"), "a\r\nb\nx\r\nc\r\n"},
		"no line ending":    {"a", newWriteCall("f", "a\r\nb\n"), "a\r\nb\n"},
		"BOM":               {"\ufeffa\n", newWriteCall("f", "b\n"), "\ufeffb\n"},
		"repeated BOM":      {"\ufeffa\n", newWriteCall("f", "\ufeffb\n"), "\ufeffb\n"},
		"BOM and loose":     {"\ufeffa  b\n", newEditCall("f", "a b", "c"), "\ufeffc\n"},
		"UTF-16":            {"\xff\xfea\x00\r\x00\n\x00", newEditCall("f", "a\n", "é\n"), "\xff\xfe\xe9\x00\r\x00\n\x00"},
		"Latin-1":           {"caf\xe9 \x80\n", newEditCall("f", "café", "thé"), "th\xe9 \x80\n"},
		"outside Latin-1":   {"caf\xe9\n", newWriteCall("f", "日本\n"), "caf\xe9\n"},
		"one invalid byte":  {"é \xff a\n", newEditCall("f", "a", "日本"), "é \xff 日本\n"},
		"binary":            {"\x00\r\n", newWriteCall("f", "a\n"), "a\n"},
		"marker for secret": {"key=hunter2\n", newWriteCall("f", "key=[redacted]\nb\n"), "key=hunter2\n"},
		"marker as text":    {"a\n", newWriteCall("f", "[redacted]\n"), "[redacted]\n"},
	} {
		h := newTestHarness(t, ms.Messages, "")
		path := filepath.Join(h.Dir, "f")
		if err := os.WriteFile(path, []byte(c.before), 0o600); err != nil {
			t.Fatal(err)
		}
		result := h.runCalls(c.call)[0]
		if actual, _ := os.ReadFile(path); string(actual) != c.expected || result.IsError != (c.before == c.expected) {
			t.Errorf("%s: the file has %q, expected %q; the result is %+v", name, actual, c.expected, result)
		}
	}
}

func TestOnlyANewScriptBecomesExecutable(t *testing.T) {
	h := newTestHarness(t, ms.Messages, "echo >old.sh")
	h.runCalls(newWriteCall("new.sh", "#!/bin/sh\n"), newWriteCall("old.sh", "#!/bin/sh\n"), newWriteCall("lib.rs", "#![no_std]\n"))
	h.runScript("test -x new.sh && test ! -x old.sh && test ! -x lib.rs")
}

func TestFailedEditShowsTheNearestMatch(t *testing.T) {
	const setup = `{ seq 50; printf 'func computeTotal(items []Item) int {\n\tkey := "hunter2"\n\treturn sum\n}\n'; seq 50; } >f`
	nearEdit := newEditCall("f", "func computeTotals(items []Item) int {\n\treturn total", "x")
	results := newTestHarness(t, ms.Messages, setup).runCalls(nearEdit, newEditCall("f", "zzz", "x"))
	expectSubstrings(t, results[0].Text, "f is unchanged", "51\tfunc computeTotal(items []Item) int {\n", "53\t\treturn sum\n")
	expectSubstrings(t, results[1].Text, "Nothing in the file is similar")

	h := newTestHarness(t, ms.Messages, setup)
	h.Task.DisallowedTools = []string{readTool}
	if actual := h.runCalls(nearEdit)[0].Text; actual != "Error: f is unchanged: old_text was not found" {
		t.Errorf("a task without %s got %q", readTool, actual)
	}
}
