package session

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/mirror"
)

// Launcher creates workers and planners in this process, and maintains their files. Package deploy/local implements it.
type Launcher interface {
	// CheckAgent returns an error if this machine cannot run agent with model.
	CheckAgent(agent, model string) error
	// NewWorker validates options, and returns a worker.
	NewWorker(ctx context.Context, options RoleOptions) (Role, error)
	// NewPlanner validates options, and returns a planner.
	NewPlanner(ctx context.Context, options RoleOptions) (Role, error)
	// CheckMachine checks the sandbox, keys, agents, mirrors, workspaces and disk that a worker needs.
	CheckMachine(ctx context.Context, options RoleOptions, repair bool) []maintenance.Finding
	// CountLeases returns the number of file leases in the Redis server at redisURL.
	CountLeases(ctx context.Context, redisURL string) (int, error)
	// RemoveIdleDirectories removes the workspaces, caches, snapshots and mirrors that were last used before cutoff.
	RemoveIdleDirectories(stateDirectory string, cutoff time.Time, dryRun bool) ([]maintenance.Removal, error)
}

// Role runs a worker or a planner until ctx is done.
type Role func(ctx context.Context, connection RoleConnection) error

// RoleConnection is the connection on which a Role claims jobs.
type RoleConnection struct {
	Bus     *bus.Bus
	Mirrors *mirror.Set
	// HasPeers is true if roles in other processes claim jobs from the same queue.
	HasPeers bool
}

// RoleOptions configure a worker or a planner.
type RoleOptions struct {
	StateDirectory string
	// RedisURL is empty if file locks are kept in memory.
	RedisURL string
	// A worker derives Slots from its machine if it is 0, and GateSlots if it is negative.
	Slots, GateSlots int
	Sandbox          string
	// SandboxPaths are writable by commands, and SandboxReadPaths readable.
	SandboxPaths, SandboxReadPaths []string
	// NetworkLimit lists the hosts that a mission's network key may contain. Nil is no limit.
	NetworkLimit []string
	// JobMemory and JobDisk limit each job, in bytes. Zero selects the default.
	JobMemory, JobDisk int64
	// DrainTimeout is how long running jobs may continue after the role's context is done.
	DrainTimeout time.Duration
}

// DefaultPlannerSlots is high because a planning job only waits for its model, and uses few local resources.
const DefaultPlannerSlots = 16
