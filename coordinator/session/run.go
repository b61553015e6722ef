package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
)

const (
	// interruptTimeout limits the request that records an interrupt.
	interruptTimeout = 5 * time.Second
	// shutdownTimeout limits the final requests and the final fetch of a run that was cancelled or has failed.
	shutdownTimeout = 10 * time.Second
)

// Run is a mission that a session follows, and the roles that the session runs for it.
type Run struct {
	session   *Session
	options   RunOptions
	missionID string
	// mission is the state that the caller had loaded, or nil. Wait continues from it, and may update it in place.
	mission *mission.Mission
	// roles is empty in fleet mode.
	roles []Role
	// checkouts are the repositories whose branches the run updates. If it is nil, the run also sends no
	// resume request and shows no prompt.
	checkouts client.Checkouts
	// isNew is true if the session has just submitted the mission, so the view displays all of its events.
	isNew bool
	// watchOnly prevents a takeover from starting roles.
	watchOnly bool
}

// prepareRoles creates the roles that meet requirements, if the session is in embedded mode.
func (r *Run) prepareRoles(ctx context.Context, requirements roleRequirements) (err error) {
	if r.session.isEmbedded() {
		r.roles, err = createRoles(ctx, r.session.manager.config.Launcher, r.options.Roles, requirements)
	}
	return err
}

// Wait runs the roles, displays progress and updates the branches until the mission is quiescent or ctx is done.
// If the session's hub exits, Wait takes the mission over. The result is never nil: after an error it is the
// last known state, or a mission with an empty ID if none was read.
func (r *Run) Wait(ctx context.Context) (*mission.Mission, error) {
	if r.mission != nil {
		if err := r.synchronizeMission(ctx); err != nil {
			return r.mission, err
		}
	}
	for {
		hubCtx, stopWatching := withHubWatch(ctx, r.session.bus.HasHubEnded)
		m, err := r.followMission(hubCtx)
		hubEnded := hubCtx.Err() != nil || r.session.bus.HasHubEnded()
		stopWatching()
		if err == nil || ctx.Err() != nil || !hubEnded {
			return m, err
		}
		if err := r.takeOverMission(ctx); err != nil {
			return m, err
		}
	}
}

// synchronizeMission reads the records that were appended since r.mission was loaded, and reconciles the log with the refs.
func (r *Run) synchronizeMission(ctx context.Context) (err error) {
	r.mission, err = r.session.RefreshMission(ctx, r.mission)
	if err != nil {
		return err
	}
	r.mission, err = r.session.reconcileRefs(ctx, r.mission, r.checkouts)
	return err
}

// followLog calls visit for each record of a new mission, and otherwise for each record after the current state.
func (r *Run) followLog(ctx context.Context, visit func(eventlog.Update) (stop bool, err error)) (*mission.Mission, error) {
	if r.isNew {
		return r.session.FollowMission(ctx, r.missionID, visit)
	}
	m := r.mission
	if m == nil {
		var err error
		m, err = r.session.LoadMission(ctx, r.missionID)
		if err != nil {
			return m, err
		}
	}
	return r.session.FollowFrom(ctx, m, visit)
}

// followMission is Wait for the lifetime of one connection.
func (r *Run) followMission(ctx context.Context) (*mission.Mission, error) {
	s := r.session
	runCtx, stop := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	if len(r.roles) > 0 {
		s.coordinator.SuperviseMission(r.missionID)
	}
	for _, role := range r.roles {
		group.Go(func() { stop(role(runCtx, s.getRoleConnection())) })
	}
	if r.checkouts != nil {
		group.Go(func() { stop(s.WaitForRefusal(runCtx, r.missionID)) })
	}
	view := r.openView()
	updater := newBranchUpdater(s.Client, r.checkouts)
	m, err := r.followLog(runCtx, func(update eventlog.Update) (bool, error) {
		view.ShowUpdate(runCtx, update)
		if !update.CaughtUp {
			return false, nil
		}
		updater.startFetchIfDue(runCtx, update.Mission)
		// The user has asked for the mission to run, even if another process that ran it was interrupted.
		if update.Mission.Interrupted && r.checkouts != nil {
			return false, s.Resume(runCtx, client.ResumeRequest{Mission: update.Mission, Checkouts: r.checkouts})
		}
		busy := view.PromptUser(runCtx, update.Mission)
		return !busy && update.Mission.IsQuiescent(), nil
	})
	if errors.Is(err, context.Canceled) { // a read that runCtx interrupted does not report the role's error
		err = cmp.Or(context.Cause(runCtx), err)
	}
	view.Close()
	stop(nil)
	if ctx.Err() != nil && len(r.roles) > 0 {
		err = errors.Join(err, r.recordInterrupt(ctx))
		s.manager.notifyf("Stopping.")
	}
	group.Wait()
	return r.finishRun(ctx, m, err, updater)
}

func (r *Run) openView() View {
	if r.options.NewView == nil {
		return nopView{}
	}
	return r.options.NewView(ViewOptions{Session: r.session, MissionID: r.missionID, AllowPrompts: r.checkouts != nil})
}

// recordInterrupt prevents a hub that starts later from running the mission. ctx is already cancelled.
func (r *Run) recordInterrupt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptTimeout)
	defer cancel()
	return r.session.Interrupt(ctx, client.InterruptRequest{MissionID: r.missionID})
}

// finishRun does the final fetch, after the roles have stopped. If runErr is not nil, it first applies CancelOnExit,
// and reloads m to include the results that jobs reported while they stopped.
func (r *Run) finishRun(ctx context.Context, m *mission.Mission, runErr error, updater *branchUpdater) (*mission.Mission, error) {
	s := r.session
	shutdownCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	if runErr != nil {
		timer := time.AfterFunc(shutdownTimeout, cancel)
		defer timer.Stop()
		if ctx.Err() != nil && r.options.CancelOnExit && !s.bus.HasHubEnded() {
			runErr = errors.Join(runErr, s.Cancel(shutdownCtx, client.CancelRequest{MissionID: r.missionID}))
		}
		if latest, err := s.LoadMission(shutdownCtx, r.missionID); err == nil {
			m = latest
		}
	}
	return m, errors.Join(runErr, updater.fetchFinalState(shutdownCtx, m))
}
