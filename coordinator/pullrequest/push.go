package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

const maxGitAttempts = 5

// retryGit retries an operation on the remote after transient errors. The last of those becomes an *UnavailableError.
func (r *repo) retryGit(ctx context.Context, operation func() error) error {
	policy := retry.Policy{Delay: initialRetryDelay, MaxDelay: maxRetryDelay, Jitter: retryJitter, MaxAttempts: maxGitAttempts}
	policy.IsRetryable = func(err error) bool {
		isTransient := isTransientGitError(err)
		if isTransient {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			r.Logf("Trying again, since %s", reason)
		}
		return isTransient
	}
	err := retry.Do(ctx, policy, operation)
	if isTransientGitError(err) {
		return &UnavailableError{err}
	}
	return err
}

func isTransientGitError(err error) bool {
	_, isTransient := errors.AsType[*checkout.TransientError](err)
	return isTransient
}

func (r *repo) listRemoteBranches(ctx context.Context) (branches map[string]string, err error) {
	err = r.retryGit(ctx, func() (err error) {
		branches, err = r.remote.ListBranches(ctx)
		return err
	})
	return branches, err
}

// branchContains reports whether the remote's branch contains commit.
func (r *repo) branchContains(ctx context.Context, branches map[string]string, branch, commit string) (bool, error) {
	tip := branches[branch]
	if tip == "" || tip == commit {
		return tip != "", nil
	}
	if err := r.retryGit(ctx, func() error { return r.remote.FetchBranch(ctx, branch, tip) }); err != nil {
		return false, err
	}
	return r.checkout.IsAncestor(ctx, commit, tip)
}

// pushBranch pushes head unless the remote's branch contains it. ahead is true if that branch has later commits.
func (r *repo) pushBranch(ctx context.Context, branches map[string]string, branch, head string) (ahead bool, err error) {
	tip := branches[branch]
	if contained, err := r.branchContains(ctx, branches, branch, head); contained || err != nil {
		return contained && tip != head, err
	}
	if tip != "" {
		if behind, err := r.checkout.IsAncestor(ctx, tip, head); err != nil || !behind {
			return false, cmp.Or(err, fmt.Errorf("someone else has pushed to %s, and Muster never forces a push. Their commits stay on %s, and the mission's are on your %[1]s: "+
				"combine them with git switch %[1]s && git pull --no-rebase %[2]s %[1]s && git push %[2]s %[1]s", branch, r.Remote))
		}
	}
	if err := r.retryGit(ctx, func() error { return r.remote.Push(ctx, head, branch) }); err != nil {
		return false, fmt.Errorf("the branch %s was not pushed, and its commits are safe here: %w", branch, err)
	}
	r.Logf("Pushed %s to %s, at %.10s.", branch, r.Remote, head)
	if isSigning, _ := r.checkout.IsSigningEnabled(ctx); isSigning { // an unreadable setting must not fail a completed push
		r.Logf("Its commits are not signed. If the base requires that, squash the pull request on GitHub, or use muster merge.")
	}
	return false, nil
}

// chooseBase returns the branch to merge into: the first that contains the mission's base commit, so that the pull
// request shows only the mission's commits. It fails if that commit is unpublished, unless Options.Unpushed is set.
func (r *repo) chooseBase(ctx context.Context, id string, target *mission.Target, branches map[string]string) (base string, err error) {
	start := target.Base
	isCustomBranch := !strings.HasSuffix(target.Branch, id)
	if isCustomBranch { // it may contain the commits of earlier missions
		start, err = r.checkout.FindAncestorWithoutText(ctx, start, "Muster-Mission: ")
		if err != nil {
			return "", err
		}
		start = cmp.Or(start, target.Base)
	}
	current, err := r.remote.GetPushBranch(ctx)
	if err != nil {
		return "", err
	}
	if branches[current] == "" || current == target.Branch {
		current = r.defaultBranch
	}
	if fallback := cmp.Or(r.Base, current); branches[fallback] == "" {
		return "", job.Refusef("%s has no branch %s to merge into: push it first", r.Remote, fallback)
	}
	others, err := r.remote.ListBranchesContaining(ctx, start)
	if err != nil {
		return "", err
	}
	tips := slices.DeleteFunc(slices.Sorted(maps.Keys(branches)), func(name string) bool { return branches[name] != start })
	published := false
	for _, name := range slices.Concat([]string{r.Base, r.defaultBranch, current, target.Branch}, tips, others) {
		has, err := r.branchContains(ctx, branches, name, start)
		if err != nil {
			return "", err
		}
		if has && name != target.Branch && (name == r.Base || !strings.HasPrefix(name, "muster/")) {
			return cmp.Or(r.Base, name), nil
		}
		published = published || has
		if has && isCustomBranch && name == target.Branch {
			break // the mission continues a branch of the user's, and any other branch with the commit descends from that
		}
	}
	base = cmp.Or(r.Base, current)
	if published || r.Unpushed {
		return base, nil
	}
	n, err := r.remote.CountUnpushedCommits(ctx, start, branches[base])
	return "", cmp.Or(err, job.Refusef("the mission builds on commits of yours that are not on %s (%d, up to %.10s), and a pull request would publish them: "+
		"push them first, or allow it with --include-unpushed", r.Remote, max(n, 1), start))
}
