package testreport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/joshdk/go-junit"

	"github.com/muster/muster/shared/testresults"
)

var (
	// loadFailurePattern matches the entries with which test runners report that a file's tests could not be loaded.
	loadFailurePattern = regexp.MustCompile(`(?i)^(collection failure|TestMain$|initializationError$)|\[(build|setup) failed\]|test suite failed to run|\._FailedTest|^/\S.*\.[cm]?[jt]sx?$`)
	// jestHookFailurePattern matches the name that jest-junit gives to a failure outside the tests of a file.
	jestHookFailurePattern = regexp.MustCompile(`^\s*Test execution failure: could be caused by test hooks`)
)

// getOutcome distinguishes tests from the entries that runners add for a failure outside any test. Those entries
// disappear once the failure is fixed.
func getOutcome(suite junit.Suite, test junit.Test) string {
	switch {
	case test.Status == junit.StatusSkipped, test.Error == nil && slices.Contains([]string{"notrun", "disabled", "skipped"}, test.Properties["status"]):
		return testresults.Skipped
	case test.Error == nil:
		return testresults.Passed
	case jestHookFailurePattern.MatchString(test.Name):
		return testresults.HookFailed
	}
	members, isSuite := listSuiteMembers(suite, test)
	switch {
	case slices.ContainsFunc(members, func(member junit.Test) bool { return member.Status != junit.StatusSkipped }):
		return testresults.HookFailed
	case isSuite, slices.ContainsFunc([]string{test.Name, test.Classname, test.Message}, loadFailurePattern.MatchString):
		return testresults.Unloaded
	}
	return testresults.Failed
}

// listSuiteMembers returns the tests that entry covers, if it represents a suite rather than a test.
func listSuiteMembers(suite junit.Suite, entry junit.Test) (members []junit.Test, isSuite bool) {
	wholeSuite := isWholeSuite(suite, entry)
	if !wholeSuite && entry.Classname != suite.Name {
		return nil, false
	}
	describePrefix := entry.Name + " > " // Vitest names a test "describe block > title"
	for _, test := range suite.Tests {
		if wholeSuite && test.Name != entry.Name || strings.HasPrefix(test.Name, describePrefix) {
			members = append(members, test)
		}
	}
	return members, wholeSuite || len(members) > 0
}

// isWholeSuite detects the entry for a Vitest file, a Surefire class or a gotestsum package.
func isWholeSuite(suite junit.Suite, test junit.Test) bool {
	// jest-junit repeats a test's name as its class, but a title is no file or class name.
	repeatsSuite := test.Name == suite.Name && test.Classname == suite.Name && strings.Contains(suite.Name, ".")
	return repeatsSuite || test.Name == "" || test.Name == "TestMain" && test.Classname == ""
}
