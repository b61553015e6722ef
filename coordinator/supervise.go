package coordinator

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/retry"
)

const (
	missionSweepInterval = 200 * time.Millisecond
	fleetSweepInterval   = 2 * time.Second
	// sweepRetryDelay replaces the interval after a sweep has failed.
	sweepRetryDelay = 5 * time.Second
)

// SuperviseMission takes a mission over whenever it has work to do and no owner.
func (c *Coordinator) SuperviseMission(id string) {
	c.startSweeps(missionSweepInterval, func() error {
		if c.ownsMission(id) {
			return nil
		}
		_, encodedSummary, err := c.log.GetLogEnd(c.ctx, id)
		if err != nil {
			return err
		}
		summary, err := decodeSummary(encodedSummary)
		if err != nil || summary.IsQuiescent {
			return err
		}
		return c.ensureOwner(c.ctx, id)
	})
}

// SuperviseAllMissions takes over every mission that has work to do and no owner, unless it was interrupted.
func (c *Coordinator) SuperviseAllMissions() {
	c.startSweeps(fleetSweepInterval, func() error {
		summaries, err := c.bus.ListSummaries(c.ctx)
		for _, encodedSummary := range summaries {
			summary, decodeErr := decodeSummary(encodedSummary)
			err = errors.Join(err, decodeErr)
			if decodeErr == nil && !summary.IsQuiescent && !summary.Interrupted && !c.ownsMission(summary.ID) {
				// The ping of a suspended owner takes seconds to time out, which must not delay the other missions.
				c.goroutines.Go(func() { c.logError("a mission could not be taken over", c.ensureOwner(c.ctx, summary.ID)) })
			}
		}
		return err
	})
}

// startSweeps calls sweep periodically until the coordinator stops.
func (c *Coordinator) startSweeps(interval time.Duration, sweep func() error) {
	c.goroutines.Go(func() {
		for c.ctx.Err() == nil {
			delay := interval
			if err := sweep(); err != nil {
				c.logError("missions could not be taken over", err)
				delay = sweepRetryDelay
			}
			_ = retry.Sleep(c.ctx, delay)
		}
	})
}

func decodeSummary(data []byte) (mission.Summary, error) {
	var summary mission.Summary
	err := json.Unmarshal(data, &summary)
	return summary, err
}
