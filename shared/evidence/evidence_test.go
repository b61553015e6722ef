package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const testLimit = 6 << 10

// formatPassingTests returns count tests that pass, and that log errors.
func formatPassingTests(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "=== RUN   TestError%d\n    noise_test.go:1: error: input %[1]d\n--- PASS: TestError%[1]d (0.00s)\n", i)
	}
	return text.String()
}

// The files in testdata are the output of the real programs.
func TestCauseComesFirstAmongPassingTests(t *testing.T) {
	noise := formatPassingTests(1000)
	for name, expected := range map[string][]string{
		"go":         {"--- FAIL: TestAdd/negative", "Add(-1, 2) = 3, expected 1"},
		"go-verbose": {"--- FAIL: TestAdd/negative", "Add(-1, 2) = 3, expected 1"},
		"go-panic":   {"--- FAIL: TestCrash", "panic: assignment to entry in nil map"},
		"go-build":   {"calc_test.go:7:12: undefined: parse"},
		"pytest":     {"test_calc.py::CalcTest::test_add", "AssertionError: 3 != 4"},
		"unittest":   {"FAIL: test_add", "AssertionError: 3 != 4"},
		"cargo":      {"test add ... FAILED", "src/lib.rs:2:20", "left: 3"},
		"rustc":      {"error[E0308]: mismatched types", "src/lib.rs:4:20"},
		"gcc":        {"calc.c:1:37: error"},
		"tsc":        {"calc.ts(1,7): error TS2322"},
		"eslint":     {"'total' is not defined"},
		"jest":       {"calc › adds", "Expected: 4", "Received: 3"},
		"vitest":     {"calc.test.js > calc > adds", "expected 3 to be 4"},
		"mocha":      {"1) adds", "AssertionError"},
		"node-tap":   {"not ok 2 - adds", "actual: 3"},
		"node-spec":  {"✖ adds", "AssertionError"},
		"surefire":   {"CalcTest.adds", "expected:<4> but was:<3>"},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			for _, lineEnd := range []string{"\n", "\r\n"} {
				detail := Extract(strings.ReplaceAll(noise+string(output)+"\n"+noise, "\n", lineEnd), testLimit)
				if len(detail) > testLimit {
					t.Errorf("the evidence has %d bytes, and the limit is %d", len(detail), testLimit)
				}
				firstSection, _, _ := strings.Cut(detail, "[...")
				summary := strings.Join(ListCauses(detail, 8), "\n")
				for _, text := range expected {
					if !strings.Contains(firstSection, text) || !strings.Contains(summary, text) {
						t.Errorf("%q is not in both the evidence's first section and its summary:\n%s\nSummary:\n%s", text, firstSection, summary)
					}
				}
				if strings.Contains(firstSection, "noise_test.go") || strings.Contains(firstSection, "by a passing test") {
					t.Errorf("the first section has a passing test's output:\n%s", firstSection)
				}
			}
		})
	}
}

func TestOutputWithoutCauseIsKeptVerbatim(t *testing.T) {
	for _, output := range []string{"", "one line", "building\nerror: no input\n", strings.Repeat("step\n", 100)} {
		if actual := Extract(output, testLimit); actual != output {
			t.Errorf("Extract(%q) = %q", output, actual)
		}
	}
}

func TestManyFailedTestsLeaveRoomForErrorLines(t *testing.T) {
	var output strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&output, "--- FAIL: TestCase%d (0.00s)\n    case_test.go:9: no database\n", i)
	}
	expected := []string{"--- FAIL: TestCase0 (0.00s)", "--- FAIL: TestCase1 (0.00s)", "case_test.go:9: no database"}
	if actual := ListCauses(Extract(output.String(), testLimit), 3); !slices.Equal(actual, expected) {
		t.Errorf("the causes are %q, expected %q", actual, expected)
	}
}

func TestWriteBoundariesDoNotChangeTheResult(t *testing.T) {
	output := formatPassingTests(100) + "error: " + strings.Repeat("long ", 1000) + "\npanic: no line end"
	c := NewCollector(testLimit)
	for chunk := range slices.Chunk([]byte(output), 7) {
		fmt.Fprintf(c, "%s", chunk)
	}
	if actual := c.String(); actual != Extract(output, testLimit) || !strings.HasPrefix(actual, "panic: no line end\n") {
		t.Errorf("the evidence of 7-byte writes is:\n%s", actual)
	}
}

func TestLongLineIsNotCutInsideAWord(t *testing.T) {
	line := "panic: " + strings.Repeat("x ", 190) + strings.Repeat("secret", 20)
	if actual := ListCauses(line, 1)[0]; strings.Contains(actual, "secret") {
		t.Errorf("the line has part of its last word, which redaction would not match: %q", actual)
	}
}

func BenchmarkCollector(b *testing.B) {
	output := formatPassingTests(10_000)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		Extract(output, testLimit)
	}
}
