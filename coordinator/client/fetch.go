package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
	"github.com/muster/muster/shared/retry"
)

// Fetcher updates a mission's branches and checkpoint refs in the user's checkouts. It caches what it has fetched,
// so that repeated calls transfer only new commits.
type Fetcher struct{ repos []repoFetcher }

type repoFetcher struct {
	client   *Client
	checkout *checkout.Checkout
	// refs caches the values of the mission's refs. head is the last commit that was downloaded.
	refs map[string]string
	head string
}

// NewFetcher returns a Fetcher for one mission.
func (c *Client) NewFetcher(checkouts Checkouts) *Fetcher {
	f := &Fetcher{}
	for _, userCheckout := range checkouts {
		f.repos = append(f.repos, repoFetcher{client: c, checkout: userCheckout})
	}
	return f
}

func getCheckpointPrefix(missionID string) string { return "refs/muster/" + missionID + "/" }

func getStagingRef(missionID string) string { return "refs/muster/staging/" + missionID }

// StagedError reports that the branch in the repository Repo was not updated, and that the mission's commits are at Ref.
type StagedError struct {
	error
	Repo string
	Ref  string
}

// Fetch fast-forwards each result branch. It does not update a branch that is checked out, or that has commits
// of the user. In that case it updates a staging ref, and returns a StagedError.
func (f *Fetcher) Fetch(ctx context.Context, targets []FetchTarget) error {
	var errs []error
	for i := range f.repos {
		repo := &f.repos[i]
		target := targets[i]
		if repo.checkout == nil || target.branch == "" {
			continue
		}
		errs = append(errs, writeSpending(repo.checkout, target.missionID, target.spending))
		errs = append(errs, retry.Do(ctx, refRetryPolicy, func() error { return repo.fetchOnce(ctx, target) }))
	}
	return errors.Join(errs...)
}

// refUpdateError means that a ref did not have its expected value.
type refUpdateError struct{ error }

// refRetryPolicy repeats a fetch that has raced with another process that fetches the same mission.
var refRetryPolicy = retry.Policy{
	IsRetryable: func(err error) bool {
		_, isRace := errors.AsType[refUpdateError](err)
		return isRace
	},
	Delay:       50 * time.Millisecond,
	MaxAttempts: 5,
}

func (f *repoFetcher) fetchOnce(ctx context.Context, target FetchTarget) (err error) {
	prefix := getCheckpointPrefix(target.missionID)
	branch := "refs/heads/" + target.branch
	staging := getStagingRef(target.missionID)
	defer func() {
		if err != nil {
			f.refs = nil // another process may have updated them
		}
	}()
	if f.refs == nil {
		f.refs, err = f.checkout.ReadRefs(ctx, prefix, branch, staging)
		if err != nil {
			return err
		}
	}
	if err := f.downloadObjects(ctx, target, f.refs[branch], f.refs[staging]); err != nil {
		return err
	}
	desiredRefs := map[string]string{}
	for _, c := range target.checkpoints {
		desiredRefs[prefix+checkout.EscapeRefComponent(c.taskID)] = c.commit
	}
	canMove, moveErr := f.canMoveBranch(ctx, target, f.refs[branch])
	if canMove {
		desiredRefs[branch] = target.branchHead
	}
	if (moveErr != nil || target.head != target.branchHead) && !f.containsCommit(ctx, f.refs[staging], target.head) {
		desiredRefs[staging] = target.head
	}
	var updates []checkout.RefUpdate
	for name, commit := range desiredRefs {
		if f.refs[name] != commit {
			updates = append(updates, checkout.RefUpdate{Name: name, Old: f.refs[name], New: commit})
			f.refs[name] = commit
		}
	}
	if len(updates) > 0 {
		if err := f.checkout.UpdateRefs(ctx, "muster: mission "+target.missionID, updates); err != nil {
			return refUpdateError{err}
		}
	}
	if moveErr != nil {
		return &StagedError{fmt.Errorf("the branch %s was not updated: %w. The mission's work is at %s", target.branch, moveErr, staging), target.repoID, staging}
	}
	return nil
}

// containsCommit reports whether commit is tip or one of its ancestors. A staging ref is ahead of a log that
// was repaired or restored, and may then be the only ref to the later commits.
func (f *repoFetcher) containsCommit(ctx context.Context, tip, commit string) bool {
	if tip == "" || tip == commit {
		return tip == commit
	}
	contained, _ := f.checkout.IsAncestor(ctx, commit, tip) // false on an error
	return contained
}

func (f *repoFetcher) downloadObjects(ctx context.Context, target FetchTarget, have ...string) error {
	if target.head == f.head || slices.Contains(have, target.head) {
		return nil
	}
	if f.head == "" {
		if base, err := f.checkout.ResolveCommit(ctx, target.base); err != nil || base == "" {
			return cmp.Or(err, job.Refusef("this repository lacks commit %.10s, on which mission %s builds: fetch that first", target.base, target.missionID))
		}
	}
	if target.head != target.base {
		request := job.PackRequest{Repo: target.repoID, Want: target.head, Have: append(have, f.head)}
		if err := mirror.FetchPack(ctx, f.client.bus, target.missionID, request, f.checkout.Unpack); err != nil {
			return err
		}
		// The LFS objects are fetched before any ref is updated.
		if err := mirror.FetchLFSObjects(ctx, f.client.bus, f.checkout, target.missionID, cmp.Or(f.head, target.base), target.head); err != nil {
			return err
		}
	}
	f.head = target.head
	return nil
}

// canMoveBranch reports whether the branch, now at the commit current, should be fast-forwarded. If it needs an update
// that is not allowed, the error has the reason.
func (f *repoFetcher) canMoveBranch(ctx context.Context, target FetchTarget, current string) (bool, error) {
	if current == target.branchHead {
		return false, nil
	}
	if current != "" {
		isBehind, err := f.checkout.IsAncestor(ctx, current, target.branchHead)
		if err != nil {
			return false, err
		}
		if !isBehind {
			if isAhead, err := f.checkout.IsAncestor(ctx, target.branchHead, current); isAhead || err != nil {
				return false, err
			}
			return false, errors.New("it has commits that are not the mission's")
		}
	}
	directory, err := f.checkout.FindBranchWorktree(ctx, target.branch)
	if directory != "" {
		return false, fmt.Errorf("it is checked out in %s; switch to another branch there, and run muster fetch", directory)
	}
	return err == nil, err
}
