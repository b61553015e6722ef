package client

import (
	"context"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
)

// OpenMission returns a reader at the end of a mission's log, for a caller that keeps the mission up to date itself.
func (c *Client) OpenMission(ctx context.Context, missionID string) (*eventlog.Reader, error) {
	return eventlog.Open(ctx, c.bus, missionID)
}

// LoadMission returns the current state of a mission.
func (c *Client) LoadMission(ctx context.Context, missionID string) (*mission.Mission, error) {
	reader, err := c.OpenMission(ctx, missionID)
	return c.releaseReader(reader, err)
}

// RefreshMission returns the current state of m, which the caller must not use afterwards. If m is the mission that
// c returned last, it is updated in place and only the new records are read.
func (c *Client) RefreshMission(ctx context.Context, m *mission.Mission) (*mission.Mission, error) {
	reader := c.acquireReader(m)
	if reader == nil {
		return c.LoadMission(ctx, m.ID)
	}
	err := reader.CatchUp(ctx)
	return c.releaseReader(reader, err)
}

// FollowMission passes every record of a mission to visit, from the first, and waits for new ones until visit
// returns stop. It returns the last state that it reached, also with an error.
func (c *Client) FollowMission(ctx context.Context, missionID string, visit func(eventlog.Update) (stop bool, err error)) (*mission.Mission, error) {
	reader := eventlog.NewReader(c.bus, missionID)
	err := reader.Follow(ctx, visit)
	return c.releaseReader(reader, err)
}

// FollowFrom is FollowMission for a caller that has loaded m and needs no earlier events. Like RefreshMission,
// it may update m in place.
func (c *Client) FollowFrom(ctx context.Context, m *mission.Mission, visit func(eventlog.Update) (stop bool, err error)) (*mission.Mission, error) {
	reader := c.acquireReader(m)
	var err error
	if reader == nil {
		reader, err = c.OpenMission(ctx, m.ID)
	}
	if err != nil {
		return m, err
	}
	err = reader.Follow(ctx, visit)
	return c.releaseReader(reader, err)
}

// acquireReader takes exclusive ownership of the reader that produced m. It returns nil if c no longer has it.
func (c *Client) acquireReader(m *mission.Mission) *eventlog.Reader {
	reader := c.idleReader.Load()
	if reader == nil || reader.Mission != m || !c.idleReader.CompareAndSwap(reader, nil) {
		return nil
	}
	return reader
}

// releaseReader returns the reader's mission and readErr. It retains the reader unless readErr has made it unusable.
func (c *Client) releaseReader(reader *eventlog.Reader, readErr error) (*mission.Mission, error) {
	m := reader.Mission
	if readErr == nil {
		c.idleReader.Store(reader)
	}
	return m, readErr
}
