package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// Change is what an attempt produced: the difference between two commits.
type Change struct {
	Start  string    `json:"start"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Files  []string  `json:"files"`
	// IsEmpty is true if the agent reported its task as done without edits.
	IsEmpty bool `json:"empty,omitempty"`
	// PatchID is equal for changes that make the same edits to different commits. It is set only if the change needs a review.
	PatchID string `json:"patch_id,omitempty"`
	// ApprovalReasons lists why a user must approve the change.
	ApprovalReasons []string `json:"needs,omitempty"`
	// EditedTests lists the existing tests that an agent's change edits, and OldTests how their earlier versions did on its code.
	EditedTests []job.EditedTest    `json:"edited_tests,omitempty"`
	OldTests    job.OldTestsOutcome `json:"old_tests,omitempty"`
	// WeakensTests is true if one of ApprovalReasons is about tests.
	WeakensTests bool `json:"weakens_tests,omitempty"`
	// OldTestsFailOnlyInExemptFiles is job.OldTestsResult.FailsOnlyInExemptFiles.
	OldTestsFailOnlyInExemptFiles bool `json:"old_tests_only_exempt,omitempty"`
}
