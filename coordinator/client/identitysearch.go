package client

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
)

// identitySearch holds the evidence from which the former ids of a checkout are inferred.
type identitySearch struct {
	checkout  *checkout.Checkout
	current   checkoutRecord
	records   map[string]repositoryRecord
	summaries []mission.Summary
}

func (c *Client) newIdentitySearch(ctx context.Context, userCheckout *checkout.Checkout) (*identitySearch, error) {
	documents, err := c.bus.ListDocuments(ctx, strings.TrimSuffix(repositoryPrefix, "."))
	if err != nil {
		return nil, err
	}
	search := &identitySearch{checkout: userCheckout, current: checkoutRecord{GitDir: userCheckout.GetGitDir()}, records: map[string]repositoryRecord{}}
	for _, document := range documents {
		search.records[strings.TrimPrefix(document.Name, repositoryPrefix)] = decodeRepositoryRecord(document.Data)
	}
	_, search.current.Author, _ = userCheckout.GetAuthor(ctx) // empty if git has no configured identity
	search.current.Commit, err = userCheckout.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	search.summaries, err = c.ListMissions(ctx)
	return search, err
}

// findPredecessors returns the other ids that the checkout may have had, and of which it holds a commit. They are its
// path id, the ids under which it was recorded, and those of the missions whose refs it has.
func (s *identitySearch) findPredecessors(ctx context.Context) ([]string, error) {
	fetchedMissions, err := s.listFetchedMissions(ctx)
	if err != nil {
		return nil, err
	}
	// commits has the commits that would confirm each candidate id.
	commits := map[string][]string{}
	for id, record := range s.records {
		for _, earlier := range record.Checkouts {
			if earlier.matchesCheckout(s.current) {
				commits[id] = append(commits[id], earlier.Commit)
			}
		}
	}
	pathID := s.checkout.GetPathID()
	for _, summary := range s.summaries {
		for _, id := range slices.AppendSeq([]string{summary.Repo}, maps.Keys(summary.OtherRepos)) {
			if id == pathID || commits[id] != nil || fetchedMissions[summary.ID] {
				commits[id] = append(commits[id], summary.GetBaseCommit(id))
			}
		}
	}
	delete(commits, s.checkout.ID)
	allCommits := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(commits))...), func(commit string) bool { return commit == "" })
	present, err := s.checkout.FindCommits(ctx, allCommits...)
	maps.DeleteFunc(commits, func(_ string, candidates []string) bool {
		return !slices.ContainsFunc(candidates, func(commit string) bool { return present[commit] })
	})
	return slices.Sorted(maps.Keys(commits)), err
}

// listFetchedMissions returns the ids of the missions that have checkpoints in the checkout.
func (s *identitySearch) listFetchedMissions(ctx context.Context) (map[string]bool, error) {
	const prefix = "refs/muster/"
	refs, err := s.checkout.ReadRefs(ctx, prefix)
	missions := map[string]bool{}
	for name := range refs {
		id, _, _ := strings.Cut(strings.TrimPrefix(name, prefix), "/")
		missions[id] = true
	}
	return missions, err
}

// wasCopied reports whether the lessons of a predecessor reach the current id without a copy. Copying them a
// second time would restore deleted lessons.
func (s *identitySearch) wasCopied(id string, predecessors []string) bool {
	if slices.ContainsFunc(s.records[id].Checkouts, func(r checkoutRecord) bool { return r.matchesCheckout(s.current) }) {
		return false
	}
	return slices.ContainsFunc(append([]string{s.checkout.ID}, predecessors...), func(successor string) bool {
		return slices.Contains(s.records[successor].FormerIDs, id)
	})
}
