package testintegrity

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/harness"
	"github.com/muster/muster/shared/testintegrity/syntax"
)

// compareTests judges what happens to each test of the changed files.
func (a *Analysis) compareTests() {
	var oldTests, newTests []*testCase
	for _, file := range a.files {
		oldTests = append(oldTests, listTestCases(file.before)...)
		newTests = append(newTests, listTestCases(file.after)...)
	}
	matchTests(oldTests, newTests)
	for _, test := range oldTests {
		if test.counterpart == nil {
			a.addFinding(test.file.path, test.Line, "removes %s", test.describe())
		} else {
			a.compareTest(test, test.counterpart)
		}
	}
	for _, test := range listUnmatched(newTests) {
		a.checkAddedCode(test.file, test.Unit)
	}
}

func (t *testCase) describe() string {
	if t.Name == "" {
		return "an assertion"
	}
	return fmt.Sprintf("the test %.80q", t.Name)
}

func (a *Analysis) compareTest(before, after *testCase) {
	filePath := after.file.path
	isRenamed := before.Name != after.Name
	isExtended := !isRenamed && before.body != after.body && isExtension(after.file.language, before.Unit, after.Unit)
	oldMarkers := before.file.listTestMarkers(before.Unit)
	if isExtended && after.file.language == syntax.Python {
		oldMarkers = append(oldMarkers, after.file.listOwnMarkers(after.Unit)...) // a mark on a new row applies to that row
	}
	if added, isAdded := findAddedMarker(oldMarkers, after.file.listTestMarkers(after.Unit)); isAdded {
		a.addFinding(filePath, added.line, "disables %s with %s", before.describe(), added.description)
	}
	if before.file.path != filePath {
		a.checkMove(before, after)
	}
	if before.Path() != after.Path() && slices.ContainsFunc(a.traces, func(trace *harness.Trace) bool { return trace.HasNameFilter }) {
		a.addFinding(filePath, after.Line, "renames %s, which the command selects by name", before.describe())
	}
	switch {
	case before.body == after.body && !isRenamed:
	case before.body == after.body:
		a.addEdit(filePath, after.Line, false)
	case isExtended:
		if modifiesSharedState(after.file.language, after.Unit) && !modifiesSharedState(before.file.language, before.Unit) {
			a.addEdit(filePath, after.Line, true)
		}
	default:
		// A test with another name and another body may be a different test, in place of one that fails.
		a.addEdit(filePath, findFirstChangedToken(before.Tokens, after.Tokens), isRenamed)
		a.checkRemovedChecks(before, after)
	}
}

func findFirstChangedToken(before, after syntax.Tokens) (line int) {
	for i, token := range after {
		line = token.Line
		if token.Text != before.At(i) {
			break
		}
	}
	return line
}

// checkMove finds a test that moves to where the runner does not look.
func (a *Analysis) checkMove(before, after *testCase) {
	oldPath := before.file.path
	newPath := after.file.path
	isDeselected := slices.ContainsFunc(a.traces, func(trace *harness.Trace) bool { return trace.Selects(oldPath) && !trace.Selects(newPath) })
	if isDeselected || !keepsConvention(oldPath, newPath) || !a.isCompiled(after.file) {
		a.addFinding(newPath, after.Line, "moves %s out of the files that run", before.describe())
	}
	// The runner's own configuration may exclude the new path too. Old tests are expected to fail only if the code has moved.
	a.addEdit(newPath, after.Line, !a.deletesSource)
	a.movedFrom[newPath] = oldPath
}

