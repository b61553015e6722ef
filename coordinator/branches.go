package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
)

// reserveBranches reserves the mission's result branches. It fails if a mission that has not ended holds one.
func (c *Coordinator) reserveBranches(ctx context.Context, config *mission.Config) error {
	for _, target := range config.Targets() {
		if config.PlanOnly || target.Branch == "" {
			continue
		}
		if err := c.reserveBranch(ctx, config.ID, target); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) reserveBranch(ctx context.Context, id string, target *mission.Target) error {
	holder, err := c.bus.ReserveName(ctx, []string{"branch", target.Repo, git.ComputeDigest(target.Branch)}, id,
		func(holder string, since time.Time) (bool, error) {
			_, data, err := c.log.GetLogEnd(ctx, holder)
			if errors.Is(err, bus.ErrNotFound) { // it is being created, or its creation failed
				return time.Since(since) > time.Minute, nil
			}
			if err != nil {
				return false, err
			}
			summary, err := decodeSummary(data)
			return summary.State.IsTerminal(), err
		})
	if err == nil && holder != id {
		return job.Refusef("the branch %s belongs to mission %s, which has not ended: resume or cancel that, or pick another branch", target.Branch, holder)
	}
	return err
}
