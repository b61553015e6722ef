package branchmerge

import (
	"context"
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// BranchUpdate moves the current branch of one repository from the commit From to the commit To, which may be equal.
type BranchUpdate struct {
	Repo   string `json:"repo,omitempty"`
	Branch string `json:"branch"`
	From   string `json:"from"`
	To     string `json:"head"`
	// Commits is the number of commits that are added to the branch.
	Commits int `json:"commits"`
	// Replayed is true if the resulting tree differs from the one that passed the mission's gate.
	Replayed bool `json:"replayed"`
	Signed   bool `json:"signed"`
	// Notes describe effects that the user might not expect.
	Notes []string `json:"notes,omitempty"`

	missionID string
	repo      *mission.Repo
	checkout  *checkout.Checkout
	// steps are committed in order on top of the commit onto, and result in tree.
	steps []step
	onto  string
	tree  string
}

// isReadOnly reports whether this is one of several repositories and has no result. Its state is then not checked.
func (update *BranchUpdate) isReadOnly() bool { return update.Repo != "" && !update.repo.HasResult() }

func (update *BranchUpdate) wrapError(err error) error {
	if update.Repo == "" {
		return err
	}
	return fmt.Errorf("%s: %w", update.Repo, err)
}

func (update *BranchUpdate) recoverCheckout(ctx context.Context) error {
	rolledBack, err := update.checkout.RecoverMerge(ctx)
	if rolledBack {
		update.Notes = append(update.Notes, "An earlier merge was interrupted, and was rolled back first.")
	}
	return err
}

// resolveBranch sets Branch and From from the checkout's HEAD.
func (update *BranchUpdate) resolveBranch(ctx context.Context) error {
	operation, err := update.checkout.DetectOperationInProgress(ctx)
	if err != nil {
		return err
	}
	if operation != "" {
		return job.Refusef("a %s is under way: finish or abort it first", operation)
	}
	update.Branch, err = update.checkout.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if update.Branch == "" {
		return job.Refusef("HEAD is detached: switch to the branch that should get the result")
	}
	update.From, err = update.checkout.ResolveCommit(ctx, "HEAD")
	if err == nil && update.From == "" {
		return job.Refusef("the branch %s has no commit yet: switch to the branch that should get the result", update.Branch)
	}
	return err
}

func (update *BranchUpdate) checkUncommittedFiles(ctx context.Context) error {
	files, err := update.checkout.ListOverwrittenFiles(ctx, update.From, update.tree)
	if len(files) > 0 {
		return &ConflictError{Reason: "it would overwrite your uncommitted " + job.SummarizeNames(files) + ": commit, stash or move that first"}
	}
	return err
}

func (update *BranchUpdate) writeCommits(ctx context.Context) (err error) {
	update.To = update.onto
	for _, s := range update.steps {
		update.To, err = update.checkout.RewriteCommit(ctx, s.LogEntry, s.resultTree, update.To, update.Signed)
		if err != nil {
			if update.Signed {
				return fmt.Errorf("your git is set to sign commits, and could not: %w", err)
			}
			return err
		}
	}
	return nil
}

// verifyUnchanged fails if the branch or the working tree has changed since Prepare in a way that affects the merge.
func (update *BranchUpdate) verifyUnchanged(ctx context.Context) error {
	current := &BranchUpdate{checkout: update.checkout}
	if err := current.resolveBranch(ctx); err != nil {
		return err
	}
	if current.Branch != update.Branch || current.From != update.From {
		return &ConflictError{Reason: "the branch " + update.Branch + " was moved or left meanwhile: run muster merge again"}
	}
	return update.checkUncommittedFiles(ctx)
}
