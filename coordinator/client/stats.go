package client

import (
	"context"
	"log/slog"
	"slices"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
)

// GetStats aggregates the missions of the repositories repoIDs, or of all repositories if there are none. It includes
// missions that gc has deleted, and replays only those whose stored digest is missing or stale.
func (c *Client) GetStats(ctx context.Context, repoIDs ...string) (stats.Stats, error) {
	digests, err := stats.LoadDigests(ctx, c.bus)
	if err != nil {
		return stats.Stats{}, err
	}
	outcomes, err := c.computeDigests(ctx, func(s mission.Summary) bool {
		return (len(repoIDs) == 0 || RepositoryIDs(repoIDs).HasMission(s)) && (!s.IsQuiescent || digests[s.ID].Fingerprint != stats.ComputeFingerprint(s))
	})
	for _, o := range outcomes {
		digests[o.ID] = o.Digest
	}
	return stats.Aggregate(digests, repoIDs...), err
}

// RebuildStats recomputes the digest of every mission that has a log.
func (c *Client) RebuildStats(ctx context.Context) error {
	_, err := c.computeDigests(ctx, func(mission.Summary) bool { return true })
	return err
}

// computeDigests replays the missions that include selects, and stores the outcomes of those that are quiescent.
func (c *Client) computeDigests(ctx context.Context, include func(mission.Summary) bool) (outcomes []stats.Outcome, err error) {
	summaries, err := c.ListMissions(ctx)
	if err != nil {
		return nil, err
	}
	summaries = slices.DeleteFunc(summaries, func(s mission.Summary) bool { return s.CheckedMissionID != "" || !include(s) })
	var quiescent []stats.Outcome
	recordEvents := func(r *eventlog.Replayed[stats.Ledger], events []mission.Event) {
		r.Collected.RecordEvents(&r.Mission, events)
	}
	if err := eventlog.ReplayAll(ctx, c.bus, summaries, recordEvents, func(r *eventlog.Replayed[stats.Ledger]) error {
		if r.Err != nil {
			slog.Warn("the statistics omit a mission whose log cannot be replayed", "mission", r.Summary.ID, "error", r.Err)
			return nil //nolint:nilerr // one damaged log must not hide the others
		}
		outcome := r.Collected.BuildOutcome(&r.Mission)
		outcomes = append(outcomes, outcome)
		if r.Mission.IsQuiescent() {
			quiescent = append(quiescent, outcome)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return outcomes, stats.SaveOutcomes(ctx, c.bus, quiescent...)
}
