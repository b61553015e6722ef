// Package testreport reads the JUnit XML of a gate run, and compares its tests with those of an earlier commit.
package testreport

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/joshdk/go-junit"

	"github.com/muster/muster/shared/charset"
	"github.com/muster/muster/shared/testresults"
	"github.com/muster/muster/shared/truncate"
)

const (
	maxFileBytes = 64 << 20
	maxNameBytes = 300
)

// Files locates the reports in a workspace. It follows no symlink out of Root.
type Files struct {
	Root *os.Root
	// Pattern is a file, a directory or a glob.
	Pattern string
	// Redact is applied to the names of tests and to their messages, which are stored.
	Redact func(string) string
	// PathReplacer removes the workspace-specific paths from test names.
	PathReplacer *strings.Replacer

	// stale holds the modification time of each file that existed before the run.
	stale map[string]time.Time
}

func (f *Files) listReports() ([]string, error) {
	pattern := path.Clean(f.Pattern)
	switch info, err := f.Root.Stat(pattern); {
	case err == nil && info.IsDir():
		pattern += "/**/*.xml"
	case !errors.Is(err, fs.ErrNotExist):
		return []string{pattern}, nil
	}
	names, err := doublestar.Glob(f.Root.FS(), pattern, doublestar.WithNoFollow(), doublestar.WithFilesOnly())
	slices.Sort(names)
	return names, err
}

// RemoveOldReports ensures that ReadRun sees only what the next run writes. It removes old reports, since some tools append to them
// and others skip the tests. It does not remove the files for which keep is true.
func (f *Files) RemoveOldReports(keep func(name string) bool) error {
	names, err := f.listReports()
	f.stale = map[string]time.Time{}
	for _, name := range names {
		if suites, _, _ := f.parseReport(name); len(suites) > 0 && !keep(name) {
			err = errors.Join(err, f.Root.Remove(name))
		} else if info, err := f.Root.Stat(name); err == nil {
			f.stale[name] = info.ModTime()
		}
	}
	return err
}

// ReadRun returns the tests of the run since RemoveOldReports. Its error continues the sentence "the gate ...".
func (f *Files) ReadRun(exitCode int) (*testresults.Run, error) {
	names, err := f.listReports()
	if err != nil {
		return nil, fmt.Errorf("left reports that cannot be listed: %w", err)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := f.Root.Stat(name)
		return err == nil && info.ModTime().Equal(f.stale[name])
	})
	if len(names) == 0 {
		return nil, fmt.Errorf("wrote no report at %s", f.Pattern)
	}
	run := &testresults.Run{ExitCode: exitCode, Tests: map[string]testresults.Outcomes{}, Messages: map[string]string{}}
	for _, name := range names {
		suites, counted, err := f.parseReport(name)
		if err != nil {
			return nil, fmt.Errorf("wrote the report %s, which cannot be read: %w", name, err)
		}
		if listed := f.addSuites(run, suites); counted > listed {
			run.UnlistedFailures += counted - listed
		}
	}
	if run.Count(testresults.Passed)+run.Count(testresults.Failed) == 0 {
		return nil, fmt.Errorf("ran no test, by its report %s", f.Pattern)
	}
	return run, nil
}

var (
	// The XML decoder rejects any declared encoding but UTF-8, to which the text is already converted. It also rejects
	// control characters, which Node.js and others copy from colored messages.
	unsupportedXMLPattern = regexp.MustCompile(`<\?xml[^>]*\?>|[\x00-\x08\x0B\x0C\x0E-\x1F]|&#(?:x0*1[Bb]|0*27);`)
	// Node.js does not escape the end of a CDATA section where none is open.
	cdataEndPattern = regexp.MustCompile(`(?s)<!\[CDATA\[.*?\]\]>|\]\]>`)
	// Node.js lists a test that has subtests as a suite, and shows its own failure only in this count.
	failureCountPattern = regexp.MustCompile(`<!-- fail (\d+) -->`)
	// The library skips tests outside a suite, and Node.js puts some directly under <testsuites>.
	suiteListPattern = regexp.MustCompile(`<testsuites\b[^>]*?(/?)>`)
)

// parseReport returns a report's suites, and its total failure count if it states one separately.
func (f *Files) parseReport(name string) (suites []junit.Suite, failures int, err error) {
	text, err := f.readText(name)
	if err != nil {
		return nil, 0, err
	}
	if count := failureCountPattern.FindStringSubmatch(text); count != nil {
		failures, _ = strconv.Atoi(count[1])
	}
	text = cdataEndPattern.ReplaceAllStringFunc(unsupportedXMLPattern.ReplaceAllString(text, ""), func(match string) string {
		return cmp.Or(strings.TrimPrefix(match, "]]>"), "]]&gt;")
	})
	text = strings.ReplaceAll(suiteListPattern.ReplaceAllString(text, "<testsuite$1>"), "</testsuites>", "</testsuite>")
	suites, err = junit.IngestReader(strings.NewReader(text))
	return suites, failures, err
}

func (f *Files) readText(name string) (string, error) {
	file, err := f.Root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", errors.New("it is not a regular file of at most 64 MiB: have the gate write smaller reports, without the tests' output")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return "", err
	}
	text, _ := charset.Decode(data, charset.ReplaceInvalid)
	if len(text) == 0 {
		return "", errors.New("it is empty")
	}
	return string(text), nil
}

// addSuites adds the tests of suites to run, and returns the number that failed.
func (f *Files) addSuites(run *testresults.Run, suites []junit.Suite) (failures int) {
	for _, suite := range suites {
		for _, test := range suite.Tests {
			name := strings.Join(strings.Fields(f.Redact(f.PathReplacer.Replace(formatTestName(suite.Name, test)))), " ")
			name = truncate.KeepPrefix(name, maxNameBytes, "")
			run.Tests[name] += testresults.Outcomes(getOutcome(suite, test))
			if test.Error != nil {
				run.Messages[name] = f.Redact(cmp.Or(strings.TrimSpace(test.Message), test.Error.Error()))
				failures++
			}
		}
		failures += f.addSuites(run, suite.Suites)
	}
	return failures
}

// formatTestName joins the suite, class and test names, omitting repeated prefixes.
func formatTestName(suite string, test junit.Test) string {
	name := test.Name
	for _, outer := range []string{test.Classname, suite} {
		if !strings.HasPrefix(name, outer) && outer != "pytest" {
			name = outer + "." + name
		}
	}
	return name
}
