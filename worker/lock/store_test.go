package lock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"go.uber.org/goleak"

	"github.com/muster/muster/e2e/redistest"
	"github.com/muster/muster/shared/pathset"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type countingStore interface {
	Store
	Count(context.Context) (int, error)
}

// fixture is a store with assertion helpers.
type fixture struct {
	*testing.T
	store countingStore
}

func forEachStore(t *testing.T, test func(f fixture)) {
	t.Run("memory", func(t *testing.T) { test(fixture{t, NewMemory()}) })
	t.Run("redis", func(t *testing.T) { test(fixture{t, openTestRedis(t, redistest.Start(t))}) })
	// This case also runs on machines without redis-server.
	t.Run("miniredis", func(t *testing.T) { test(fixture{t, openTestRedis(t, "redis://"+miniredis.RunT(t).Addr())}) })
}

func openTestRedis(t *testing.T, url string) *Redis {
	t.Helper()
	r, err := OpenRedis(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func newLease(token int64, patterns ...string) Lease {
	return Lease{Scope: "m/r", Holder: fmt.Sprint("T", token), Token: token, Patterns: patterns, TTL: time.Hour}
}

func (l Lease) withTTL(ttl time.Duration) Lease {
	l.TTL = ttl
	return l
}

func (l Lease) withDisplaces(tokens ...int64) Lease {
	l.Displaces = tokens
	return l
}

func (f fixture) expectAcquired(l Lease) {
	f.Helper()
	if err := f.store.Acquire(f.Context(), l); err != nil {
		f.Fatalf("acquire %v: %v", l, err)
	}
}

func (f fixture) expectConflict(l Lease, pattern, holder string) {
	f.Helper()
	err := f.store.Acquire(f.Context(), l)
	if held, ok := errors.AsType[*HeldError](err); !ok || *held != (HeldError{pattern, holder}) {
		f.Fatalf("acquire %v: got %v; expected %s held by %s", l, err, pattern, holder)
	}
}

func (f fixture) releaseLease(l Lease) {
	f.Helper()
	if err := f.store.Release(f.Context(), l); err != nil {
		f.Error(err)
	}
}

func (f fixture) waitForLeaseCount(expected int) {
	f.Helper()
	waitUntil(f.T, fmt.Sprint(expected, " leases"), func() bool {
		actual, err := f.store.Count(f.Context())
		return err == nil && actual == expected
	})
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	timeout := time.After(20 * time.Second)
	tick := time.Tick(2 * time.Millisecond)
	for !condition() {
		select {
		case <-tick:
		case <-timeout:
			t.Fatalf("timed out waiting for %s", description)
		}
	}
}

func TestAcquireIsAtomic(t *testing.T) {
	forEachStore(t, func(f fixture) {
		f.expectAcquired(newLease(1, "api"))
		f.expectAcquired(newLease(1, "api"))
		f.expectConflict(newLease(2, "web", "api/x.go"), "api/x.go", "T1")
		f.expectAcquired(newLease(3, "web"))
		f.expectConflict(newLease(3, "web", "api"), "api", "T1")
		f.expectAcquired(newLease(4))
		f.waitForLeaseCount(3)
		f.releaseLease(newLease(1))
		f.releaseLease(newLease(1))
		f.expectAcquired(newLease(2, "api/x.go"))
	})
}

func TestScopesAreIsolated(t *testing.T) {
	forEachStore(t, func(f fixture) {
		other := newLease(2, ".")
		other.Scope = "other {mission} *"
		f.expectAcquired(newLease(1, "."))
		f.expectAcquired(other)
		f.waitForLeaseCount(2)
	})
}

func TestExpiryAndRenewal(t *testing.T) {
	forEachStore(t, func(f fixture) {
		f.expectAcquired(newLease(1, "renewed").withTTL(20 * time.Millisecond))
		f.expectAcquired(newLease(1, "renewed"))
		f.expectAcquired(newLease(2, "left").withTTL(30 * time.Millisecond))
		f.expectAcquired(newLease(3, "late").withTTL(30 * time.Millisecond))
		waitUntil(f.T, "the lease to expire", func() bool { return f.store.Acquire(f.Context(), newLease(4, "left")) == nil })
		f.waitForLeaseCount(2)
		f.expectConflict(newLease(5, "renewed"), "renewed", "T1")
		f.expectConflict(newLease(2, "left"), "left", "T4")
		f.expectAcquired(newLease(3, "late"))
	})
}

func TestDisplacement(t *testing.T) {
	forEachStore(t, func(f fixture) {
		const old = 1 << 60 // exceeds the integer precision of Lua's numbers
		stale := newLease(old, "a", "b")
		live := newLease(old+1, "c")
		unrelated := newLease(old+2, "d")
		for _, l := range []Lease{stale, live, unrelated} {
			f.expectAcquired(l)
		}
		f.expectConflict(newLease(old+3, "a"), "a", stale.Holder)
		f.expectConflict(newLease(old-1, "a").withDisplaces(old), "a", stale.Holder)
		f.expectConflict(newLease(old+3, "a", "c").withDisplaces(old), "c", live.Holder)
		f.expectConflict(newLease(old+4, "b"), "b", stale.Holder)

		next := newLease(old+3, "a").withDisplaces(old, unrelated.Token)
		next.Holder = stale.Holder
		f.expectAcquired(next)
		f.expectConflict(stale, "a", next.Holder)
		f.releaseLease(stale)
		f.expectConflict(newLease(old+4, "a"), "a", next.Holder)
		f.expectConflict(newLease(old+4, "d"), "d", unrelated.Holder)
		f.expectAcquired(newLease(old+4, "b"))
	})
}

func TestInvalidTTLAndCanceledContextAreErrors(t *testing.T) {
	forEachStore(t, func(f fixture) {
		if f.store.Acquire(f.Context(), newLease(1, "a").withTTL(0)) == nil {
			f.Error("a lease without a TTL was granted")
		}
		ctx, cancel := context.WithCancel(f.Context())
		cancel()
		if err := f.store.Acquire(ctx, newLease(1, "a")); !errors.Is(err, context.Canceled) {
			f.Errorf("got %v after cancelling", err)
		}
		f.waitForLeaseCount(0)
	})
}

func TestOnlyOverlappingLeasesConflict(t *testing.T) {
	patterns := []string{
		".", "api", "apix", "api/a.go", "api/*.go", "api/*.md", "api/sub/x.go", "**/*.md", "main.go", "docs",
		"{api,web}/b.go", "app/[id]/page.tsx", "app/*/page.tsx", "é \"<x>\"\n.go", "web/three.js/",
	}
	forEachStore(t, func(f fixture) {
		r := rand.New(rand.NewPCG(1, 1))
		var held []Lease
		for token := range int64(300) {
			l := newLease(token, patterns[r.IntN(len(patterns))])
			if slices.ContainsFunc(held, func(h Lease) bool { return pathset.Overlap(h.Patterns[0], l.Patterns[0]) }) {
				if _, refused := errors.AsType[*HeldError](f.store.Acquire(f.Context(), l)); !refused {
					f.Fatalf("%v was not refused among %v", l, held)
				}
				f.releaseLease(held[0])
				held = held[1:]
			} else {
				f.expectAcquired(l)
				held = append(held, l)
			}
		}
	})
}

func TestConcurrentOverlappingLeasesAreExclusive(t *testing.T) {
	forEachStore(t, func(f fixture) {
		var holderCount, acquiredCount atomic.Int32
		var clients sync.WaitGroup
		for i := range int64(8) {
			l := newLease(i, fmt.Sprint("own/", i), []string{"api", "api/*.go", "**/x.go", "api/x.go"}[i%4])
			clients.Go(func() {
				for range 15 {
					err := f.store.Acquire(f.Context(), l)
					if _, held := errors.AsType[*HeldError](err); held {
						continue
					}
					acquiredCount.Add(1)
					concurrentHolders := holderCount.Add(1)
					renewal := f.store.Acquire(f.Context(), l)
					holderCount.Add(-1)
					if concurrentHolders != 1 || err != nil || renewal != nil {
						f.Errorf("%d holders at once; acquire: %v; renew: %v", concurrentHolders, err, renewal)
					}
					f.releaseLease(l)
				}
			})
		}
		clients.Wait()
		if acquiredCount.Load() == 0 {
			f.Error("no client acquired the lease")
		}
		f.waitForLeaseCount(0)
	})
}

func TestConcurrentDisjointLeasesAllSucceed(t *testing.T) {
	forEachStore(t, func(f fixture) {
		var clients sync.WaitGroup
		for i := range int64(24) {
			clients.Go(func() {
				if err := f.store.Acquire(f.Context(), newLease(i, fmt.Sprintf("api/*.x%d", i))); err != nil {
					f.Error(err)
				}
			})
		}
		clients.Wait()
		f.waitForLeaseCount(24)
	})
}
