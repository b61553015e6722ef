package commitbuilder

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/testintegrity"
)

// CheckTests records in change which tests it edits, and why it needs approval if it weakens any. oldTests is the worker's
// run of the earlier tests. With a nil policy it does nothing.
func (b *Builder) CheckTests(change *mission.Change, policy *job.TestPolicy, oldTests job.OldTestsResult) error {
	if policy == nil {
		return nil
	}
	analysis, err := testintegrity.AnalyzeCommits(b.store, change.Start, change.Commit, policy)
	if err != nil {
		return err
	}
	change.EditedTests = analysis.ListEditedTests()
	change.OldTests = oldTests.Outcome
	change.OldTestsFailOnlyInExemptFiles = oldTests.FailsOnlyInExemptFiles
	reasons := analysis.ListReasons(oldTests)
	change.WeakensTests = len(reasons) > 0
	change.ApprovalReasons = append(change.ApprovalReasons, reasons...)
	return nil
}
