package session

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/deploy"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/bus/embedded"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// HubAddress is where a hub accepts connections from other machines.
type HubAddress struct {
	// Host is empty if only processes that share the state directory may connect.
	Host string
	// Port 0 selects any free port.
	Port int
	TLS  *tls.Config
}

// Hub is a process that runs the NATS server of a state directory, a fleet coordinator, a worker and a planner.
type Hub struct {
	// Session is the hub's own connection. Closing it stops the hub.
	*Session
	roles []Role
}

// OpenHub takes over the server of the state directory, and starts a coordinator. The caller must close the hub
// after Run has returned, so that draining jobs can still report.
func (m *Manager) OpenHub(ctx context.Context, address HubAddress, options RoleOptions) (*Hub, error) {
	options.RedisURL = m.config.RedisURL
	switch {
	case m.config.FleetURL != "":
		return nil, job.Refusef("a hub is its own NATS server: unset MUSTER_NATS_URL and --nats, or join that fleet with muster worker")
	case address.Host != "" && options.RedisURL == "":
		return nil, job.Refusef("workers on other machines share their file locks through Redis: set MUSTER_REDIS_URL or --redis")
	}
	roles, err := createHubRoles(ctx, m.config.Launcher, options)
	if err != nil {
		return nil, err
	}
	b, err := bus.OpenHub(ctx, options.StateDirectory, embedded.HubConfig{Accounts: deploy.Accounts, Host: address.Host, Port: address.Port, TLS: address.TLS})
	if errors.Is(err, embedded.ErrHubExists) {
		return nil, submission.NewInputError(err)
	}
	if err != nil {
		return nil, err
	}
	s := m.newSession(b, options.StateDirectory)
	if err := s.startFleetCoordinator(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return &Hub{Session: s, roles: roles}, nil
}

// createHubRoles creates a worker, and a planner if this machine has a key for a model provider.
func createHubRoles(ctx context.Context, launcher Launcher, options RoleOptions) ([]Role, error) {
	worker, err := launcher.NewWorker(ctx, options)
	if err != nil {
		return nil, err
	}
	if cause := launcher.CheckAgent(spec.BuiltinAgent, spec.AutoModel); cause != nil {
		slog.Warn("this hub has no planner, and no model for tasks", "cause", cause)
		return []Role{worker}, nil
	}
	options.Slots = DefaultPlannerSlots
	planner, err := launcher.NewPlanner(ctx, options)
	return []Role{worker, planner}, err
}

// AcceptLocalClients lets the other processes that use the state directory connect. They wait until it is called.
func (h *Hub) AcceptLocalClients() error { return h.bus.Embedded().AcceptLocalClients() }

// GetURLs returns the NATS URLs, with passwords, for workers and for users that reach this machine as host.
func (h *Hub) GetURLs(host string) (workerURL, ownerURL string) {
	return h.bus.Embedded().GetHubURLs(host)
}

// Run runs the hub's roles and services until ctx is done or one of them fails.
func (h *Hub) Run(ctx context.Context, services ...func(context.Context) error) error {
	slog.Info("hub ready", "home", h.stateDirectory)
	group, ctx := errgroup.WithContext(ctx)
	for _, role := range h.roles {
		group.Go(func() error { return role(ctx, h.getRoleConnection()) })
	}
	for _, service := range services {
		group.Go(func() error { return service(ctx) })
	}
	return group.Wait()
}
