package web

import (
	"context"
	"sync"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
)

// cachedMission keeps a mission's state between requests, so that each reads only the new records. A Report cannot
// serve this purpose, because it can lag the log by maxRefreshInterval.
type cachedMission struct {
	mu sync.Mutex
	// reader is nil before the first request, and after an error.
	reader *eventlog.Reader
}

// holdCachedMission is the source of a feed that has one value, which is evicted when the feed is idle.
func holdCachedMission(ctx context.Context, _ string, publish func(*cachedMission)) error {
	publish(&cachedMission{})
	<-ctx.Done()
	return context.Cause(ctx)
}

// withMission calls use with the current state of a mission, which use must not retain.
func (s *server) withMission(ctx context.Context, missionID string, use func(*mission.Mission) error) error {
	cached, err := s.missionCache.subscribe(ctx, missionID).waitForValue(ctx)
	if err != nil {
		return err
	}
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.reader == nil || cached.reader.CatchUp(ctx) != nil {
		cached.reader, err = s.client.OpenMission(ctx, missionID)
	}
	if err != nil {
		cached.reader = nil
		return err
	}
	return use(cached.reader.Mission)
}

// checkTaskExists returns an error with the status 404 if the mission has no task taskID.
func (s *server) checkTaskExists(ctx context.Context, missionID, taskID string) error {
	return s.withMission(ctx, missionID, func(m *mission.Mission) error {
		if m.Task(taskID) == nil {
			return newTaskNotFoundError(missionID, taskID)
		}
		return nil
	})
}
