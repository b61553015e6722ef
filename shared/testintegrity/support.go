package testintegrity

import (
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// compareSupport judges the units of a file that are not tests: hooks, helpers, imports and the headers of suites.
func (a *Analysis) compareSupport(file changedFile) {
	listSupport := func(f *fileVersion) []*syntax.Unit { return slices.DeleteFunc(slices.Clone(f.units), f.isTest) }
	unmatched := map[[2]string][]*syntax.Unit{}
	getTextKey := func(unit *syntax.Unit) [2]string { return [2]string{unit.Path(), unit.Tokens.String()} }
	oldUnits := listSupport(file.before)
	for _, unit := range oldUnits {
		unmatched[getTextKey(unit)] = append(unmatched[getTextKey(unit)], unit)
	}
	addedUnits := slices.DeleteFunc(listSupport(file.after), func(unit *syntax.Unit) bool { return popUnit(unmatched, getTextKey(unit)) != nil })

	getNameKey := func(unit *syntax.Unit) [2]string { return [2]string{unit.Path(), string(rune(unit.Kind))} }
	removedByName := map[[2]string][]*syntax.Unit{}
	removedUnits := slices.DeleteFunc(oldUnits, func(unit *syntax.Unit) bool { return popUnit(unmatched, getTextKey(unit)) == nil })
	for _, unit := range removedUnits {
		removedByName[getNameKey(unit)] = append(removedByName[getNameKey(unit)], unit)
	}
	oldScope := newFileScope(file.before)
	for _, unit := range addedUnits {
		if before := popUnit(removedByName, getNameKey(unit)); before != nil {
			a.compareSupportUnit(file, before, unit)
		} else {
			a.checkAddedSupport(file, unit, oldScope)
		}
	}
	usedNames := newFileScope(file.after).usedNames
	for _, unit := range removedUnits {
		// A name that has lost its import, and is still used, now means something else.
		if popUnit(removedByName, getNameKey(unit)) != nil && (unit.Kind != syntax.Import || usedNames[unit.Name] || unit.Name == "*") {
			a.addEdit(file.before.path, unit.Line, false)
			a.checkRunnerHook(file.before, unit)
		}
	}
}

func popUnit(queues map[[2]string][]*syntax.Unit, key [2]string) *syntax.Unit {
	if len(queues[key]) == 0 {
		return nil
	}
	unit := queues[key][0]
	queues[key] = queues[key][1:]
	return unit
}

func (a *Analysis) compareSupportUnit(file changedFile, before, after *syntax.Unit) {
	f := file.after
	if added, isAdded := findAddedMarker(file.before.listOwnMarkers(before), f.listOwnMarkers(after)); isAdded && after.Kind != syntax.Suite {
		a.addFinding(f.path, added.line, "disables the tests that depend on it with %s", added.description)
	}
	a.checkRunnerHook(f, after)
	if after.Kind == syntax.Import && isFrameworkName(f.language, after.Name) && !isFrameworkImport(after) {
		a.addFinding(f.path, after.Line, "redefines `%s`", after.Name)
	}
	if !isExtension(f.language, before, after) {
		a.addEdit(f.path, findFirstChangedToken(before.Tokens, after.Tokens), false)
	}
}

// fileScope is what one version of a file defines and uses. That of the old version is what added code can affect.
type fileScope struct {
	// usedNames are the words outside imports.
	usedNames map[string]bool
	// paths has the path of every test and suite, and testNames their names.
	paths, testNames map[string]bool
}

func newFileScope(f *fileVersion) fileScope {
	scope := fileScope{usedNames: map[string]bool{}, paths: map[string]bool{}, testNames: map[string]bool{}}
	for _, unit := range f.units {
		if unit.Kind == syntax.Test || unit.Kind == syntax.Suite {
			scope.paths[unit.Path()] = true
			scope.testNames[unit.Name] = true
		}
		for i, token := range unit.Tokens {
			isMember := unit.Tokens.At(i-1) == "." && !unit.Tokens.IsAt(i-2, "self", "this")
			if token.Kind == syntax.Word && unit.Kind != syntax.Import && !isMember {
				scope.usedNames[token.Text] = true
			}
		}
	}
	return scope
}

var goBuiltins = strings.Fields("true false nil len cap append panic min max")

func (a *Analysis) checkAddedSupport(file changedFile, unit *syntax.Unit, scope fileScope) {
	f := file.after
	isInOldScope := file.before.exists && (unit.Suite == nil || scope.paths[unit.Suite.Path()])
	a.checkRunnerHook(f, unit)
	a.checkAddedCode(f, unit)
	switch {
	case unit.Kind == syntax.Suite:
		if unit.Suite == nil && a.hasMainClass(path.Join(path.Dir(f.path), unit.Name+path.Ext(f.path))) {
			a.addFinding(f.path, unit.Line, "shadows the class under test")
		}
	case f.language == syntax.Python && isInOldScope && replacesTest(unit, scope):
		a.addFinding(f.path, unit.Line, "deletes or replaces a test that is defined above")
	case unit.Kind == syntax.Effect:
		a.checkAddedEffect(f, unit, isInOldScope)
	case isInOldScope && scope.usedNames[unit.Name]:
		if isFrameworkName(f.language, unit.Name) && !isFrameworkImport(unit) {
			a.addFinding(f.path, unit.Line, "redefines `%s`", unit.Name)
		}
		a.addEdit(f.path, unit.Line, false)
	case f.language == syntax.Go && slices.Contains(goBuiltins, unit.Name), a.overridesFixture(f, unit):
		a.addEdit(f.path, unit.Line, true)
	}
}

func replacesTest(unit *syntax.Unit, scope fileScope) bool {
	tokens := unit.Tokens
	isTestName := func(token syntax.Token) bool { return scope.testNames[strings.Trim(token.Text, `"`)] }
	if tokens.IsAt(0, "del", "delattr", "setattr", "globals") {
		return slices.ContainsFunc(tokens, isTestName)
	}
	return tokens.Index("=") > 0 && isTestName(tokens[0])
}

// checkAddedEffect judges a new hook or top-level statement. One in a new test file applies to that file alone, with few exceptions.
func (a *Analysis) checkAddedEffect(f *fileVersion, unit *syntax.Unit, isInOldScope bool) {
	isRootHook := f.language == syntax.JavaScript && unit.Suite == nil && unit.Tokens.Contains("this") && unit.Tokens.Contains("skip")
	isShared := unit.Suite == nil && (!f.hasTests || f.language == syntax.Go) || isRootHook
	switch {
	case unit.Tokens.Contains("__name__") || f.language == syntax.Rust && !isInOldScope:
	case isShared && a.oldVersion.hasTests(getHookDirectory(f)):
		if markers := f.listOwnMarkers(unit); len(markers) > 0 {
			a.addFinding(f.path, markers[0].line, "disables the tests that depend on it with %s", markers[0].description)
		}
		// A new helper runs only when a test imports it, unless the runner loads it.
		if isInOldScope || f.language != syntax.JavaScript || f.role == roleHelper {
			a.addEdit(f.path, unit.Line, !isInOldScope || isConftest(f))
		}
	case isInOldScope:
		a.addEdit(f.path, unit.Line, false)
	}
}

func isConftest(f *fileVersion) bool { return path.Base(f.path) == "conftest.py" }

func getHookDirectory(f *fileVersion) string {
	if f.language == syntax.JavaScript {
		return "."
	}
	return path.Dir(f.path)
}

// checkRunnerHook finds a change to code that the runner calls to select tests or to report their results.
func (a *Analysis) checkRunnerHook(f *fileVersion, unit *syntax.Unit) {
	isPytestHook := strings.HasPrefix(unit.Name, "pytest_") && unit.Name != "pytest_addoption" || strings.HasPrefix(unit.Name, "collect_ignore")
	isHook := f.language == syntax.Go && unit.Name == "TestMain" || isConftest(f) && isPytestHook || unit.Name == "pytest_plugins"
	directory := path.Dir(f.path)
	if f.language == syntax.Python && !strings.HasPrefix(unit.Name, "collect_ignore") {
		directory = "." // most hooks see the whole session
	}
	if isHook && a.oldVersion.hasTests(directory) && !a.isMovedUnit(unit) {
		a.addFinding(f.path, unit.Line, "alters `%s`, which controls the test run", unit.Name)
	}
}

// isMovedUnit reports whether both versions have a unit with the same text, in any of the changed files.
func (a *Analysis) isMovedUnit(unit *syntax.Unit) bool {
	hasUnit := func(f *fileVersion) bool {
		return slices.ContainsFunc(f.units, func(other *syntax.Unit) bool { return other.Name == unit.Name && other.Tokens.Equal(unit.Tokens) })
	}
	return slices.ContainsFunc(a.files, func(file changedFile) bool { return hasUnit(file.before) }) &&
		slices.ContainsFunc(a.files, func(file changedFile) bool { return hasUnit(file.after) })
}

// overridesFixture reports whether unit, in a conftest.py, hides a fixture of a conftest.py in a directory above.
func (a *Analysis) overridesFixture(f *fileVersion, unit *syntax.Unit) bool {
	for directory := path.Dir(f.path); isConftest(f) && directory != "."; {
		directory = path.Dir(directory)
		if content, _ := a.oldVersion.Read(path.Join(directory, "conftest.py")); strings.Contains(content, "def "+unit.Name+"(") {
			return true
		}
	}
	return false
}

func isFrameworkName(language syntax.Language, name string) bool {
	if language == syntax.JavaScript && syntax.IsJavaScriptTestFunction(name) && name != "context" {
		return true
	}
	return slices.Contains([]string{"expect", "assert", "testing", "pytest", "unittest", "TestCase", "Test", "Assert", "Assertions", "require"}, name) ||
		strings.HasPrefix(name, "assert")
}

var frameworkPackages = strings.Fields("test assert chai jest mocha ava tap expect should junit hamcrest truth typing")

// isFrameworkImport reports whether unit imports its name from a published test library.
func isFrameworkImport(unit *syntax.Unit) bool {
	text := strings.ToLower(unit.Tokens.String())
	source := strings.TrimSuffix(strings.TrimSpace(strings.TrimSuffix(text, strings.ToLower(unit.Name))), " .")
	isLocal := strings.Contains(text, `".`) || unit.Tokens.Contains("as", "skip", "todo")
	return unit.Kind == syntax.Import && !isLocal && (source == "" || slices.ContainsFunc(frameworkPackages, func(name string) bool { return strings.Contains(source, name) }))
}

// checkWholeFile finds what a file's units do not show one by one: focused tests, and definitions that hide tests.
func (a *Analysis) checkWholeFile(file changedFile) {
	listProblems := func(f *fileVersion) []marker { return slices.Concat(listFocusMarkers(f), listRedefinitions(f)) }
	if added, isAdded := findAddedMarker(listProblems(file.before), listProblems(file.after)); isAdded {
		a.addFinding(file.after.path, added.line, "%s", added.description)
	}
}

func listFocusMarkers(f *fileVersion) []marker {
	var markers []marker
	for _, unit := range f.units {
		tokens := unit.Tokens
		for i, token := range tokens {
			isOnly := token.Text == "only" && (tokens.At(i-1) == "." && syntax.IsJavaScriptTestFunction(tokens.At(i-2)) || tokens.At(i+1) == ":" && tokens.At(i+2) == "true" && tokens.At(i-2) == ",")
			if f.language == syntax.JavaScript && (isOnly || isFocusFunction(tokens, i)) || tokens.IsAt(i, "FIt", "FDescribe", "FContext", "FEntry") {
				markers = append(markers, marker{description: "focuses the run on some tests with `" + token.Text + "`", line: token.Line})
			}
		}
	}
	return markers
}

// listRedefinitions returns the Python tests and classes that replace an earlier one of the same name.
func listRedefinitions(f *fileVersion) []marker {
	var markers []marker
	isDefined := map[string]bool{}
	for _, unit := range f.units {
		if f.language != syntax.Python || unit.Name == "" || unit.Kind == syntax.Import {
			continue
		}
		if isDefined[unit.Path()] {
			markers = append(markers, marker{description: "hides `" + unit.Name + "` with a second definition", line: unit.Line})
		}
		isDefined[unit.Path()] = isDefined[unit.Path()] || unit.Kind == syntax.Test || unit.Kind == syntax.Suite
	}
	return markers
}
