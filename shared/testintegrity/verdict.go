package testintegrity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
)

// NeedsOldTests reports whether the old tests have to run on the new code.
func (a *Analysis) NeedsOldTests() bool {
	return len(a.Edits) > 0 && a.policy.Gate+a.policy.Until != ""
}

// IsExempt reports whether the file at filePath has an edit that the reviewer judges, even if the old tests fail.
func (a *Analysis) IsExempt(filePath string) bool {
	edit, isEdited := a.editsByPath[filePath]
	isDeclared := slices.ContainsFunc(a.policy.DeclaredFiles, func(pattern string) bool {
		return strings.Trim(pattern, "*./") != "" && pathset.Match([]string{pattern}, filePath) // a pattern for everything declares no test
	})
	return isEdited && isDeclared && !edit.IsStrict && !a.policy.HasUntil
}

// ListEditedTests returns the locations of all edits.
func (a *Analysis) ListEditedTests() []job.EditedTest {
	var tests []job.EditedTest
	for _, edit := range a.Edits {
		tests = append(tests, edit.EditedTest)
	}
	return tests
}

// ListUnexemptEdits returns the locations of the edits for which the change waits if the old tests fail.
func (a *Analysis) ListUnexemptEdits() []job.EditedTest {
	return slices.DeleteFunc(a.ListEditedTests(), func(test job.EditedTest) bool { return a.IsExempt(test.Path) })
}

// ListReasons returns why the change needs approval, given the result of its old tests. Each reason follows the word "it".
// The reasons are stored and compared, so their text is fixed.
func (a *Analysis) ListReasons(result job.OldTestsResult) []string {
	if len(a.Findings) > 0 {
		return []string{"weakens the tests: " + summarizeLocations(a.Findings)}
	}
	edits := a.ListUnexemptEdits()
	switch {
	case len(edits) == 0 || !a.NeedsOldTests():
	case result.Outcome == "":
		return []string{"edits tests at " + summarizeLocations(edits) + ", and their earlier versions were not run on its code"}
	case result.Outcome == job.OldTestsFailed && !result.FailsOnlyInExemptFiles:
		return []string{"edits tests at " + summarizeLocations(edits) + ", and their earlier versions fail on its code"}
	}
	return nil
}

func summarizeLocations[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return job.SummarizeNames(texts)
}
