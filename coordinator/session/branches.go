package session

import (
	"context"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
)

// UpdateBranches fetches the result of m into the local checkouts of its repositories, and returns those.
func (s *Session) UpdateBranches(ctx context.Context, m *mission.Mission) (client.Checkouts, error) {
	if err := client.RequireBranch(m); err != nil {
		return nil, err
	}
	checkouts := s.FindCheckouts(ctx, m)
	if len(checkouts) == 1 && checkouts[0] == nil {
		// The error then names the cause: there is no current repository, or it lacks the base commit.
		current, err := s.manager.FindCheckout(ctx)
		if err != nil {
			return nil, err
		}
		checkouts[0] = current
	}
	return checkouts, s.NewFetcher(checkouts).Fetch(ctx, client.GetFetchTargets(m))
}

// ListStaleBranches returns the names of the repositories whose local result branch is not at the head that m records.
func (s *Session) ListStaleBranches(ctx context.Context, m *mission.Mission) []string {
	var repoNames []string
	for i, local := range s.FindCheckouts(ctx, m) {
		repo := m.Repos[i]
		if local == nil || len(repo.Landed) == 0 || repo.Branch == "" {
			continue
		}
		localHead, _ := local.ResolveCommit(ctx, "refs/heads/"+repo.Branch) // an unreadable branch counts as stale
		if localHead != repo.BranchHead() {
			repoNames = append(repoNames, repo.Name)
		}
	}
	return repoNames
}
