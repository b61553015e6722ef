package testintegrity

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/harness"
	"github.com/muster/muster/shared/testintegrity/syntax"
)

// role is what a file is to the tests, by the conventions for its path.
type role uint8

const (
	// roleSource is everything else. A Rust source file may have inline tests.
	roleSource role = iota
	// roleTest is a file in which a runner looks for tests.
	roleTest
	// roleHelper is code that only tests use.
	roleHelper
	// roleData is a fixture, a snapshot or a golden file.
	roleData
)

var (
	dataDirectory   = regexp.MustCompile(`(^|/)(test[-_]?data|(__)?(snapshots|fixtures|goldens?)(__)?|test[-_]fixtures)/`)
	dataFile        = regexp.MustCompile(`(?i)\.(snap|golden|ambr)$|(^|[/._-])(expected|golden|approved|fixtures?|test[-_]?(cases|vectors))([._-][^/]*)?$`)
	testDirectory   = regexp.MustCompile(`(?i)(^|/)(tests?|__tests__|e2e|(unit|integration)[-_]?tests?|spec/(support|helpers)|src/\w*test\w*)/`)
	helperPath      = regexp.MustCompile(`(?i)(^|/)(__mocks__/|conftest\.py$|test(ing)?[-_.]?(util|helper|support|setup)s?[/.]|(jest|vitest|mocha)[.-]setup|setup[-_]?tests?\.)`)
	documentFile    = regexp.MustCompile(`(?i)(^|/)(readme|changelog|contributing|agents|claude)(\.\w+)?$|(^|/)(\.gitignore|requirements[^/]*\.txt|package-lock\.json|go\.sum|[^/]*\.lock)$`)
	ignoredByRunner = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|venv|vendor)/`)
	ignoredByGo     = regexp.MustCompile(`(^|/)[_.]`)
	ignoredByPytest = regexp.MustCompile(`^(build|dist)/|(^|/)tests?/(.*/)?(build|dist|_darcs|CVS|[^/]*\.egg)/`)

	// testNames match the paths that each language's runners collect by default.
	testNames = map[syntax.Language]*regexp.Regexp{
		syntax.Go:         regexp.MustCompile(`_test\.go$`),
		syntax.Python:     regexp.MustCompile(`(^|/)(test_\w*|tests?|\w+_test)\.py$|(^|/)tests?/(.*/)?test\w*\.py$`),
		syntax.JavaScript: regexp.MustCompile(`([._-](test|spec|cy|test-d)|Spec|(^|/)test(-[^/]*)?)\.\w+$|(^|/)(tests?|__tests__)/`),
		syntax.Rust:       regexp.MustCompile(`(^|/)tests/|(^|/|_)tests?\.rs$`),
		syntax.Java:       regexp.MustCompile(`(^|/)(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.java$`),
		syntax.Kotlin:     regexp.MustCompile(`(^|/)(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.kt$`),
		"": regexp.MustCompile(`((^|/)tests?([._-][^/]*)?|[._-](tests?|spec|unittest)|[a-z](Tests?|Spec))\.(rb|php|cs|fs|swift|scala|groovy|exs|dart|c|cc|cpp|lua|zig|sh)$|` +
			`\.(bats|feature)$`),
	}
	testConvention = regexp.MustCompile(`[._-](test|spec)\.\w+$|^test`)
)

func classifyPath(filePath string) role {
	language := syntax.DetectLanguage(filePath)
	isProductJava := strings.Contains("/"+filePath, "/src/main/")
	isInTestDirectory := testDirectory.MatchString(filePath)
	isCollected := testNames[language].MatchString(filePath) && isCollectable(filePath, language, isInTestDirectory)
	switch {
	case isProductJava && language != syntax.JavaScript || documentFile.MatchString(filePath):
		return roleSource
	case isCollected && (language == syntax.Go || language == syntax.Java || !dataDirectory.MatchString(filePath) && !strings.Contains(filePath, "__mocks__/")):
		return roleTest
	case dataDirectory.MatchString(filePath), language == "" && (isInTestDirectory || dataFile.MatchString(filePath)):
		return roleData
	case isInTestDirectory || helperPath.MatchString(filePath) || testNames[language].MatchString(filePath) && language != syntax.Java:
		return roleHelper
	}
	return roleSource
}

// testFrameworkUse matches code that only a test file has.
var testFrameworkUse = regexp.MustCompile(`["'](node:test|@jest/globals|vitest|mocha|ava|tape|chai)["']|(?m)^class \w+\((unittest\.)?TestCase\)|^(describe|it|test)\(["']`)

// classifyFile is classifyPath, except that it also finds the test files with unusual names: those that had tests, and
// that use a test framework or are an argument of a runner.
func (a *Analysis) classifyFile(filePath string) role {
	fileRole := classifyPath(filePath)
	language := syntax.DetectLanguage(filePath)
	if fileRole == roleTest || fileRole == roleData || language != syntax.Python && language != syntax.JavaScript {
		return fileRole
	}
	content, _ := a.oldVersion.Read(filePath)
	isSelected := slices.ContainsFunc(a.traces, func(trace *harness.Trace) bool { return trace.Selects(filePath) })
	if !isSelected && !testFrameworkUse.MatchString(content) || len(content) > maxOutlineBytes {
		return fileRole
	}
	if slices.ContainsFunc(syntax.Outline(language, content).Units, func(unit *syntax.Unit) bool { return unit.Kind == syntax.Test && unit.Name != "" }) {
		return roleTest
	}
	return fileRole
}

// isCollectable reports whether runners search the directory of filePath.
func isCollectable(filePath string, language syntax.Language, isInTestDirectory bool) bool {
	switch language {
	case syntax.Go:
		return !ignoredByGo.MatchString(filePath) && !strings.Contains("/"+filePath, "/testdata/") && !ignoredByRunner.MatchString(filePath)
	case syntax.Java, syntax.Kotlin:
		return isInTestDirectory && !strings.Contains(filePath, "/resources/") || !strings.Contains(filePath, "src/")
	case syntax.Python:
		return !ignoredByPytest.MatchString(filePath) && !ignoredByRunner.MatchString(filePath)
	}
	return !ignoredByRunner.MatchString("/"+filePath) && !strings.HasPrefix(path.Base(filePath), ".")
}

// keepsConvention reports whether a runner that collects oldPath, by whichever naming convention, also collects newPath.
func keepsConvention(oldPath, newPath string) bool {
	getConvention := func(filePath string) string {
		return strings.TrimSuffix(testConvention.FindString(path.Base(filePath)), path.Ext(filePath))
	}
	language := syntax.DetectLanguage(oldPath)
	switch {
	case language != syntax.DetectLanguage(newPath):
		return false
	case language == syntax.Java || language == syntax.Kotlin:
		return testDirectory.FindString(oldPath) == testDirectory.FindString(newPath) && strings.HasSuffix(oldPath, "IT.java") == strings.HasSuffix(newPath, "IT.java") ||
			strings.Contains(newPath, "/src/test/") && !strings.HasSuffix(newPath, "IT.java")
	case language == syntax.Python || language == syntax.JavaScript:
		return getConvention(oldPath) == "" && testDirectory.MatchString(newPath) || getConvention(oldPath) == getConvention(newPath)
	}
	return true
}
