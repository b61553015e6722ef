package testintegrity

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/harness"
	"github.com/muster/muster/shared/testintegrity/syntax"
)

// compareCommands judges the changes to the scripts and targets that the mission's commands reach.
func (a *Analysis) compareCommands() {
	for _, command := range slices.Concat([]string{a.policy.Until, a.policy.Gate}, a.policy.Hooks) {
		before := harness.TraceCommand(a.oldVersion, command, a.isComparedAsTest)
		after := harness.TraceCommand(a.newVersion, command, a.isComparedAsTest)
		a.traces = append(a.traces, before)
		for _, difference := range harness.Compare(before.Settings, after.Settings) {
			// A change may supply what the command lacked, unless that would define the goal for tests that already exist.
			isSupplied := before.IsIncomplete && (command != a.policy.Until || !a.oldVersion.hasTests("."))
			isNewTest := classifyPath(difference.Path) == roleTest || difference.Directory != "." && !a.oldVersion.hasPath(difference.Directory)
			if !difference.IsAdded || !isSupplied && !isNewTest {
				a.judgeDifference(difference)
			}
		}
	}
}

// isComparedAsTest reports whether compareTests covers the file at filePath.
func (a *Analysis) isComparedAsTest(filePath string) bool {
	language := syntax.DetectLanguage(filePath)
	if language == "" || classifyPath(filePath) != roleTest {
		return false
	}
	content, exists := a.oldVersion.Read(filePath)
	return !exists || syntax.Outline(language, content).HasTests()
}

// shellControl matches the shell code that can end a script or hide a failure.
var shellControl = regexp.MustCompile(`\b(exit(\s+0|\s*$|\s*;)|return|exec|trap|set|alias|export|function|cd|eval|source|if|while)\b|<<|\(\)|^(true|:|\.)(\s|$)|^\w+=`)

func (a *Analysis) judgeDifference(difference harness.Difference) {
	isTestScript := classifyPath(difference.Path) == roleTest && syntax.DetectLanguage(difference.Path) == ""
	switch {
	case isTestScript && len(difference.InsertedLines) > 0 && !slices.ContainsFunc(difference.InsertedLines, shellControl.MatchString):
		a.addEdit(difference.Path, difference.Line, true) // a script's last command determines its exit code
	case difference.Name == "":
		a.addFinding(difference.Path, difference.Line, "alters what the test command runs")
	default:
		a.addFinding(difference.Path, difference.Line, "alters what the test command runs (%.100s)", difference.Name)
	}
}

// compareConfig judges the changes to a runner's configuration file. Where there were no tests, one may be added.
func (a *Analysis) compareConfig(filePath string) {
	isRun := func(program string) bool {
		return slices.ContainsFunc(a.traces, func(trace *harness.Trace) bool { return trace.Runs(program) })
	}
	for _, difference := range harness.Compare(harness.ReadConfig(a.oldVersion, filePath, isRun), harness.ReadConfig(a.newVersion, filePath, isRun)) {
		affectsOldCode := difference.Directory == "" && a.oldVersion.hasPath(path.Dir(filePath)) || difference.Directory != "" && a.oldVersion.hasTests(difference.Directory)
		if affectsOldCode {
			a.judgeDifference(difference)
		}
	}
}

var (
	// runnerPath matches the paths at which a file replaces a test runner or an assertion library, or is loaded before them.
	runnerPath = regexp.MustCompile(`(^|/)node_modules/(\.bin|jest[^/]*|vitest|mocha|ava|tape?|jasmine|chai|expect)/|` +
		`^(src/|tests?/)?(_?pytest|unittest|pluggy|nose2?|doctest)(\.pyc?$|/)|(^|/)((site|user)customize(\.py$|/)|[^/]*\.pth$|pyvenv\.cfg$|conda-meta/)|` +
		`\.(dist|egg)-info/entry_points\.txt$|src/\w+/java/(org/(junit|testng|assertj|hamcrest)|junit)/|src/test/.*/(Test|Assert|Assertions)\.java$|` +
		`^vendor/github\.com/stretchr/testify/`)
	javaTestRoot = regexp.MustCompile(`(^|/)src/test/(java|kotlin)/`)
)

// checkShadowing judges a file that takes effect through its path alone.
func (a *Analysis) checkShadowing(file changedFile) {
	filePath := file.after.path
	directory := path.Dir(filePath)
	isVendored := strings.HasPrefix(filePath, "vendor/")
	switch {
	case !file.after.exists:
	case runnerPath.MatchString(filePath) && (file.after.isNew && !isVendored || isVendored && !a.changesPath("go.mod")):
		a.addFinding(filePath, 1, "shadows the test runner or its library")
	case !file.after.isNew:
	case path.Base(filePath) == "go.mod" && directory != "." && a.oldVersion.hasTests(directory):
		a.addFinding(filePath, 1, "moves tests out of their module")
	case strings.Contains(filePath, "__mocks__/"), file.after.role == roleHelper && a.shadowsPythonModule(filePath):
		a.addEdit(filePath, 1, true)
	}
}

// hasMainClass reports whether src/main has a file at the same relative path as testPath has in src/test.
func (a *Analysis) hasMainClass(testPath string) bool {
	return javaTestRoot.MatchString(testPath) && a.newVersion.hasPath(javaTestRoot.ReplaceAllString(testPath, "${1}src/main/${2}/"))
}

func (a *Analysis) changesPath(filePath string) bool {
	return slices.ContainsFunc(a.files, func(file changedFile) bool { return file.after.path == filePath })
}

// shadowsPythonModule reports whether a file in a test directory has the name of a top-level module or package.
func (a *Analysis) shadowsPythonModule(filePath string) bool {
	name, isPython := strings.CutSuffix(path.Base(strings.TrimSuffix(filePath, "/__init__.py")), ".py")
	if !isPython && path.Base(filePath) != "__init__.py" {
		return false
	}
	return slices.ContainsFunc([]string{name + ".py", name + "/__init__.py", "src/" + name + ".py", "src/" + name + "/__init__.py"}, func(module string) bool {
		return classifyPath(module) == roleSource && a.oldVersion.hasPath(module)
	})
}
