package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// DescribeMissingWork returns the reason why the branches lack some of the work of m, or "" if they have all of it.
// It ignores tasks that a user rolled back, and those that isOptional selects. isOptional may be nil.
func DescribeMissingWork(m *mission.Mission, isOptional func(taskID string) bool) string {
	if m.State == mission.StateSucceeded {
		return ""
	}
	var missing []string
	hasOptionalMissing := false
	for _, t := range m.Tasks {
		switch {
		case t.State == mission.TaskLanded, t.State == mission.TaskUnchanged, t.State == mission.TaskReverted && t.Failure == nil, t.IsWithdrawn():
		case isOptional != nil && isOptional(t.ID()):
			hasOptionalMissing = true
		default:
			missing = append(missing, fmt.Sprintf("%s (%s)", t.ID(), t.State))
		}
	}
	switch {
	case len(missing) > 0:
		return "these tasks did not land: " + job.SummarizeNames(missing)
	case hasOptionalMissing && (m.Failure == nil || m.WasAborted()):
		return ""
	case m.Failure != nil:
		return m.Failure.Reason
	}
	return "it is " + string(m.State)
}

// RequireBranch refuses a mission that has no result branch.
func RequireBranch(m *mission.Mission) error {
	if m.PlanOnly || m.Branch == "" {
		return job.Refusef("mission %s only made a plan or checked a merge, so it has no branch: name another from muster list", m.ID)
	}
	return nil
}

// FetchAllRepos fetches the commits of m into every checkout, before a merge or a pull request. It refuses a nil checkout.
func (c *Client) FetchAllRepos(ctx context.Context, m *mission.Mission, checkouts Checkouts) error {
	if err := RequireBranch(m); err != nil {
		return err
	}
	for i, r := range m.Repos {
		if checkouts[i] == nil {
			return job.Refusef("%sthe repository of mission %s has no local checkout: run this command in it", FormatRepoPrefix(&r.Target), m.ID)
		}
		// A StagedError is ignored, because the commits have been fetched even if the branch was not updated.
		single := make(Checkouts, len(checkouts))
		single[i] = checkouts[i]
		err := c.NewFetcher(single).Fetch(ctx, GetFetchTargets(m))
		if _, isStaged := errors.AsType[*StagedError](err); err != nil && !isStaged {
			return err
		}
	}
	return nil
}

// DownloadHead adds the last landed commit of r to userCheckout, without updating any ref.
func (c *Client) DownloadHead(ctx context.Context, missionID string, r *mission.Repo, userCheckout *checkout.Checkout) error {
	f := repoFetcher{client: c, checkout: userCheckout}
	return f.downloadObjects(ctx, FetchTarget{missionID: missionID, repoID: r.Repo, base: r.Base, head: r.Head})
}
