package branchmerge

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/job"
)

// planCommits selects the commits that the branch lacks, and computes the tree that results from adding them.
func (update *BranchUpdate) planCommits(ctx context.Context) (err error) {
	head := update.repo.BranchHead()
	update.onto = update.From
	update.tree, err = update.checkout.GetTreeID(ctx, update.From)
	if err != nil || !update.repo.HasResult() {
		return err
	}
	history, err := update.checkout.ListFirstParentCommits(ctx, head, update.From)
	if err != nil || len(history) == 0 {
		return err
	}
	steps := extractSteps(history)
	canFastForward, err := update.checkout.IsAncestor(ctx, update.From, head)
	if err != nil {
		return err
	}
	update.Signed, err = update.checkout.IsSigningEnabled(ctx)
	if err != nil {
		return err
	}
	baseCommitCount := len(history) - len(steps)
	if canFastForward {
		update.onto = head
		update.tree = history[0].Tree
		update.Commits = len(history)
		if update.Signed && len(steps) > 0 {
			update.onto = steps[0].Parent
			update.steps = steps
		}
		if baseCommitCount > 0 {
			update.Notes = append(update.Notes, fmt.Sprintf("The branch was behind the mission's base, and also gets the commits between them (%d).", baseCommitCount))
		}
		return nil
	}
	steps, err = update.selectMissingSteps(ctx, steps)
	if err == nil {
		err = update.replaySteps(ctx, dropRevertedSteps(steps))
	}
	update.Commits = len(update.steps)
	update.Replayed = update.Commits > 0 && update.tree != history[0].Tree
	if update.Commits > 0 && baseCommitCount > 0 {
		update.Notes = append(update.Notes, fmt.Sprintf("The mission's base has commits that this branch lacks (%d). They are left out.", baseCommitCount))
	}
	if update.Replayed && !update.needsGate() {
		update.Notes = append(update.Notes, "The mission has no gate, so the result was not tested on top of your commits.")
	}
	return err
}

// noteForeignCommits adds a note if the result branch has commits that are not the mission's, since those are not merged.
func (update *BranchUpdate) noteForeignCommits(ctx context.Context) error {
	tip, err := update.checkout.ResolveCommit(ctx, "refs/heads/"+update.repo.Branch)
	if err != nil || tip == "" {
		return err
	}
	for _, included := range []string{update.repo.BranchHead(), update.From} {
		if isIncluded, err := update.checkout.IsAncestor(ctx, tip, included); isIncluded || err != nil {
			return err
		}
	}
	update.Notes = append(update.Notes, fmt.Sprintf("The branch %s also has commits that are not the mission's, up to %.10s. They are left out.", update.repo.Branch, tip))
	return nil
}

// selectMissingSteps returns the steps of which the branch has no copy. A commit on the branch that is not a copy of
// any step replaces one with the same trailers: the task ran twice, for example after an older backup was restored.
func (update *BranchUpdate) selectMissingSteps(ctx context.Context, steps []step) ([]step, error) {
	copies, err := update.checkout.SearchCommitMessages(ctx, update.From, update.repo.BranchHead(), "Muster-Mission: ")
	isStep := map[string]bool{}
	for _, s := range steps {
		isStep[s.getIdentity()] = true
	}
	merged := map[string]bool{}
	otherRuns := map[string]int{}
	for i := range copies {
		onBranch := step{LogEntry: &copies[i]}
		if !merged[onBranch.getIdentity()] && !isStep[onBranch.getIdentity()] {
			otherRuns[onBranch.getTrailerKey()]++
		}
		merged[onBranch.getIdentity()] = true
	}
	var missing []step
	for _, s := range steps {
		switch {
		case merged[s.getIdentity()]:
		case otherRuns[s.getTrailerKey()] > 0:
			otherRuns[s.getTrailerKey()]--
			update.Notes = append(update.Notes, fmt.Sprintf("The branch has another commit for %s, so %.10s is left out.", s.formatName(update.missionID), s.ID))
		default:
			missing = append(missing, s)
		}
	}
	return missing, err
}

// replaySteps applies steps to update.tree, and keeps those that change it in update.steps.
func (update *BranchUpdate) replaySteps(ctx context.Context, steps []step) error {
	startTree := update.tree
	for _, s := range steps {
		result, conflicts, err := update.checkout.ReplayChanges(ctx, update.tree, s.Parent, s.ID)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 {
			update.tree = startTree
			update.steps = nil
			if update.isSquashMerged(ctx, steps) {
				return nil
			}
			return &ConflictError{Task: s.getTaskID(), Reason: fmt.Sprintf("%s conflicts with %s in %s", s.formatName(update.missionID), update.Branch, job.SummarizeNames(conflicts))}
		}
		if result != update.tree {
			update.tree = result
			update.steps = append(update.steps, step{s.LogEntry, result})
		}
	}
	return nil
}

// isSquashMerged reports whether the branch already has the combined changes of steps, without a copy of each.
func (update *BranchUpdate) isSquashMerged(ctx context.Context, steps []step) bool {
	result, _, err := update.checkout.ReplayChanges(ctx, update.tree, steps[0].Parent, update.repo.BranchHead())
	return err == nil && result == update.tree && !slices.ContainsFunc(steps, step.isRevert)
}
