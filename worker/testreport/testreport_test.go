package testreport

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/shared/testresults"
)

// parseRun parses an exit code followed by test outcomes, such as "1 a=P b=F".
func parseRun(text string) *testresults.Run {
	fields := strings.Fields(text)
	run := &testresults.Run{Tests: map[string]testresults.Outcomes{}}
	run.ExitCode, _ = strconv.Atoi(fields[0])
	for _, field := range fields[1:] {
		name, outcomes, _ := strings.Cut(field, "=")
		run.Tests[name] = testresults.Outcomes(outcomes)
	}
	return run
}

// evaluateRuns adds the comma-separated runs to e while it needs a rerun. The last run repeats.
func evaluateRuns(e *Evaluator, runs string) string {
	all := strings.Split(runs, ",")
	for n := 0; n == 0 || e.NeedsRerun(); n++ {
		if !e.AddRun(parseRun(all[min(n, len(all)-1)])) {
			return "unexplained"
		}
	}
	reason, _ := e.DescribeRegressions()
	return strings.TrimSpace(fmt.Sprintf("%d runs %s %s", e.runCount, e.ListFlaky(), reason))
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ name, base, runs, expected string }{
		{"old failures do not count", "1 a=P b=F", "1 a=P b=F c=P", "1 runs []"},
		{"a new failure does", "1 a=P b=F", "1 a=F b=F", "3 runs [] newly failing: a"},
		{"also under exit code 0", "0 a=P", "0 a=F", "3 runs [] newly failing: a"},
		{"and in a new test", "0 a=P", "1 a=P b=F", "3 runs [] newly failing: b"},
		{"a fix passes", "1 a=P b=F", "0 a=P b=P", "1 runs []"},
		{"skipping counts, of a failing test too", "1 a=P b=F c=P", "0 a=S b=S c=P", "1 runs [] now skipped: a, b"},
		{"so does deleting", "1 a=P b=F c=P", "0 c=P", "1 runs [] missing: a, b"},
		{"each flaky test needs one pass", "0 a=P b=P", "1 a=F b=P, 1 a=P b=F", "2 runs [a b]"},
		{"a skip is not a pass", "0 a=P b=P", "1 a=F b=P, 0 a=S b=P", "3 runs [] newly failing: a"},
		{"a known flaky test gets more runs", "0 known=P", "1 known=F, 1 known=F, 1 known=F, 0 known=P", "4 runs [known]"},
		{"but is caught when it is broken", "0 known=P", "1 known=F", "6 runs [] newly failing: known"},
		{"a test that is flaky on the base is guarded", "1 a=F, 0 a=P", "1 a=F", "3 runs [] newly failing: a"},
		{"a hook may be flaky too", "0 a=P", "1 a=P suite=H, 0 a=P", "2 runs [suite]"},
		{"skipping a suite does not fix its set-up", "1 a=P b=S suite=U", "0 a=P b=S", "1 runs [] missing: suite"},
		{"one of a repeated name fails", "1 a=PF", "1 a=FF", "3 runs [] newly failing: a"},
		{"one of a repeated name is removed", "0 a=PP", "0 a=P", "1 runs [] missing: a"},
		{"two of one name swap", "1 a=PF", "1 a=FP", "3 runs [] newly failing: a"},
		{"a test that was listed twice for failing is fixed", "1 a=FF", "0 a=P", "1 runs []"},
		{"a file no longer loads", "0 a=P b=P", "1 a=P file=U", "1 runs [] newly failing: file; missing: b"},
		{"a file loads again", "2 a=P c=F file=U", "1 a=P b=P c=F", "1 runs []"},
		{"its tests have the names of others", "1 a=P file=U", "0 a=PP", "1 runs []"},
		{"a file that does not load is deleted", "1 a=P file=U", "0 a=P", "1 runs [] missing: file"},
		{"a lint step fails", "0 a=P", "1 a=P", "unexplained"},
		{"it fails after failing tests", "0 a=P b=F", "1 a=P b=F", "unexplained"},
		{"the runner crashes", "1 a=P b=F", "139 a=P b=F", "unexplained"},
		{"the code counts the failures", "2 a=F b=F", "1 a=P b=F", "1 runs []"},
	} {
		base := &Evaluator{}
		evaluateRuns(base, c.base)
		if actual := evaluateRuns(&Evaluator{Baseline: base.BuildBaseline(), KnownFlaky: []string{"known"}}, c.runs); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.name, actual, c.expected)
		}
	}
}