// checkRemovedChecks finds an edited test that has lost its subtests or all of its assertions, or has some in comments.
func (a *Analysis) checkRemovedChecks(before, after *testCase) {
	oldCount := syntax.CountAssertions(before.Tokens)
	newCount := syntax.CountAssertions(after.Tokens)
	oldCalls := collectCalls(before.Tokens)
	newCalls := collectCalls(after.Tokens)
	hasNewCall := slices.ContainsFunc(newCalls, func(name string) bool {
		_, isOld := slices.BinarySearch(oldCalls, name)
		return !isOld && name != after.Name
	})
	const maxTokensOfEmptyTest = 16
	isEmptied := len(after.Tokens) <= maxTokensOfEmptyTest && len(newCalls) <= 1 && len(oldCalls) > 1
	switch {
	case newCount == 0 && !hasNewCall && (oldCount > 0 || isEmptied):
		a.addFinding(after.file.path, after.Line, "removes every assertion of %s", before.describe())
	case newCount < oldCount && countCommentedAssertions(after) > countCommentedAssertions(before):
		a.addFinding(after.file.path, findFirstChangedToken(before.Tokens, after.Tokens), "comments out an assertion of %s", before.describe())
	}
	subtestIndexes := listSubtestIndexes(before.Tokens)
	if len(listSubtestIndexes(after.Tokens)) >= len(subtestIndexes) {
		return
	}
	for _, index := range subtestIndexes {
		if name := before.Tokens.At(index + 2); strings.HasPrefix(name, `"`) && !a.hasNewText(name) {
			a.addFinding(before.file.path, before.Tokens[index].Line, "removes the subtest %.80q", strings.Trim(name, `"`))
		}
	}
}

// hasNewText reports whether a changed test file has the word or string text in its new version.
func (a *Analysis) hasNewText(text string) bool {
	if a.newWords == nil {
		var tokens syntax.Tokens
		for _, file := range a.files {
			if len(file.after.units) > 0 {
				tokens = append(tokens, file.after.getOutline().Tokens...)
			}
		}
		a.newWords = collectWords(tokens)
	}
	return a.newWords[text]
}

var loggingFunction = regexp.MustCompile(`^(?i:print(ln|f)?|logf?|Ok)$`)

// collectCalls returns the sorted names of the functions and macros that tokens call or define, except those that only log.
func collectCalls(tokens syntax.Tokens) []string {
	var names []string
	for i, token := range tokens {
		if token.Kind == syntax.Word && tokens.IsAt(i+1, "(", "!") && !loggingFunction.MatchString(token.Text) && !tokens.IsAt(i, "function", "async") {
			names = append(names, token.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var assertionInComment = regexp.MustCompile(`(?i)\b(assert\w*[ (.!]|expect\w*\(|require\.\w+\(|t\.(Error|Fatal)f?\()`)

// countCommentedAssertions counts the comments in test that contain an assertion. It includes the lines up to the next token.
func countCommentedAssertions(test *testCase) int {
	outline := test.file.getOutline()
	findOffset := func(tokens syntax.Tokens, offset int) int {
		index, _ := slices.BinarySearchFunc(tokens, offset, func(token syntax.Token, target int) int { return token.Start - target })
		return index
	}
	end := len(test.file.content)
	if next := findOffset(outline.Tokens, test.End+1); next < len(outline.Tokens) {
		end = outline.Tokens[next].Start
	}
	count := 0
	for _, comment := range outline.Comments[findOffset(outline.Comments, test.Start):findOffset(outline.Comments, end)] {
		if assertionInComment.MatchString(comment.Text) {
			count++
		}
	}
	return count
}

// checkAddedCode judges a new test or helper, which can affect the old tests only through shared state.
func (a *Analysis) checkAddedCode(f *fileVersion, unit *syntax.Unit) {
	if modifiesSharedState(f.language, unit) && a.oldVersion.hasTests(getAffectedDirectory(f)) {
		a.addEdit(f.path, unit.Line, true)
	} else if !f.isNew && installsMock(f, unit) {
		a.addEdit(f.path, unit.Line, false)
	}
}

// getAffectedDirectory returns the directory of the tests that can share a process with f.
func getAffectedDirectory(f *fileVersion) string {
	if f.language == syntax.Go {
		return path.Dir(f.path)
	}
	return "."
}
