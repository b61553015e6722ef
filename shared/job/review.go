package job

import (
	"strings"

	"github.com/muster/muster/shared/spec"
)

// ReviewPayload is the payload of KindReview. The reviewed commit is Assignment.StartCommit.
type ReviewPayload struct {
	// Agent and Model are the result of spec.Settings.SelectReviewer.
	Agent         string `json:"agent"`
	Model         string `json:"model"`
	FallbackModel string `json:"fallback,omitempty"`
	// Unmetered lets an ACP agent's model calls bypass the gateway.
	Unmetered bool   `json:"unmetered,omitempty"`
	Goal      string `json:"goal,omitempty"`
	// DiffBase is the commit from which the reviewed diff is measured.
	DiffBase string        `json:"diff_base"`
	Change   *ChangeReview `json:"change,omitempty"`
	// GoalReview is set instead of Change for the review of the goal.
	GoalReview *GoalReview `json:"goal_review,omitempty"`
}

func (*ReviewPayload) getTaskInput() *TaskInput { return nil }

// ChangeReview is what the reviewer of one task's change needs in addition to the diff.
type ChangeReview struct {
	Task *spec.Task `json:"task"`
	// Guidance has the hints, answers and messages with which users have amended the task.
	Guidance []string `json:"guidance,omitempty"`
	// WasSplit is true if subtasks did part of the task, which the diff does not show.
	WasSplit bool `json:"was_split,omitempty"`
	// Summary is the author's. PreviousFindings are those of the review that last sent the change back.
	Summary          string   `json:"summary,omitempty"`
	PreviousFindings []string `json:"previous_findings,omitempty"`
	// EditedTests are the existing tests that the change edits, and OldTests is how their old versions fare on its code.
	EditedTests []EditedTest    `json:"edited_tests,omitempty"`
	OldTests    OldTestsOutcome `json:"old_tests,omitempty"`
}

// GoalReview is what the reviewer of the goal needs in addition to the diff. Assignment.RepoDependencies has the
// mission's other repositories.
type GoalReview struct {
	Progress Progress `json:"progress,omitzero"`
	// PreviousFindings are those of the latest review, if that found the goal unmet.
	PreviousFindings []string `json:"previous_findings,omitempty"`
	// Until is the mission's until command, which has passed.
	Until string `json:"until,omitempty"`
	// Repo is the name of the assignment's own repository.
	Repo string `json:"repo,omitempty"`
}

// Verdict is the result of a review. Findings is untrusted text from a model.
type Verdict struct {
	IsApproved bool     `json:"approved"`
	Findings   []string `json:"findings,omitempty"`
	// OmittedFiles lists the changed files whose content the reviewer's diff lacked, such as binary files.
	OmittedFiles []string `json:"omitted_files,omitempty"`
}

// FormatFindings returns the findings as a list, with one item for each.
func (v *Verdict) FormatFindings() string {
	items := make([]string, len(v.Findings))
	for i, finding := range v.Findings {
		items[i] = "- " + strings.ReplaceAll(finding, "\n", "\n  ")
	}
	return strings.Join(items, "\n")
}

// ListReviewClasses returns the review class of each attempt class among classes. A worker that can run an agent can
// also review its changes, with the same credential.
func ListReviewClasses(classes []WorkerClass) []WorkerClass {
	var reviewClasses []WorkerClass
	for _, class := range classes {
		if suffix, isAttempt := strings.CutPrefix(string(class), string(KindAttempt)); isAttempt {
			reviewClasses = append(reviewClasses, WorkerClass(string(KindReview)+suffix))
		}
	}
	return reviewClasses
}

// IsReview reports whether the class is that of reviews.
func (c WorkerClass) IsReview() bool { return strings.HasPrefix(string(c), string(KindReview)) }
