// Package coordinator owns missions. It passes requests from the bus to a mission's state machine, stores the
// resulting events, and only then replies and runs effects.
//
// A mission has one owner at a time. The owner's lease is its reply to a ping: a dead owner has no subscription, and
// a suspended one does not reply in time. Each append names the position that it expects the log to end at, so the
// first append of a new owner fences the previous one.
package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

// Coordinator owns any number of missions.
type Coordinator struct {
	bus       *bus.Bus
	log       EventLog
	blobs     BlobStore
	mirrors   *mirror.Set
	observers []Observer

	// ctx is cancelled when the coordinator stops.
	ctx         context.Context
	cancel      context.CancelFunc
	unsubscribe func()
	goroutines  sync.WaitGroup
	openGroup   singleflight.Group
	packGroup   singleflight.Group

	mu sync.Mutex
	// owners is keyed by mission id, and lessonStores by repository id.
	owners       map[string]*owner
	lessonStores map[string]*lessons.Store
}

// Start returns a coordinator that accepts new missions, and takes others over on request.
func Start(ctx context.Context, b *bus.Bus, mirrors *mirror.Set, observers ...Observer) (*Coordinator, error) {
	return startWithStorage(ctx, b, b, b, mirrors, observers...)
}

func startWithStorage(ctx context.Context, b *bus.Bus, log EventLog, blobs BlobStore, mirrors *mirror.Set, observers ...Observer) (*Coordinator, error) {
	reconnected := b.Reconnected() // before CreateStreams, since a restart can lose the streams at any time
	err := b.CreateStreams(ctx)
	if err != nil {
		return nil, err
	}
	c := &Coordinator{
		bus: b, log: log, blobs: blobs, mirrors: mirrors, observers: observers,
		owners: map[string]*owner{}, lessonStores: map[string]*lessons.Store{},
	}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	routes := bus.Routes{}
	bus.AddRoute(routes, Submit, func(ctx context.Context, submission Submission) (job.Empty, error) {
		return job.Empty{}, c.acquireMission(submission.Config.ID, func() error { return c.createMission(ctx, submission) })
	})
	bus.AddRoute(routes, bus.OpenMission, func(ctx context.Context, id string) (job.Empty, error) {
		return job.Empty{}, c.ensureOwner(ctx, id)
	})
	c.unsubscribe, err = b.ServeQueueGroup(c.ctx, b.CoordinatorAddress(), routes)
	if err != nil {
		c.cancel()
		return nil, err
	}
	c.goroutines.Go(func() { c.recoverFromOutages(reconnected) })
	return c, nil
}

// Stop releases every mission. Each request that was acknowledged is in the log.
func (c *Coordinator) Stop() {
	c.mu.Lock()
	c.unsubscribe()
	c.cancel()
	c.mu.Unlock()
	c.goroutines.Wait()
}

// logError logs err unless it is nil or the coordinator is stopping.
func (c *Coordinator) logError(message string, err error) {
	if err != nil && c.ctx.Err() == nil {
		slog.Error(message, "error", err)
	}
}

// getOwner returns nil unless this coordinator owns the mission, or is still releasing it.
func (c *Coordinator) getOwner(id string) *owner {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owners[id]
}

func (c *Coordinator) ownsMission(id string) bool { return c.getOwner(id) != nil }

// acquireMission calls acquire unless this coordinator owns the mission. Concurrent callers share one call.
func (c *Coordinator) acquireMission(id string, acquire func() error) error {
	if !job.IsValidID(id) {
		return job.Refusef("%q is not the id of a mission", id)
	}
	_, err, _ := c.openGroup.Do(id, func() (any, error) {
		if o := c.getOwner(id); o != nil {
			if o.ownerCtx.Err() == nil {
				return nil, nil
			}
			<-o.released // a caller that was told that o owns the mission would use up its retries
		}
		err := job.CatchPanic(acquire)
		if cause, panicked := errors.AsType[*job.PanicError](err); panicked {
			c.quarantineMission(id, cause)
			return nil, newPanicRefusal(id, cause)
		}
		return nil, err
	})
	if errors.Is(err, bus.ErrConflict) { // another coordinator acquired it first
		return nil
	}
	return err
}

// ensureOwner takes a mission over unless its owner replies to a ping.
func (c *Coordinator) ensureOwner(ctx context.Context, id string) error {
	return c.acquireMission(id, func() error {
		if c.bus.Ping(ctx, bus.OwnerAddress(id)) {
			return nil
		}
		return c.takeOverMission(ctx, id)
	})
}

// PreloadMission starts to take over a mission that has no owner, and returns at once. A later request
// joins that takeover, or repeats it and reports its error.
func (c *Coordinator) PreloadMission(id string) {
	c.goroutines.Go(func() { _ = c.ensureOwner(c.ctx, id) })
}

// recoverFromOutages recreates the work queue and its offers after each reconnection, since a restarted server may have lost them.
func (c *Coordinator) recoverFromOutages(reconnected <-chan struct{}) {
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-reconnected:
		}
		reconnected = c.bus.Reconnected()
		c.logError("the work queue could not be restored", c.bus.CreateStreams(c.ctx))
		c.mu.Lock()
		for _, o := range c.owners {
			c.goroutines.Go(o.republishOffers)
		}
		c.mu.Unlock()
	}
}

func (o *owner) republishOffers() {
	_ = o.commitInput(func(now time.Time) error { // a new owner publishes them anyway
		o.machine.RepublishOffers(now)
		return nil
	})
}