const sampleReport = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites name="made at noon">
  <testcase classname="test" name="outside a suite"/>
  <testsuite name="pytest">
    <testcase classname="tests.test_a" name="test_é"><failure message="no"/></testcase>
    <testcase classname="" name="tests.test_b"><error message="collection failure"/></testcase>
    <testsuite name="inner"><testcase name="twice"/><testcase name="twice"><skipped/></testcase></testsuite>
  </testsuite>
</testsuites>`

func newTestFiles(t *testing.T, pattern string) (files *Files, write func(name, content string)) {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	return &Files{Root: root, Pattern: pattern, Redact: strings.Clone, PathReplacer: strings.NewReplacer("/work/", "")}, func(name, content string) {
		_ = root.MkdirAll(filepath.Dir(name), 0o700)
		if err := root.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReportsAreReadHoweverTheyAreSavedAndNamed(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleReport)
	for pattern, content := range map[string]string{"out/a/r.xml": sampleReport, "out/**/*.xml": "\ufeff" + sampleReport, "out/": utf16} {
		files, write := newTestFiles(t, pattern)
		write("out/a/r.xml", content)
		run, err := files.ReadRun(1)
		if err != nil {
			t.Fatal(err)
		}
		if actual := fmt.Sprint(run.Tests); actual != "map[inner.twice:PS test.outside a suite:P tests.test_a.test_é:F tests.test_b:U]" {
			t.Errorf("%s: got %s", pattern, actual)
		}
	}
}

func TestOnlyAFreshAndValidReportIsRead(t *testing.T) {
	files, write := newTestFiles(t, "*.xml")
	expectReadError := func(cause string) {
		t.Helper()
		if _, err := files.ReadRun(0); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, expected %s", err, cause)
		}
		_ = files.Root.Remove("r.xml")
	}
	write("old.xml", sampleReport)
	write("committed.xml", sampleReport)
	write("pom.xml", "<project/>")
	if err := files.RemoveOldReports(func(name string) bool { return name == "committed.xml" }); err != nil {
		t.Fatal(err)
	}
	if remaining, _ := files.listReports(); !slices.Equal(remaining, []string{"committed.xml", "pom.xml"}) {
		t.Errorf("RemoveOldReports left %q", remaining)
	}
	expectReadError("wrote no report")
	for content, cause := range map[string]string{"": "empty", sampleReport[:200]: "cannot be read", "<testsuites/>": "ran no test"} {
		write("r.xml", content)
		expectReadError(cause)
	}
	outside := filepath.Join(t.TempDir(), "r.xml")
	_ = os.WriteFile(outside, []byte(sampleReport), 0o600)
	_ = files.Root.Symlink(outside, "r.xml")
	expectReadError("escapes")
	_ = syscall.Mkfifo(filepath.Join(files.Root.Name(), "r.xml"), 0o600)
	expectReadError("not a regular file")
}

// nodeSample has the format that node --test writes.
const nodeSample = `<testsuites>
	<testcase name="red" classname="test"><failure message="` + "\x1b[31mno\x00" + ` ]]>">a[b[0]]> 1</failure></testcase>
	<testsuite name="parent"><testcase name="child" classname="test"><system-out><![CDATA[<a>]]></system-out></testcase></testsuite>
	<testcase name="/work/b.test.js" classname="test"><failure message="test failed"/></testcase>
	<!-- fail %d -->
</testsuites>`

func TestReportsOfNode(t *testing.T) {
	read := func(failures int) *testresults.Run {
		files, write := newTestFiles(t, "r.xml")
		write("r.xml", fmt.Sprintf(nodeSample, failures))
		run, err := files.ReadRun(1)
		if err != nil {
			t.Fatal(err)
		}
		return run
	}
	if actual := fmt.Sprint(read(2).Tests); actual != "map[parent.test.child:P test.b.test.js:U test.red:F]" {
		t.Errorf("got %s", actual)
	}
	for failures, expected := range map[int]string{2: "", 3: "newly failing: one that has subtests"} {
		e := &Evaluator{Baseline: read(2)}
		e.AddRun(read(failures))
		if actual, _ := e.DescribeRegressions(); actual != expected {
			t.Errorf("with %d failures: got %q, expected %q", failures, actual, expected)
		}
	}
}
