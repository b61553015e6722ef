package session

import (
	"context"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec"
)

// RunOptions configure how a session runs and follows a mission.
type RunOptions struct {
	// Roles configures the worker and the planner that the session starts in embedded mode.
	Roles RoleOptions
	// CancelOnExit cancels the mission if the context of Run.Wait is cancelled.
	CancelOnExit bool
	// NewView creates the progress display. If it is nil, progress is not displayed.
	NewView ViewFactory
}

// Runner starts and continues missions in one session.
type Runner struct {
	session *Session
	options RunOptions
}

// NewRunner returns a runner that uses s.
func (s *Session) NewRunner(options RunOptions) *Runner { return &Runner{session: s, options: options} }

// Client returns the session's current client.
func (r *Runner) Client() *client.Client { return r.session.Client }

// Start submits draft. The caller must call Wait on the result.
func (r *Runner) Start(ctx context.Context, draft *submission.Draft) (*Run, error) {
	s := r.session
	config := &draft.Config
	run := &Run{session: s, options: r.options, missionID: config.ID, checkouts: draft.Checkouts, isNew: true}
	if err := s.EnsureCoordinator(ctx); err != nil {
		return nil, err
	}
	requirements := getDraftRequirements(draft)
	if s.isEmbedded() && requirements.usesModel() {
		s.coordinator.PreloadLessons(config.Repo)
	}
	if err := run.prepareRoles(ctx, requirements); err != nil {
		return nil, err
	}
	r.notifyIfRolesAreRemote()
	if err := s.submitDraft(ctx, draft); err != nil {
		return nil, err
	}
	if config.PlanOnly {
		s.manager.notifyf("Planning as mission %s.", config.ID)
	} else if config.Branch != "" {
		s.manager.notifyf("Mission %s lands on the branch %s.", config.ID, config.Branch)
	}
	return run, nil
}

// StartOrAttach is Start, unless a mission with the key of draft exists: it then continues that mission with the
// deadline of draft. Before either, it calls validate with the draft of the mission that would run.
func (r *Runner) StartOrAttach(ctx context.Context, draft *submission.Draft, validate func(*submission.Draft) error) (*Run, error) {
	s := r.session
	existing, err := s.LoadByKey(ctx, &draft.SubmitRequest)
	if err != nil {
		return nil, err
	}
	if existing == nil {
		if err := validate(draft); err != nil {
			return nil, err
		}
		return r.Start(ctx, draft)
	}
	effective := submission.NewDraftFromMission(existing)
	effective.Checkouts = s.FindCheckoutsToUpdate(ctx, existing)
	if err := validate(effective); err != nil {
		return nil, err
	}
	run, err := r.prepareRun(ctx, existing, effective.Checkouts, mayRunOnResume)
	if err != nil {
		return nil, err
	}
	return run, s.attach(ctx, existing, draft.Deadline)
}

// Resume continues m after a pause, an interrupt or a failure. The caller must call Wait on the result.
func (r *Runner) Resume(ctx context.Context, m *mission.Mission) (*Run, error) {
	run, err := r.prepareRun(ctx, m, nil, mayRunOnResume)
	if err != nil {
		return nil, err
	}
	r.notifyIfRolesAreRemote()
	run.checkouts = r.session.FindCheckoutsToUpdate(ctx, m)
	switch {
	case m.State == mission.StatePaused:
		run.mission, err = r.session.reconcileRefs(ctx, m, run.checkouts)
		if err != nil {
			return nil, err
		}
	case !m.HasFatalFailure():
		return run, nil // Wait resumes an interrupted mission, after it has reconciled the log with the refs
	}
	return run, r.session.Resume(ctx, client.ResumeRequest{Mission: run.mission, Checkouts: run.checkouts})
}

// Rollback starts to revert the landed tasks of m that undo selects. The caller must call Wait on the result.
func (r *Runner) Rollback(ctx context.Context, m *mission.Mission, undo mission.RollbackScope) (*Run, error) {
	checkouts := r.session.FindCheckoutsToUpdate(ctx, m)
	run, err := r.prepareRun(ctx, m, checkouts, func(*mission.Mission, *mission.Task) bool { return false }) // only gates run
	if err != nil {
		return nil, err
	}
	return run, r.session.Rollback(ctx, client.RollbackRequest{Mission: m, Checkouts: checkouts, Undo: undo})
}

// RunMission runs the remaining work of m, and returns the mission when it is quiescent.
func (r *Runner) RunMission(ctx context.Context, m *mission.Mission, checkouts client.Checkouts) (*mission.Mission, error) {
	run, err := r.prepareRun(ctx, m, checkouts, mayRunOnResume)
	if err != nil {
		return m, err
	}
	return run.Wait(ctx)
}

// CheckAgent returns an error if this process would have to run the agent and model of settings, and cannot.
func (r *Runner) CheckAgent(settings spec.Settings) error {
	if !r.session.isEmbedded() {
		return nil
	}
	return submission.NewInputError(r.session.manager.config.Launcher.CheckAgent(settings.Agent, settings.Model))
}

// WatchMission follows a mission until it is quiescent. It starts no role, sends no request and updates no branch.
func (s *Session) WatchMission(ctx context.Context, missionID string, newView ViewFactory) (*mission.Mission, error) {
	run := &Run{session: s, options: RunOptions{NewView: newView}, missionID: missionID, watchOnly: true}
	return run.Wait(ctx)
}

// prepareRun returns a run for the existing mission m, with roles for the tasks that mayRun selects.
func (r *Runner) prepareRun(ctx context.Context, m *mission.Mission, checkouts client.Checkouts, mayRun taskFilter) (*Run, error) {
	run := &Run{session: r.session, options: r.options, missionID: m.ID, mission: m, checkouts: checkouts}
	return run, run.prepareRoles(ctx, getMissionRequirements(m, mayRun))
}

func (r *Runner) notifyIfRolesAreRemote() {
	if !r.session.isEmbedded() {
		r.session.manager.notifyf("A hub or fleet runs the mission, so its slots, sandbox, keys and variables apply, not this command's.")
	}
}
