package session

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/shared/bus"
)

// GetFleet returns the state of the workers, the work queue, the locks and the storage.
func (s *Session) GetFleet(ctx context.Context) (maintenance.Fleet, error) {
	return maintenance.GetFleet(ctx, s.bus, s.manager.newLeaseCounter())
}

// IsCoordinatorMissing reports whether fleet has no coordinator although the session depends on one.
func (s *Session) IsCoordinatorMissing(fleet maintenance.Fleet) bool {
	return !s.isEmbedded() && !fleet.Coordinator
}

// IsSharedPool reports whether the workers of pool claim the jobs of any mission, not only of their own process's.
func IsSharedPool(pool string) bool { return pool == bus.FleetPool }

// newLeaseCounter returns nil if no Redis server is configured.
func (m *Manager) newLeaseCounter() maintenance.LeaseCounter {
	if m.config.RedisURL == "" {
		return nil
	}
	return func(ctx context.Context) (int, error) { return m.config.Launcher.CountLeases(ctx, m.config.RedisURL) }
}

// RunChecks checks git, NATS, the stored data, Redis, file modes and this machine. With repair, it fixes what it can.
func (m *Manager) RunChecks(ctx context.Context, options RoleOptions, repair bool) []maintenance.Finding {
	findings := []maintenance.Finding{maintenance.CheckGit(ctx)}
	findings = append(findings, m.checkBus(ctx, repair)...)
	_ = os.MkdirAll(options.StateDirectory, 0o700) // the disk check reports a directory that cannot be created
	findings = append(findings, maintenance.CheckRedis(ctx, m.newLeaseCounter()))
	findings = append(findings, maintenance.CheckFileModes(options.StateDirectory, os.Getenv("MUSTER_NATS_CREDS"), repair)...)
	return append(findings, m.config.Launcher.CheckMachine(ctx, options, repair)...)
}

func (m *Manager) checkBus(ctx context.Context, repair bool) []maintenance.Finding {
	s, err := m.dial(ctx, ownerAccount)
	if err != nil {
		fix := "check MUSTER_NATS_URL, MUSTER_NATS_CREDS and MUSTER_NATS_CA, and that the server runs"
		if m.config.FleetURL == "" {
			fix = "check that you can write the state directory, or set MUSTER_HOME to another"
		}
		return []maintenance.Finding{maintenance.NewFinding("nats", "", err, maintenance.LevelFault, fix)}
	}
	defer s.Close()
	current, _ := m.FindCheckout(ctx) // only the repair of a base commit needs a checkout
	return maintenance.CheckBus(ctx, maintenance.DataCheck{Bus: s.bus, StateDirectory: s.stateDirectory, Checkout: current, Repair: repair})
}

// CollectGarbage removes the missions and directories that were last used before cutoff. After a partial failure it
// returns both the result and an error. The result is nil only if nothing was attempted.
func (m *Manager) CollectGarbage(ctx context.Context, cutoff time.Time, dryRun bool) (*maintenance.GarbageCollection, error) {
	stateDirectory, err := m.OpenStateDirectory()
	if err != nil {
		return nil, err
	}
	collection := &maintenance.GarbageCollection{DryRun: dryRun, Before: cutoff, Removed: []maintenance.Removal{}, Retained: []maintenance.RetainedMission{}}
	// Directories are removed first, because on a full disk the embedded server needs the space.
	removals, removeErr := m.config.Launcher.RemoveIdleDirectories(stateDirectory, cutoff, dryRun)
	collection.Removed = append(collection.Removed, removals...)
	s, err := m.Connect(ctx)
	if err != nil {
		return collection, err
	}
	defer s.Close()
	collection.Checkout, _ = m.FindCheckout(ctx) // outside a repository, no landed work counts as fetched
	return collection, cmp.Or(collection.Run(ctx, s.bus), removeErr)
}
