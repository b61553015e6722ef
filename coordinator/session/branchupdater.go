package session

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

const (
	minFetchInterval = 2 * time.Second
	fetchTimeout     = time.Minute
	// fetchIntervalFactor is the minimum ratio of the interval to the duration of the previous fetch.
	fetchIntervalFactor = 20
)

// branchUpdater periodically fetches a running mission into the user's checkouts. A nil *branchUpdater does nothing.
type branchUpdater struct {
	fetcher *client.Fetcher
	// mutex is held for the duration of a fetch, and guards the fields below.
	mutex sync.Mutex
	// headVersion and usedCost are the mission's values at the last fetch.
	headVersion   int
	usedCost      job.Cost
	nextFetchTime time.Time
}

// newBranchUpdater returns nil if checkouts is nil.
func newBranchUpdater(c *client.Client, checkouts client.Checkouts) *branchUpdater {
	if checkouts == nil {
		return nil
	}
	return &branchUpdater{fetcher: c.NewFetcher(checkouts), nextFetchTime: time.Now().Add(minFetchInterval)}
}

// startFetchIfDue starts a background fetch if m has changed, the interval has elapsed and no fetch is in progress.
func (u *branchUpdater) startFetchIfDue(ctx context.Context, m *mission.Mission) {
	if u == nil || !u.mutex.TryLock() {
		return
	}
	startTime := time.Now()
	isUnchanged := m.HeadVersion() == u.headVersion && m.Budget.Used == u.usedCost
	if isUnchanged || startTime.Before(u.nextFetchTime) {
		u.mutex.Unlock()
		return
	}
	u.headVersion = m.HeadVersion()
	u.usedCost = m.Budget.Used
	targets := client.GetFetchTargets(m)
	go func() {
		defer u.mutex.Unlock()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		if err := u.fetcher.Fetch(ctx, targets); err != nil {
			slog.Debug("periodic branch update failed; the final fetch reports a persistent error", "error", err)
		}
		u.nextFetchTime = time.Now().Add(max(minFetchInterval, fetchIntervalFactor*time.Since(startTime)))
	}()
}

// fetchFinalState waits for a fetch in progress, and then fetches m. It does nothing if m was never read.
func (u *branchUpdater) fetchFinalState(ctx context.Context, m *mission.Mission) error {
	if u == nil || m.ID == "" {
		return nil
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.fetcher.Fetch(ctx, client.GetFetchTargets(m))
}
