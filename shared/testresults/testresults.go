// Package testresults holds the outcome of each test of a gate run, and compares it with a baseline.
package testresults

import (
	"maps"
	"slices"
	"strings"
)

// Outcomes has one outcome code for each test with the same name, in the order of the report.
type Outcomes string

// The outcome codes.
const (
	Passed  = "P"
	Failed  = "F"
	Skipped = "S"
	// Unloaded is the outcome of a file or a suite whose tests could not run, as after an import error.
	Unloaded = "U"
	// HookFailed is the outcome of a suite that failed outside its tests, as in its teardown.
	HookFailed = "H"
)

// Count counts the tests with the given outcome code.
func (o Outcomes) Count(code string) int { return strings.Count(string(o), code) }

// CountFailures counts the failures of every kind.
func (o Outcomes) CountFailures() int {
	return o.Count(Failed) + o.Count(Unloaded) + o.Count(HookFailed)
}

// Run is the result of a gate run, or the best result of several runs on one commit. Its JSON is the stored baseline.
type Run struct {
	Tests map[string]Outcomes `json:"tests"`
	// ExitCode is the gate's exit code. In a baseline, it is the code that failing tests cause, or -1 if that is unknown.
	ExitCode int `json:"code"`
	// UnlistedFailures counts the failures that the report's totals include, but that it does not name.
	UnlistedFailures int `json:"unlisted,omitempty"`
	// Messages has the failure message of each test that has one.
	Messages map[string]string `json:"-"`
}

// Count counts the tests with the given outcome code.
func (r *Run) Count(code string) (count int) {
	for _, o := range r.Tests {
		count += o.Count(code)
	}
	return count
}

// CountFailures counts the tests that fail.
func (r *Run) CountFailures() int { return r.Count(Failed) + r.Count(Unloaded) + r.Count(HookFailed) }

// PassesAgainst reports whether r is certain to pass against baseline without another gate run.
func (r *Run) PassesAgainst(baseline *Run) bool {
	newlyFailing, newlySkipped, missing := r.Compare(baseline)
	return len(newlyFailing)+len(newlySkipped)+len(missing) == 0 && (r.CountFailures() == 0 || r.ExitCode == baseline.ExitCode)
}

// Compare lists the regressions of r relative to baseline, which may be nil.
func (r *Run) Compare(baseline *Run) (newlyFailing, newlySkipped, missing []string) {
	if baseline == nil {
		return nil, nil, nil
	}
	if r.UnlistedFailures > baseline.UnlistedFailures {
		newlyFailing = append(newlyFailing, "one that has subtests")
	}
	hasNewTests := false
	for _, name := range slices.Sorted(maps.Keys(r.Tests)) {
		previous := baseline.Tests[name]
		current := r.Tests[name]
		hasNewTests = hasNewTests || len(current) > len(previous) || current.Count(Skipped) < previous.Count(Skipped)
		if hasRegressed(previous, current) {
			newlyFailing = append(newlyFailing, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(baseline.Tests)) {
		previous := baseline.Tests[name]
		current := r.Tests[name]
		// A test that also fails in its cleanup is listed twice, but only once after it is fixed.
		hasFewerResults := current.Count(Passed)+current.CountFailures() < previous.Count(Passed)+min(previous.CountFailures(), 1)
		switch {
		case previous.Count(Unloaded) > 0 && current == "" && hasNewTests: // the suite now loads, and its tests replace its entry
		case previous.Count(HookFailed) == len(previous) && current.Count(Skipped) == 0: // the suite's tests are compared under their own names
		case hasFewerResults && current.Count(Skipped) > previous.Count(Skipped):
			newlySkipped = append(newlySkipped, name)
		case hasFewerResults || current == "":
			missing = append(missing, name)
		}
	}
	return newlyFailing, newlySkipped, missing
}

// hasRegressed also detects that, of two tests with the same name, one was fixed and the other now fails.
func hasRegressed(previous, current Outcomes) bool {
	if len(previous) != len(current) {
		return current.CountFailures() > previous.CountFailures()
	}
	for i := range len(current) {
		if current[i:i+1].CountFailures() > previous[i:i+1].CountFailures() {
			return true
		}
	}
	return false
}
