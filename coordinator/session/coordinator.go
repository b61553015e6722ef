package session

import (
	"context"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/mirror"
)

// startCoordinator starts a coordinator that reports to the metrics, traces and webhook. The caller must stop it.
func (m *Manager) startCoordinator(ctx context.Context, b *bus.Bus, mirrors *mirror.Set) (*coordinator.Coordinator, error) {
	coordinatorObservers, err := m.observers.start()
	if err != nil {
		return nil, err
	}
	return coordinator.Start(ctx, b, mirrors, coordinatorObservers...)
}

// startOwnCoordinator starts a coordinator that runs until the session is closed, unless the session has one.
func (s *Session) startOwnCoordinator(ctx context.Context) (err error) {
	if s.coordinator == nil {
		s.coordinator, err = s.manager.startCoordinator(ctx, s.bus, s.mirrors)
	}
	return err
}

// EnsureCoordinator guarantees that control requests reach a coordinator. In embedded mode it starts one, which
// runs until the session is closed.
func (s *Session) EnsureCoordinator(ctx context.Context) error {
	if !s.isEmbedded() {
		return nil
	}
	return s.startOwnCoordinator(ctx)
}

// PreloadMission has the session's own coordinator, if any, load a quiescent mission while the caller loads it too.
// Adopting such a mission writes nothing to its log, so the caller need not send a request afterwards.
func (s *Session) PreloadMission(ctx context.Context, missionID string) {
	if s.coordinator == nil {
		return
	}
	summary, err := s.GetSummary(ctx, missionID)
	if err == nil && summary.IsQuiescent { // the caller's own read reports the error
		s.coordinator.PreloadMission(missionID)
	}
}

// IsStandalone reports whether no fleet or hub assigns an owner to a mission, which includes a hub that has exited.
func (s *Session) IsStandalone() bool { return s.isEmbedded() || s.bus.HasHubEnded() }

// WithCoordinator is EnsureCoordinator for a long-lived session. If it starts a coordinator, it stops it when
// request returns: the session has no workers, so a mission that its coordinator kept would never run.
func (s *Session) WithCoordinator(ctx context.Context, request func() error) error {
	if !s.IsStandalone() {
		return request()
	}
	s.manager.temporaryCoordinatorMutex.Lock()
	defer s.manager.temporaryCoordinatorMutex.Unlock()
	mirrors := mirror.NewSet(s.bus, s.stateDirectory) // separate from s.mirrors, so that none stays open afterwards
	defer mirrors.Close()
	temporary, err := s.manager.startCoordinator(ctx, s.bus, mirrors)
	if err != nil {
		return err
	}
	defer temporary.Stop()
	return request()
}

// startFleetCoordinator starts a coordinator that adopts every mission without an owner.
func (s *Session) startFleetCoordinator(ctx context.Context) error {
	if err := s.bus.CheckRestoreComplete(ctx); err != nil {
		return err
	}
	if err := s.startOwnCoordinator(ctx); err != nil {
		return err
	}
	s.coordinator.SuperviseAllMissions()
	s.manager.observers.monitor.SetCoordinator(s.coordinator)
	return nil
}
