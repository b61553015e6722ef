package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// Group commit.
//
// Handlers apply inputs to the state machine while an earlier record is being appended. The events of all inputs
// that arrive in that time share the next record, and so one fsync. No request is answered, and no effect runs,
// before its events are stored.

const (
	// appendGracePeriod is how long after the end of the ownership an append may still be acknowledged.
	appendGracePeriod = time.Second
	// deleteCopiesTimeout bounds the deletion of a mission's copied files, which delays Stop.
	deleteCopiesTimeout = 10 * time.Second
)

// batch is the output of the inputs since the last flush.
type batch struct {
	mission.Output
	summary mission.Summary
	// committed is closed once Events are stored.
	committed chan struct{}
	learned   learnedData
}

// commitInput applies one input to the state machine, and returns its error once the resulting events are stored.
func (o *owner) commitInput(input func(now time.Time) error) error {
	committed, err := o.applyInput(func(now time.Time) error {
		o.lastRequestAt = now
		return input(now)
	})
	select {
	case o.flushRequested <- struct{}{}:
	default:
	}
	select {
	case <-committed:
		return err
	case <-o.ownerCtx.Done():
		return o.getOwnershipLostError()
	}
}

// applyInput applies an input, and builds the merges that follow from it. committed is nil if the ownership has ended.
func (o *owner) applyInput(input func(now time.Time) error) (committed <-chan struct{}, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ownerCtx.Err() != nil {
		return nil, nil
	}
	err = o.catchPanic(func() error {
		inputErr := input(time.Now())
		if errors.Is(inputErr, mission.ErrSuperseded) {
			o.cancelOwnership(inputErr)
		}
		o.buildMerges()
		return inputErr
	})
	return o.committed, err
}

func (o *owner) buildMerges() {
	for request := o.machine.NextMerge(); request != nil; request = o.machine.NextMerge() {
		result, err := o.repos[request.Repo.Repo].builder.Merge(o.ownerCtx, request)
		if err != nil {
			o.cancelOwnership(err)
			return
		}
		o.machine.CompleteMerge(request, result)
	}
}

// runCommitLoop flushes batches until the ownership ends.
func (o *owner) runCommitLoop() {
	ticker := time.NewTicker(mission.TickInterval)
	defer ticker.Stop()
	for o.ownerCtx.Err() == nil {
		select {
		case <-o.ownerCtx.Done():
			return
		case <-o.flushRequested:
		case <-ticker.C:
			_, _ = o.applyInput(o.handleTick)
		}
		if err := o.catchPanic(o.flushBatch); err != nil {
			o.cancelOwnership(err)
		}
	}
}

// flushBatch stores the pending events, and then runs the pending effects.
func (o *owner) flushBatch() error {
	pending, err := o.takeBatch()
	if err != nil {
		return err
	}
	if len(pending.Events) > 0 {
		if err := o.storeBatch(pending); err != nil {
			return err
		}
	}
	for _, jobID := range pending.StoppedJobs {
		bus.Publish(o.bus, bus.RunnerAddress(o.id, jobID), job.StopJob, job.Empty{})
	}
	for _, offer := range pending.Offers {
		o.logError("an offer was not published, and will be repeated", o.bus.PublishOffer(offer))
	}
	close(pending.committed)
	if len(pending.Events) > 0 {
		o.notifyObservers(pending.Events)
		o.deleteCopiesIfEnded(pending)
	}
	return nil
}

func (o *owner) takeBatch() (*batch, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.ownerCtx.Err(); err != nil { // an input may have been only partly applied
		return nil, err
	}
	pending := &batch{Output: o.machine.Flush(), committed: o.committed}
	pending.summary = o.machine.Summary()
	pending.learned = o.collectLearnedData(pending.Events)
	o.committed = make(chan struct{})
	return pending, nil
}

// storeBatch appends the events, and then stores the daily charges, the lessons and the outcome that follow from them.
func (o *owner) storeBatch(pending *batch) (err error) {
	// A reader can see the mission end, and stop this coordinator, before the append is acknowledged.
	ctx, cancel := withGracePeriod(o.ownerCtx, appendGracePeriod)
	defer cancel()
	o.position, err = o.appendEvents(ctx, o.position, pending.Events, pending.summary)
	if err != nil {
		return err
	}
	o.storedSeq.Store(pending.Events[len(pending.Events)-1].Seq)
	o.settleDailyBudget(pending.Events)
	o.storeLearnedData(pending.learned)
	return nil
}

// appendEvents stores events as one record. The error is bus.ErrConflict unless the log still ends at after.
func (c *Coordinator) appendEvents(ctx context.Context, after bus.Position, events []mission.Event, summary mission.Summary) (bus.Position, error) {
	record, err := mission.EncodeRecord(events)
	if err != nil {
		return 0, err
	}
	encodedSummary, err := json.Marshal(summary)
	if err != nil {
		return 0, err
	}
	return c.log.Append(ctx, summary.ID, after, record, encodedSummary)
}

// deleteCopiesIfEnded deletes the files of the copy setting, which may be secrets, if stored has ended the mission.
func (o *owner) deleteCopiesIfEnded(stored *batch) {
	hasCopies := slices.ContainsFunc(o.machine.Targets(), func(target *mission.Target) bool { return len(target.Settings.Copy) > 0 })
	endsMission := func(e mission.Event) bool { return e.NewMissionState().IsTerminal() }
	if !hasCopies || !stored.summary.State.IsTerminal() || !slices.ContainsFunc(stored.Events, endsMission) {
		return
	}
	// The command that runs this coordinator stops it as soon as the mission has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(o.ownerCtx), deleteCopiesTimeout)
	defer cancel()
	if err := o.bus.DeleteCopies(ctx, o.id); err != nil {
		slog.Error("a mission's copied files were not removed, so run muster gc", "mission", o.id, "error", err)
	}
}

// withGracePeriod returns a context that is cancelled gracePeriod after parent.
func withGracePeriod(parent context.Context, gracePeriod time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(gracePeriod, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
