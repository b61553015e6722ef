package session

import (
	"context"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/mirror"
)

// Session is one connection to a fleet, or to the server of the state directory.
// A takeover replaces the connection and the embedded Client, so callers must not retain the Client across Run.Wait.
type Session struct {
	*client.Client
	manager        *Manager
	bus            *bus.Bus
	mirrors        *mirror.Set
	stateDirectory string
	// frontEnd is recorded in the log with each control request. It is empty for the CLI.
	frontEnd string
	// coordinator is nil until the session starts one.
	coordinator *coordinator.Coordinator
	// stopSuspendHandler is nil unless the session is in embedded mode.
	stopSuspendHandler func()
}

func (m *Manager) newSession(b *bus.Bus, stateDirectory string) *Session {
	m.observers.monitor.SetBus(b)
	return &Session{Client: client.New(b), manager: m, bus: b, mirrors: mirror.NewSet(b, stateDirectory), stateDirectory: stateDirectory}
}

// Close stops the session's coordinator, if it has one, and closes the connection.
func (s *Session) Close() {
	if s.coordinator != nil {
		s.coordinator.Stop()
	}
	s.mirrors.Close()
	s.bus.Close()
	if s.stopSuspendHandler != nil {
		s.stopSuspendHandler()
	}
}

// reconnect replaces the connection with a new one, which may be in another mode.
func (s *Session) reconnect(ctx context.Context) error {
	replacement, err := s.manager.Connect(ctx)
	if err != nil {
		return err
	}
	if s.frontEnd != "" {
		replacement.setFrontEnd(s.frontEnd)
	}
	s.Close()
	*s = *replacement
	return nil
}

func (s *Session) setFrontEnd(name string) {
	s.frontEnd = name
	s.Client = s.WithFrontEnd(name)
}

// isEmbedded reports whether the session must start its own coordinator and workers.
func (s *Session) isEmbedded() bool { return s.bus.Pool != bus.FleetPool }

// StateDirectory returns the absolute path of the state directory.
func (s *Session) StateDirectory() string { return s.stateDirectory }

// IsConnected reports whether the connection to NATS is up.
func (s *Session) IsConnected() bool { return s.bus.IsConnected() }

// GetWriteBlocker returns the reason why the log accepts no writes at present, or nil.
func (s *Session) GetWriteBlocker() error { return s.bus.GetWriteBlocker() }

// RequiresResume reports whether a mission makes progress only while a command such as muster resume runs it.
func (s *Session) RequiresResume() bool { return s.isEmbedded() }

// IsUnattended reports whether a mission has work that no process will run: it is interrupted, or its owner is this
// session's coordinator, which has no workers.
func (s *Session) IsUnattended(summary mission.Summary) bool {
	if summary.Interrupted {
		return true
	}
	if s.coordinator == nil || !s.isEmbedded() || summary.State != mission.StateRunning {
		return false
	}
	isOwner := false
	s.coordinator.VisitMissions(func(owned *mission.Mission) { isOwner = isOwner || owned.ID == summary.ID })
	return isOwner
}

func (s *Session) getRoleConnection() RoleConnection {
	return RoleConnection{Bus: s.bus, Mirrors: s.mirrors, HasPeers: !s.isEmbedded()}
}
