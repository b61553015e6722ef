package session

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
)

// Config is the configuration of a Manager.
type Config struct {
	Launcher Launcher
	// Version is the program's version, for traces and metrics.
	Version string
	// StateDirectory overrides MUSTER_HOME and the default state directory.
	StateDirectory string
	// WorkingDirectory is where the search for the current repository starts. Empty means that of the process.
	WorkingDirectory string
	// FleetURL is the NATS URL of a fleet. If it is empty, sessions connect to the server of the state directory.
	FleetURL string
	// RedisURL is the Redis server of a fleet or a hub, or empty.
	RedisURL string
	// AlwaysUseRedis makes a worker use RedisURL in embedded mode too.
	AlwaysUseRedis bool
	// Notify receives one-line notices for the user. If it is nil, they are discarded.
	Notify func(text string)
}

// Manager opens the sessions of a process, and hosts their coordinators. It is safe for concurrent use.
type Manager struct {
	config    Config
	observers observers
	// temporaryCoordinatorMutex serializes Session.WithCoordinator.
	temporaryCoordinatorMutex sync.Mutex
}

// GetProtocolVersion returns the version of the wire protocol that sessions use.
func GetProtocolVersion() int { return bus.Protocol }

// NewManager returns a manager. The caller must close it after all of its sessions.
func NewManager(config Config) *Manager {
	return &Manager{config: config, observers: observers{version: config.Version}}
}

// Close flushes pending traces and webhook deliveries.
func (m *Manager) Close() { m.observers.flush() }

// Connect opens a session. It fails if a restore is incomplete, and logs a warning for each unacknowledged damage report.
func (m *Manager) Connect(ctx context.Context) (*Session, error) {
	s, err := m.dial(ctx, ownerAccount)
	if err != nil {
		return nil, err
	}
	if err := s.bus.CheckRestoreComplete(ctx); err != nil {
		s.Close()
		return nil, err
	}
	for _, report := range s.bus.ListDamageReports() {
		if !report.Acknowledged {
			slog.Warn("stored data was damaged: run muster doctor", "detail", report.String())
		}
	}
	return s, nil
}

// account selects the NATS permissions that a connection expects.
type account int

const (
	ownerAccount account = iota
	// workerAccount may only claim jobs and report their results.
	workerAccount
)

// dial opens a session without checking the stored data.
func (m *Manager) dial(ctx context.Context, natsAccount account) (*Session, error) {
	stateDirectory, err := m.OpenStateDirectory()
	if err != nil {
		return nil, err
	}
	var b *bus.Bus
	if m.config.FleetURL == "" {
		b, err = bus.OpenEmbedded(ctx, stateDirectory)
	} else {
		b, err = bus.Connect(bus.RemoteConfig{
			URL:         m.config.FleetURL,
			Credentials: os.Getenv("MUSTER_NATS_CREDS"),
			CA:          os.Getenv("MUSTER_NATS_CA"),
			Worker:      natsAccount == workerAccount,
		})
	}
	if err != nil {
		return nil, err
	}
	s := m.newSession(b, stateDirectory)
	if s.isEmbedded() {
		s.stopSuspendHandler = startSuspendHandler(b)
	}
	return s, nil
}

// CompleteRoleOptions returns options with the StateDirectory and RedisURL of this process.
func (m *Manager) CompleteRoleOptions(options RoleOptions) (RoleOptions, error) {
	if m.config.FleetURL != "" || m.config.AlwaysUseRedis {
		options.RedisURL = m.config.RedisURL
	}
	stateDirectory, err := m.OpenStateDirectory()
	options.StateDirectory = stateDirectory
	return options, err
}

// FindCheckout returns the repository that contains the working directory, or a job.RefusedError.
func (m *Manager) FindCheckout(ctx context.Context) (*checkout.Checkout, error) {
	current, err := checkout.Find(ctx, m.config.WorkingDirectory)
	return current, submission.NewInputError(err)
}

func (m *Manager) notifyf(format string, args ...any) {
	if m.config.Notify != nil {
		m.config.Notify(fmt.Sprintf(format, args...))
	}
}
