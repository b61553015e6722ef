package client

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// ListMissions returns the summary of every mission, newest first.
func (c *Client) ListMissions(ctx context.Context) ([]mission.Summary, error) {
	encoded, err := c.bus.ListSummaries(ctx)
	if err != nil {
		return nil, err
	}
	summaries := make([]mission.Summary, len(encoded))
	for i, data := range encoded {
		if err := json.Unmarshal(data, &summaries[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(summaries, func(a, b mission.Summary) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return summaries, nil
}

// GetSummary returns the current summary of one mission, without reading its events.
func (c *Client) GetSummary(ctx context.Context, missionID string) (mission.Summary, error) {
	var summary mission.Summary
	_, data, err := c.bus.GetLogEnd(ctx, missionID)
	if err != nil {
		return summary, err
	}
	err = json.Unmarshal(data, &summary)
	return summary, err
}

// ResolveMissionID returns the id that starts with prefix. It refuses a prefix that matches no mission or several.
func (c *Client) ResolveMissionID(ctx context.Context, prefix string) (string, error) {
	prefix = strings.ToLower(prefix)
	if len(prefix) == idLength && job.IsValidID(prefix) {
		if _, _, err := c.bus.GetLogEnd(ctx, prefix); err == nil {
			return prefix, nil
		}
	}
	summaries, err := c.ListMissions(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, summary := range summaries {
		if strings.HasPrefix(summary.ID, prefix) {
			ids = append(ids, summary.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", job.Refusef("there is no mission %q; muster list --all lists the missions", prefix)
	case 1:
		return ids[0], nil
	}
	return "", job.Refusef("%q matches several missions: %s; use a longer prefix", prefix, job.SummarizeNames(ids))
}

// FindLatestMission returns the id of author's newest mission in a repository. An empty author matches every mission.
func (c *Client) FindLatestMission(ctx context.Context, repo RepositoryIDs, author string) (string, error) {
	summaries, err := c.ListMissions(ctx)
	if err != nil {
		return "", err
	}
	for _, summary := range summaries {
		if repo.HasMission(summary) && summary.CheckedMissionID == "" && (author == "" || summary.Author == author) {
			return summary.ID, nil
		}
	}
	return "", job.Refusef("you have no mission in this repository: start one with muster run, or name one from muster list --all")
}
