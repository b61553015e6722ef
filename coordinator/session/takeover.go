package session

import (
	"context"
	"time"

	"github.com/muster/muster/shared/retry"
)

const hubPollInterval = 100 * time.Millisecond

// withHubWatch returns a context that is cancelled when hasHubEnded returns true.
func withHubWatch(ctx context.Context, hasHubEnded func() bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for ctx.Err() == nil && !hasHubEnded() {
			_ = retry.Sleep(ctx, hubPollInterval) // the loop condition checks ctx
		}
	}()
	return ctx, cancel
}

// takeOverMission reconnects after the hub has exited. Unless a new hub has started, it creates the coordinator and
// the roles that the run would have had without a hub.
func (r *Run) takeOverMission(ctx context.Context) error {
	s := r.session
	if err := s.reconnect(ctx); err != nil {
		return err
	}
	r.isNew = false
	r.mission = nil
	if !s.isEmbedded() {
		return nil
	}
	if r.watchOnly {
		s.manager.notifyf("The hub has ended. The mission continues with muster serve or muster resume %s.", r.missionID)
		return nil
	}
	s.manager.notifyf("The hub has ended, so this command takes the mission over.")
	m, err := s.LoadMission(ctx, r.missionID)
	if err != nil {
		return err
	}
	r.mission = m
	if err := s.EnsureCoordinator(ctx); err != nil {
		return err
	}
	return r.prepareRoles(ctx, getMissionRequirements(m, mayRunOnResume))
}
