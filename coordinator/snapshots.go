package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/shared/job"
)

const (
	// minSnapshotTail is the number of events after the last snapshot from which another is written. Fewer replay in
	// about the time that fetching a snapshot takes.
	minSnapshotTail = 1000
	// snapshotCheckInterval is the minimum time between snapshots.
	snapshotCheckInterval = 2 * time.Second
	// snapshotDelayFactor is the ratio of the delay after a snapshot to the time that writing it took. It keeps
	// snapshots under 2% of the owner's time, whatever the mission's size.
	snapshotDelayFactor = 50
	// snapshotGracePeriod is how long after the end of the ownership a snapshot may still be written.
	snapshotGracePeriod = 5 * time.Second
)

// runSnapshotLoop writes snapshots while the mission grows, and one when the owner releases it. It reads the stored
// log and takes no lock, so the commit loop never waits for it.
func (o *owner) runSnapshotLoop() {
	ctx, cancel := withGracePeriod(o.ownerCtx, snapshotGracePeriod)
	defer cancel()
	timer := time.NewTimer(snapshotCheckInterval)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			startedAt := time.Now()
			o.writeSnapshotIfDue(ctx)
			timer.Reset(max(snapshotCheckInterval, snapshotDelayFactor*time.Since(startedAt)))
		case <-o.released:
			cause := context.Cause(o.ownerCtx)
			isOrderly := errors.Is(cause, errIdle) || errors.Is(cause, context.Canceled)
			if isOrderly && o.bus.IsConnected() {
				o.writeSnapshotIfDue(ctx)
			}
			return
		}
	}
}

func (o *owner) writeSnapshotIfDue(ctx context.Context) {
	if o.storedSeq.Load()-o.snapshotSeq < minSnapshotTail {
		return
	}
	err := job.CatchPanic(func() error {
		seq, err := eventlog.WriteSnapshot(ctx, o.log, o.id, &outcomeTracker{}, &eventlog.JobIndex{})
		if err == nil {
			o.snapshotSeq = seq
		}
		return err
	})
	if err != nil {
		slog.Info("a snapshot was not written, so readers replay more of the log", "mission", o.id, "error", err)
	}
}
