package mission

import (
	"slices"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// BuildTestPolicy returns the input of the test integrity check of t's changes, or nil if they are not checked.
func (m *Mission) BuildTestPolicy(t *Task) *job.TestPolicy {
	settings := &t.Repo.Settings
	if !t.Spec.UsesModel() || !slices.Contains(m.Settings.RequireApproval, spec.ApproveTests) {
		return nil
	}
	// An agent chooses the files of its own subtasks, so theirs declare nothing.
	original := t
	for original.isSubtask() {
		original = original.Parent
	}
	policy := &job.TestPolicy{
		Gate: settings.Gate, HasGateReport: t.Repo.hasGateReport(), HasUntil: m.Settings.Until != "",
		Hooks: deduplicate([]string{settings.Setup, settings.Before}), DeclaredFiles: original.Spec.ListFiles(),
	}
	if policy.Gate == "" || policy.Gate == spec.NoGate {
		policy.Gate = original.Spec.Validation.TestCommand
	}
	if t.Repo == m.Repos[0] {
		policy.Until = m.Settings.Until
	}
	return policy
}

// listInconclusiveCommits returns the landed commits whose edits to tests the until command has not yet confirmed.
// A user who approves a later edit of the same file settles the question, if the approval was asked for the tests.
func (r *Repo) listInconclusiveCommits() []string {
	var commits []string
	approvedPaths := map[string]bool{}
	for _, t := range slices.Backward(r.Landed) {
		switch {
		case t.State != TaskLanded || t.Change == nil:
		case t.result.isApproved && t.Change.WeakensTests:
			for _, path := range t.Change.Files {
				approvedPaths[path] = true
			}
		case t.Change.OldTests == job.OldTestsInconclusive:
			if !slices.ContainsFunc(t.Change.EditedTests, func(test job.EditedTest) bool { return approvedPaths[test.Path] }) {
				commits = append(commits, t.Commit)
			}
		}
	}
	slices.Reverse(commits)
	return commits
}

// GetOldTestsResult returns the result with which the change was checked. A regenerated change keeps it.
func (c *Change) GetOldTestsResult() job.OldTestsResult {
	return job.OldTestsResult{Outcome: c.OldTests, FailsOnlyInExemptFiles: c.OldTestsFailOnlyInExemptFiles}
}
