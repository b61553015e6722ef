// Package branchmerge merges a mission's result into the branches that the user has checked out.
//
// Prepare writes the replayed trees, their commits and their signatures as loose objects. RunGate then tests each
// tree that the mission's gate has not tested. Apply moves the branches only after every repository has passed both.
package branchmerge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// Merge has the prepared update for each of a mission's repositories.
type Merge struct {
	mission *mission.Mission
	Updates []*BranchUpdate
}

// ConflictError means that the result cannot be merged into the branch in its current state.
type ConflictError struct {
	// Task is the id of the task that causes the conflict, if that is known.
	Task   string
	Reason string
	// Detail is the gate's output.
	Detail string
}

func (e *ConflictError) Error() string { return e.Reason }

// Prepare writes the new commits. It moves no ref, and changes files only to roll back an interrupted merge.
func Prepare(ctx context.Context, m *mission.Mission, checkouts client.Checkouts) (*Merge, error) {
	merge := &Merge{mission: m}
	for i, r := range m.Repos {
		update := &BranchUpdate{Repo: r.Name, missionID: m.ID, repo: r, checkout: checkouts[i]}
		merge.Updates = append(merge.Updates, update)
		if update.isReadOnly() {
			head, err := update.checkout.ResolveCommit(ctx, "HEAD")
			if err != nil {
				return nil, update.wrapError(err)
			}
			update.From = cmp.Or(head, r.Base)
			update.To = update.From
		}
	}
	// writeCommits is last, since signing may prompt for a passphrase.
	stages := []func(*BranchUpdate, context.Context) error{
		(*BranchUpdate).recoverCheckout,
		(*BranchUpdate).resolveBranch,
		(*BranchUpdate).planCommits,
		(*BranchUpdate).noteForeignCommits,
		(*BranchUpdate).checkUncommittedFiles,
		(*BranchUpdate).writeCommits,
	}
	for _, stage := range stages {
		if err := merge.forEachUpdate(ctx, stage); err != nil {
			return nil, err
		}
	}
	return merge, nil
}

func (merge *Merge) forEachUpdate(ctx context.Context, action func(*BranchUpdate, context.Context) error) error {
	for _, update := range merge.Updates {
		if update.isReadOnly() {
			continue
		}
		if err := action(update, ctx); err != nil {
			return update.wrapError(err)
		}
	}
	return nil
}

// Apply moves the branches, and updates their working trees.
func (merge *Merge) Apply(ctx context.Context) error {
	if err := merge.forEachUpdate(ctx, (*BranchUpdate).verifyUnchanged); err != nil {
		return err
	}
	var moved []string
	for _, update := range merge.Updates {
		if update.From == update.To {
			continue
		}
		if err := update.checkout.AdvanceBranch(ctx, update.Branch, update.From, update.To, "muster: merge mission "+merge.mission.ID); err != nil {
			if len(moved) > 0 {
				err = errors.Join(err, fmt.Errorf("the result is already in %s, and muster merge will do the rest", job.SummarizeNames(moved)))
			}
			return update.wrapError(err)
		}
		moved = append(moved, update.Repo)
	}
	return nil
}
