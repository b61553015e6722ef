package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// FindMissionID resolves a mission id or its prefix. An empty prefix selects the user's latest mission in the current repository.
func (s *Session) FindMissionID(ctx context.Context, prefix string) (string, error) {
	if prefix != "" {
		return s.ResolveMissionID(ctx, prefix)
	}
	current, err := s.manager.FindCheckout(ctx)
	if err != nil {
		return "", job.Refusef("no mission was named, and %v", err)
	}
	_, email, _ := current.GetAuthor(ctx) // if git has no identity, the mission of any author matches
	repoIDs, err := s.IdentifyRepository(ctx, current)
	if err != nil {
		return "", err
	}
	return s.FindLatestMission(ctx, repoIDs, email)
}

// GetRepositoryFilter returns the ids of the current repository. It returns nil, which selects all repositories,
// if allRepositories is set or there is no current repository.
func (s *Session) GetRepositoryFilter(ctx context.Context, allRepositories bool) (client.RepositoryIDs, error) {
	current, _ := s.manager.FindCheckout(ctx)
	if current == nil || allRepositories {
		return nil, nil
	}
	return s.IdentifyRepository(ctx, current)
}

// ListVisibleMissions returns the missions that match GetRepositoryFilter, newest first, with damaged ones marked.
func (s *Session) ListVisibleMissions(ctx context.Context, allRepositories bool) ([]mission.Summary, error) {
	summaries, err := s.ListMissions(ctx)
	if err != nil {
		return nil, err
	}
	summaries, err = s.MarkDamaged(ctx, summaries)
	if err != nil {
		return nil, err
	}
	repoIDs, err := s.GetRepositoryFilter(ctx, allRepositories)
	if err != nil || repoIDs == nil {
		return summaries, err
	}
	return slices.DeleteFunc(summaries, func(summary mission.Summary) bool { return !repoIDs.HasMission(summary) }), nil
}

// FindCheckouts returns the local checkout of each repository of m, or nil for one that is not found.
func (s *Session) FindCheckouts(ctx context.Context, m *mission.Mission) client.Checkouts {
	current, _ := s.manager.FindCheckout(ctx) // outside a repository, only repositories with a recorded path are found
	return client.FindCheckouts(ctx, m, current)
}

// FindCheckoutsToUpdate is FindCheckouts, with a notice for each repository whose branch therefore cannot be updated.
func (s *Session) FindCheckoutsToUpdate(ctx context.Context, m *mission.Mission) client.Checkouts {
	checkouts := s.FindCheckouts(ctx, m)
	for i, repo := range m.Repos {
		if checkouts[i] == nil && !m.PlanOnly {
			s.manager.notifyf("%s has no checkout here. Run muster fetch %s in it to get its branch.", cmp.Or(repo.Name, "The mission's repository"), m.ID)
		}
	}
	return checkouts
}
