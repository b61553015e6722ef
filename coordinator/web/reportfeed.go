package web

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/status"
)

const (
	// Building a report takes time in proportion to the mission's size. The next one waits refreshIntervalFactor
	// times as long, which limits reports to 2% of a core until the interval reaches maxRefreshInterval.
	refreshIntervalFactor = 50
	minRefreshInterval    = 150 * time.Millisecond
	// maxRefreshInterval is also the interval of a running mission without new events.
	maxRefreshInterval = 2 * time.Second
)

// refreshThrottle decides when a mission's report is rebuilt.
type refreshThrottle struct {
	lastRefresh  time.Time
	interval     time.Duration
	hasNewEvents bool
}

func (t *refreshThrottle) isDue(isQuiescent bool) bool {
	age := time.Since(t.lastRefresh)
	return age >= t.interval && (t.hasNewEvents || age >= maxRefreshInterval && !isQuiescent)
}

func (t *refreshThrottle) recordRefresh(duration time.Duration) {
	t.lastRefresh = time.Now()
	t.interval = min(max(minRefreshInterval, refreshIntervalFactor*duration), maxRefreshInterval)
	t.hasNewEvents = false
}

// followReports is the source of a mission's feed.
func (s *server) followReports(ctx context.Context, missionID string, publish func(*status.Report)) error {
	builder := status.NewReportBuilder()
	var throttle refreshThrottle
	_, err := s.client.FollowMission(ctx, missionID, func(update eventlog.Update) (bool, error) {
		m := update.Mission
		for i := range update.Events {
			builder.Apply(m, &update.Events[i])
			throttle.hasNewEvents = true
		}
		if !update.CaughtUp || !throttle.isDue(m.IsQuiescent()) {
			return false, nil
		}
		ownership := s.client.GetOwnership(ctx, m.Summary(), s.host.IsStandalone())
		start := time.Now()
		publish(builder.Build(m, s.client.GetStatus(ctx, m), ownership, time.Now()))
		throttle.recordRefresh(time.Since(start))
		return false, nil
	})
	return err
}

// getReport returns the latest report of a mission, and keeps its feed open until ctx ends.
func (s *server) getReport(ctx context.Context, missionID string) (*status.Report, error) {
	return s.reports.subscribe(ctx, missionID).waitForValue(ctx)
}
