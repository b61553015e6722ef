package lock

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Memory is a Store for one process.
type Memory struct {
	mu     sync.Mutex
	leases map[leaseKey]leaseEntry
}

type leaseKey struct{ scope, id string }

type leaseEntry struct {
	Lease
	deadline time.Time
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{leases: map[leaseKey]leaseEntry{}} }

// Acquire implements Store.
func (m *Memory) Acquire(ctx context.Context, lease Lease) error {
	if err := cmp.Or(ctx.Err(), lease.validate()); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	key := leaseKey{lease.Scope, lease.formatID()}
	// An expired entry can be renewed without a conflict check: any acquisition since its expiry would have removed it.
	if own, held := m.leases[key]; !held || !slices.Equal(own.Patterns, lease.Patterns) {
		if err := m.evictConflicts(key, lease); err != nil {
			return err
		}
	}
	lease.Patterns = slices.Clone(lease.Patterns)
	m.leases[key] = leaseEntry{lease, time.Now().Add(lease.TTL)}
	return nil
}

func (m *Memory) evictConflicts(own leaseKey, lease Lease) error {
	m.removeExpired()
	var others []Lease
	for key, other := range m.leases {
		if key.scope == own.scope && key != own {
			others = append(others, other.Lease)
		}
	}
	displaced, err := lease.findDisplacedLeases(others)
	for _, id := range displaced {
		delete(m.leases, leaseKey{own.scope, id})
	}
	return err
}

// Release implements Store.
func (m *Memory) Release(_ context.Context, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.leases, leaseKey{lease.Scope, lease.formatID()})
	return nil
}

// Count returns the number of live leases in all scopes.
func (m *Memory) Count(context.Context) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.removeExpired()
	return len(m.leases), nil
}

func (m *Memory) removeExpired() {
	now := time.Now()
	maps.DeleteFunc(m.leases, func(_ leaseKey, g leaseEntry) bool { return !g.deadline.After(now) })
}
