package evidence

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// lineKind is what a line of output says about a failure.
type lineKind int

const (
	kindOther lineKind = iota
	// kindFailedTest names a test or a test file that failed.
	kindFailedTest
	// kindDiagnostic is an error that only a failure prints: a compiler's error, a panic or a failed assertion.
	kindDiagnostic
	// kindError is an error that a passing test may print too.
	kindError
)

// compileAlternatives returns a pattern that matches where any of patterns matches at the start of the text.
func compileAlternatives(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")")
}

// These patterns match a line without its indentation and escape sequences.
var (
	// boundaryPattern matches a test that starts, passes or is skipped, and so ends the output of a failed one.
	boundaryPattern = compileAlternatives(
		`(?:=== (?:RUN|CONT|NAME|PAUSE)|--- (?:PASS|SKIP)|ok\s|PASS\b|[✓✔√] |# Subtest:|\[ +(?:OK|RUN) +\]|\[INFO\] Running)`,
		`.*(?:\.\.\. (?:ok|ignored|skipped.*)$| (?:PASSED|SKIPPED|XFAIL)\b)`,
	)
	failedTestPattern = compileAlternatives(
		`(?:---|===) FAIL: `,                             // Go, gotestsum
		`FAIL(?::|ED)? +[^\s(]`,                          // unittest, pytest, Jest, Vitest, nextest
		`ERROR(?:: \w+ \(| \S+\.py\b)`,                   // unittest, pytest
		`(?:test \S+ .*\.\.\.|\S+::\S+|\S+ > .+) FAILED`, // cargo, pytest -v, Gradle
		`(?:● .*[^:]|[✕×] .+|✖ .+ms\))$`,                 // Jest, Vitest, node --test
		`(?:newly failing|now skipped|missing): `,        // gate_report
		`not ok \d+`,                          // TAP
		`\[ERROR\] .*<<< (?:FAILURE|ERROR)!$`, // Surefire
		`\[ +FAILED +\] \D`,                   // GoogleTest
		`\d+/\d+ Test +#\d+: .*\*\*\*`,        // CTest
		`\d+\) \S`,                            // Mocha, RSpec, PHPUnit
		`Failed \S+ \[`,                       // dotnet test
	)
	diagnosticPattern = compileAlternatives(
		`\S+\.go:\d+:\d+: `,
		`(?:e: |\[ERROR\] +)\S+:\[?\d+`, // Kotlin, Maven
		`\S+(?::\d+(?::\d+)?:?|\(\d+,\d+\):)(?: -)? (?:fatal )?error\b`,
		`\d+:\d+ +error `, // ESLint
		`error\[\w+\]: `,
		`(?:panic: |fatal error: |WARNING: DATA RACE|thread '.*' .*panicked at |assertion .*failed)`,
		`E  +\S`, // pytest
		`[\w.]*Assertion\w*Error\b`,
		`.*(?:undefined reference to|Segmentation fault|ERROR: \w+Sanitizer)`,
		`muster: .*(?:denied|refused|not allowed)`,
	)
	errorPattern = compileAlternatives(
		`.*\b(?:[Ee]rror|ERROR|[Ff]atal|FATAL|[Ee]xception)(?::|\]| TS\d)`,
		`[\w.$]*(?:Error|Exception)\b`,
		`(?:FAIL\t|npm (?:ERR!|error) |Traceback |make.*: \*\*\* )`,
		`\S+\.\w+:\d+(?::\d+)?: [^wn]`, // a linter's finding, but no warning or note
		`.*: (?:command )?not found$`,
	)
	// quotationPattern matches a line of source code, and a line that a Go test logs whether it passes or fails. It takes
	// the line with its indentation.
	quotationPattern = compileAlternatives(`\s*(?:> )?\d+ ?\| `, `\s+\S+_test\.go:\d+: `)
	// detailPattern matches a line that states the cause only if it is among the output of a failed test.
	detailPattern = compileAlternatives(`\S+\.go:\d+: `, `(?:Expected|Received|expected|actual|left|right)\b.*:`, `expect\(`, `--> `)
)

// keywords has a substring of every line that the patterns of a lineKind match, except a numbered test.
// Searching for these is much faster than the patterns.
var keywords = [][]byte{
	[]byte("FAIL"), []byte("ERR"), []byte("rror"), []byte("ailed"), []byte("atal"), []byte("FATAL"), []byte("xception"), []byte("panic"),
	[]byte("not "), []byte("E  "), []byte(": "), []byte("***"), []byte("●"), []byte("✕"), []byte("×"), []byte("✖"),
	[]byte("RACE"), []byte("undefined"), []byte("fault"), []byte("Traceback"),
}

// mayBeRelevant is false if classifyLine would return kindOther for line.
func mayBeRelevant(line []byte) bool {
	line = bytes.TrimSpace(line)
	if number, _, found := bytes.Cut(line, []byte(") ")); found && len(number) < 16 && bytes.ContainsAny(number, "123456789") {
		return true
	}
	return slices.ContainsFunc(keywords, func(keyword []byte) bool { return bytes.Contains(line, keyword) })
}

// classifyLine takes a line without escape sequences.
func classifyLine(indentedLine string) lineKind {
	line := strings.TrimSpace(indentedLine)
	switch {
	case quotationPattern.MatchString(indentedLine), boundaryPattern.MatchString(line), line == "● Console":
		return kindOther
	case failedTestPattern.MatchString(line):
		return kindFailedTest
	case diagnosticPattern.MatchString(line):
		return kindDiagnostic
	case errorPattern.MatchString(line):
		return kindError
	}
	return kindOther
}
