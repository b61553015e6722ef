package session

import (
	"context"
	"log/slog"

	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// RequireFleet returns a job.RefusedError that names role if no fleet is configured.
func (m *Manager) RequireFleet(role string) error {
	if m.config.FleetURL == "" {
		return job.Refusef("a %s needs a fleet: set MUSTER_NATS_URL or --nats", role)
	}
	return nil
}

// RunFleetCoordinator runs a coordinator for the fleet's missions until ctx is done.
func (m *Manager) RunFleetCoordinator(ctx context.Context) error {
	s, err := m.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.startFleetCoordinator(ctx); err != nil {
		return err
	}
	slog.Info("coordinator ready")
	<-ctx.Done()
	return nil
}

// RunFleetWorker runs a worker for the fleet until ctx is done and its jobs have drained.
func (m *Manager) RunFleetWorker(ctx context.Context, options RoleOptions) error {
	if options.RedisURL == "" {
		return job.Refusef("a fleet's workers keep their file locks in Redis: set MUSTER_REDIS_URL or --redis")
	}
	worker, err := m.config.Launcher.NewWorker(ctx, options)
	if err != nil {
		return err
	}
	return m.runFleetRole(ctx, worker)
}

// RunFleetPlanner runs a planner for the fleet until ctx is done and its jobs have drained.
func (m *Manager) RunFleetPlanner(ctx context.Context, options RoleOptions) error {
	if err := m.config.Launcher.CheckAgent(spec.BuiltinAgent, spec.AutoModel); err != nil {
		return submission.NewInputError(err)
	}
	planner, err := m.config.Launcher.NewPlanner(ctx, options)
	if err != nil {
		return err
	}
	return m.runFleetRole(ctx, planner)
}

func (m *Manager) runFleetRole(ctx context.Context, role Role) error {
	s, err := m.dial(ctx, workerAccount)
	if err != nil {
		return err
	}
	defer s.Close()
	return role(ctx, s.getRoleConnection())
}
