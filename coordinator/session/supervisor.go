package session

import (
	"context"
	"sync"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
)

// maxBackgroundRuns limits StartMission, because each run has worker slots of its own.
const maxBackgroundRuns = 8

// Supervisor serves a long-lived front end. It opens a separate session for each request and for each running
// mission, because the coordinator of a lasting session would keep missions for which it has no workers.
type Supervisor struct {
	manager     *Manager
	frontEnd    string
	roleOptions RoleOptions
	// ctx is the context of the background runs.
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup

	mutex       sync.Mutex
	runs        map[string]*BackgroundRun
	activeCount int
	// serverSession stays open while sessionCount is positive, so that the embedded server does not move between sessions.
	serverSession *Session
	sessionCount  int
}

// BackgroundRun runs a mission and updates its branch until the mission is quiescent.
type BackgroundRun struct {
	// Done is closed when the run has ended.
	Done chan struct{}
	// Err may be read after Done is closed.
	Err error
	// rerunRequested is set by ResumeMission, since the run may already have seen the mission quiescent.
	rerunRequested bool
	ended          bool
}

// NewSupervisor returns a supervisor whose control requests are logged with the name frontEnd. The caller must close it.
func (m *Manager) NewSupervisor(ctx context.Context, frontEnd string, options RoleOptions) *Supervisor {
	ctx, cancel := context.WithCancel(ctx)
	return &Supervisor{manager: m, frontEnd: frontEnd, roleOptions: options, ctx: ctx, cancel: cancel, runs: map[string]*BackgroundRun{}}
}

// Close interrupts the background runs, and waits for them to end.
func (v *Supervisor) Close() {
	v.cancel()
	v.group.Wait()
}

// WithSession calls use with a new session, and closes that afterwards.
func (v *Supervisor) WithSession(ctx context.Context, use func(*Session) error) error {
	s, err := v.openSession(ctx)
	if err != nil {
		return err
	}
	defer v.closeSession(s)
	return use(s)
}

// StartMission submits draft, and runs the mission in the background.
func (v *Supervisor) StartMission(ctx context.Context, draft *submission.Draft) error {
	s, err := v.openSession(ctx)
	if err != nil {
		return err
	}
	v.mutex.Lock()
	isFull := v.activeCount >= maxBackgroundRuns
	v.mutex.Unlock()
	if isFull {
		v.closeSession(s)
		return job.Refusef("%d missions are running, which is the limit: wait for one, or cancel it", maxBackgroundRuns)
	}
	// Not ctx: a cancelled request must not leave a partly submitted mission.
	run, err := s.NewRunner(RunOptions{Roles: v.roleOptions}).Start(v.ctx, draft)
	if err != nil {
		v.closeSession(s)
		return err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.startRunLocked(draft.Config.ID, func() error {
		defer v.closeSession(s)
		_, err := run.Wait(v.ctx)
		return err
	})
	return nil
}

// ResumeMission guarantees that the mission is loaded at least once more, and run in the background if it has work.
func (v *Supervisor) ResumeMission(missionID string) *BackgroundRun {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if run := v.runs[missionID]; run != nil && !run.ended {
		run.rerunRequested = true
		return run
	}
	return v.startRunLocked(missionID, func() error { return v.runRemainingWork(missionID) })
}

// HasRun reports whether the supervisor has ever started or resumed the mission.
func (v *Supervisor) HasRun(missionID string) bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.runs[missionID] != nil
}

// startRunLocked calls runFirst in the background, and then runRemainingWork for as long as reruns are requested.
func (v *Supervisor) startRunLocked(missionID string, runFirst func() error) *BackgroundRun {
	run := &BackgroundRun{Done: make(chan struct{})}
	v.runs[missionID] = run
	v.activeCount++
	v.group.Go(func() {
		defer close(run.Done)
		run.Err = runFirst()
		for v.consumeRerunRequest(run) {
			run.Err = v.runRemainingWork(missionID)
		}
	})
	return run
}

// consumeRerunRequest reports whether run must continue, and otherwise marks it as ended.
func (v *Supervisor) consumeRerunRequest(run *BackgroundRun) bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	run.ended = !run.rerunRequested || v.ctx.Err() != nil
	run.rerunRequested = false
	if run.ended {
		v.activeCount--
	}
	return !run.ended
}

// runRemainingWork runs a mission without resuming it from a pause. For a quiescent mission it only updates the branches.
func (v *Supervisor) runRemainingWork(missionID string) error {
	ctx := v.ctx
	return v.WithSession(ctx, func(s *Session) error {
		m, err := s.LoadMission(ctx, missionID)
		if err != nil {
			return err
		}
		if err := s.EnsureCoordinator(ctx); err != nil {
			return err
		}
		checkouts := s.FindCheckouts(ctx, m)
		if m.IsQuiescent() {
			return s.NewFetcher(checkouts).Fetch(ctx, client.GetFetchTargets(m))
		}
		run, err := s.NewRunner(RunOptions{Roles: v.roleOptions}).prepareRun(ctx, m, checkouts, mayRunInBackground)
		if err != nil {
			return err
		}
		_, err = run.Wait(ctx)
		return err
	})
}

// mayRunInBackground also selects failed planners, since the front end may retry one during the run.
func mayRunInBackground(m *mission.Mission, task *mission.Task) bool {
	return mayRunOnResume(m, task) || task.IsPlanner && task.State.IsUnsuccessful()
}

func (v *Supervisor) openSession(ctx context.Context) (*Session, error) {
	if err := v.retainServer(ctx); err != nil {
		return nil, err
	}
	s, err := v.manager.Connect(ctx)
	if err != nil {
		v.releaseServer()
		return nil, err
	}
	s.setFrontEnd(v.frontEnd)
	return s, nil
}

func (v *Supervisor) closeSession(s *Session) {
	s.Close()
	v.releaseServer()
}

func (v *Supervisor) retainServer(ctx context.Context) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.serverSession == nil {
		s, err := v.manager.dial(ctx, ownerAccount)
		if err != nil {
			return err
		}
		v.serverSession = s
	}
	v.sessionCount++
	return nil
}

func (v *Supervisor) releaseServer() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.sessionCount--
	if v.sessionCount == 0 {
		v.serverSession.Close()
		v.serverSession = nil
	}
}
