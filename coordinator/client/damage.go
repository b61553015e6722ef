package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

// StateDamaged is listed in place of the state of a mission whose log has lost its last records. It is never stored.
const StateDamaged mission.State = "damaged"

const refusalCheckInterval = 3 * time.Second

// ListTruncated returns the last known summary of each mission whose log has lost its last records.
func (c *Client) ListTruncated(ctx context.Context) ([]mission.Summary, error) {
	truncations, err := c.bus.ListTruncations(ctx)
	if err != nil {
		return nil, err
	}
	summaries := make([]mission.Summary, len(truncations))
	for i, truncation := range truncations {
		if err := json.Unmarshal(truncation.Summary, &summaries[i]); err != nil {
			return nil, fmt.Errorf("decode the last known summary of mission %s: %w", truncation.Mission, err)
		}
	}
	return summaries, nil
}

// WaitForRefusal polls until coordinators refuse to load a mission, as they do if its data is damaged, and returns
// that refusal. It returns nil when ctx ends.
func (c *Client) WaitForRefusal(ctx context.Context, id string) error {
	for retry.Sleep(ctx, refusalCheckInterval) == nil {
		_, err := bus.Call(ctx, c.bus, c.bus.CoordinatorAddress(), bus.OpenMission, id)
		if _, refused := errors.AsType[*job.RefusedError](err); refused {
			return err
		}
	}
	return nil
}

// MarkDamaged gives the state StateDamaged to each mission that ListTruncated returns, in a result of ListMissions.
// It adds those that are missing.
func (c *Client) MarkDamaged(ctx context.Context, summaries []mission.Summary) ([]mission.Summary, error) {
	truncated, err := c.ListTruncated(ctx)
	for _, summary := range truncated {
		summary.State = StateDamaged
		summaries = slices.DeleteFunc(summaries, func(s mission.Summary) bool { return s.ID == summary.ID })
		summaries = append(summaries, summary)
	}
	slices.SortStableFunc(summaries, func(a, b mission.Summary) int { return b.Created.Compare(a.Created) })
	return summaries, err
}
