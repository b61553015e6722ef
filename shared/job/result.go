package job

import "time"

// Result is what a worker reports when a job ends. The message does not name the job's kind, so it has one field for each
// kind of payload, and those of other kinds are zero.
type Result struct {
	JobID ID
	// Failure is nil if the job succeeded.
	Failure *Failure
	Output  Blob
	// Conclusion is zero unless an agent or a planner ran to its end.
	Conclusion Conclusion

	Change ChangeResult
	Gate   GateResult
	// Verdict is the result payload of KindReview.
	Verdict *Verdict
}

// ChangeResult is the result payload of KindAttempt and KindRegenerate. It is also set if the job failed.
type ChangeResult struct {
	// Edits is in the format of git.EncodeEdits.
	Edits Blob
	// TestDuration is the time that the job spent in its task's test command.
	TestDuration time.Duration
	// OldTests is set if the change edits tests, and their earlier versions have run on it.
	OldTests OldTestsResult
	// IsRepairable is true if the agent's conversation has ended, and is saved with these edits.
	IsRepairable bool
}

// GateResult is the result payload of KindGate.
type GateResult struct {
	// Tests is nil unless the run had a ReportConfig and wrote a valid report.
	Tests *TestSummary
}

// TestSummary summarizes the test report of a gate run.
type TestSummary struct {
	// Results is the JSON of a testresults.Run. It is set only if the run passed.
	Results Blob `json:"results,omitzero"`
	// FailingCount counts the tests that fail both in this run and in the baseline.
	FailingCount int `json:"failing,omitempty"`
	// Flaky lists the tests that both passed and failed in this job.
	Flaky []string `json:"flaky,omitempty"`
}
