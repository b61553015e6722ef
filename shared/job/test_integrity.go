package job

import "fmt"

// TestPolicy is what the test integrity check of an agent's change depends on.
type TestPolicy struct {
	// Gate is the repository's gate or, without one, the task's test command. It is empty if there is neither.
	Gate string `json:"gate,omitempty"`
	// HasGateReport is true if Gate is judged by its report, and so may fail for reasons that predate the change.
	HasGateReport bool `json:"gate_report,omitempty"`
	// HasUntil is true if the mission has an until command. Until is that command, if it runs in this repository.
	HasUntil bool   `json:"has_until,omitempty"`
	Until    string `json:"until,omitempty"`
	// Hooks are the setup and before commands, which run ahead of Gate and Until.
	Hooks []string `json:"hooks,omitempty"`
	// DeclaredFiles are the files of the task or, for a subtask, of the task that was split first.
	DeclaredFiles []string `json:"declared,omitempty"`
}

// EditedTest locates the first edit that a change makes to the existing tests, fixtures or test helpers in one file.
type EditedTest struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (e EditedTest) String() string { return fmt.Sprintf("%s:%d", e.Path, e.Line) }

// OldTestsOutcome is the result of running the tests as they were before a change on the code of that change.
// It is empty if they did not run.
type OldTestsOutcome string

// The outcomes of the old tests.
const (
	OldTestsPassed OldTestsOutcome = "passed"
	OldTestsFailed OldTestsOutcome = "failed"
	// OldTestsInconclusive means that the command fails in the same way with the old and with the edited tests.
	OldTestsInconclusive OldTestsOutcome = "inconclusive"
)

// OldTestsResult is a worker's report on the old tests of a change.
type OldTestsResult struct {
	Outcome OldTestsOutcome `json:"outcome,omitempty"`
	// FailsOnlyInExemptFiles is true if the old tests pass once the edits that the task declared are applied.
	FailsOnlyInExemptFiles bool `json:"only_exempt,omitempty"`
}
