package bus

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	queueStreamPrefix  = "MUSTER_JOBS_"
	queueSweepInterval = 5 * time.Second
)

// formatPresenceSubject has a subscriber while a pool's process is connected. The subscription of the pool's
// coordinator matches it too.
func formatPresenceSubject(pool string) string { return "muster.pool." + pool + ".presence" }

// announcePresence keeps sweepQueues from deleting the queue of a command's own pool while the command is connected.
func (b *Bus) announcePresence() error {
	if b.Pool == FleetPool {
		return nil
	}
	_, err := b.conn.Subscribe(formatPresenceSubject(b.Pool), func(*nats.Msg) {})
	return err
}

// deleteOwnQueue deletes the queue of a command's private pool, which is unused after the command exits.
func (b *Bus) deleteOwnQueue() {
	if b.Pool == FleetPool || !b.prepared.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	b.deleteQueue(ctx, b.Pool)
}

func (b *Bus) deleteQueue(ctx context.Context, pool string) {
	err := b.js.DeleteStream(ctx, queueStreamPrefix+pool)
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		slog.Debug("a work queue was not deleted, and is left to the next sweep", "pool", pool, "error", err)
	}
}

// sweepQueues deletes the queues of killed commands, whenever this process embeds the server.
func (b *Bus) sweepQueues() {
	ticks := time.NewTicker(queueSweepInterval)
	defer ticks.Stop()
	closed := b.conn.StatusChanged(nats.CLOSED)
	for !b.conn.IsClosed() {
		select {
		case <-closed:
		case <-ticks.C:
			b.deleteOrphanedQueues()
		}
	}
}

func (b *Bus) deleteOrphanedQueues() {
	if !b.embedded.IsInProcess() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	for name := range b.js.StreamNames(ctx).Name() {
		pool, isQueue := strings.CutPrefix(name, queueStreamPrefix)
		if isQueue && pool != FleetPool && b.embedded.HasNoSubscriber(formatPresenceSubject(pool)) {
			b.deleteQueue(ctx, pool)
		}
	}
}
