package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// idleUnloadTimeout is how long a quiescent mission stays in memory after its last request.
const idleUnloadTimeout = time.Minute

var errIdle = errors.New("the mission is quiescent and has had no recent request")

// owner runs the state machine of one mission, from its creation or takeover until it is released.
type owner struct {
	*Coordinator
	id string
	// repos is keyed by repository id, and does not change once the mission is served.
	repos map[string]*repository
	// ownerCtx is cancelled, with the cause, when the ownership ends.
	ownerCtx        context.Context
	cancelOwnership context.CancelCauseFunc
	// released is closed once the ownership has ended and no more requests are served.
	released       chan struct{}
	flushRequested chan struct{}
	// position is that of the log's last record. Only the commit loop uses it.
	position bus.Position
	// storedSeq is the sequence number of the last event in the log.
	storedSeq atomic.Int64
	// snapshotSeq is that of the last event in the snapshot. Only the snapshot loop uses it.
	snapshotSeq int64
	// activePackRequests keeps a quiescent mission loaded while a pack is being built.
	activePackRequests atomic.Int32
	importGroup        singleflight.Group
	dailyLimiter       dailyLimiter

	// mu is the mission's lock. It guards the fields below.
	mu            sync.Mutex
	machine       *mission.StateMachine
	lastRequestAt time.Time
	// committed is closed when the events of all inputs so far are in the log.
	committed        chan struct{}
	outcomes         outcomeTracker
	history          *stats.History
	predictor        *stats.Predictor
	lessonCountByJob map[job.ID]int
}

func (c *Coordinator) newOwner(id string) *owner {
	return &owner{
		Coordinator:      c,
		id:               id,
		released:         make(chan struct{}),
		flushRequested:   make(chan struct{}, 1),
		committed:        make(chan struct{}),
		lessonCountByJob: map[job.ID]int{},
	}
}

// startServing starts the commit loop and the request handlers, and returns once the machine's pending events are stored.
func (o *owner) startServing(machine *mission.StateMachine) error {
	o.machine = machine
	o.lastRequestAt = time.Now()
	o.loadHistory(o.ctx)
	o.preloadMissionLessons()
	o.ownerCtx, o.cancelOwnership = context.WithCancelCause(o.ctx)
	routes := bus.Routes{}
	o.registerJobRoutes(routes)
	o.registerControlRoutes(routes)
	unsubscribe, err := o.bus.Serve(o.ownerCtx, bus.OwnerAddress(o.id), o.wrapRoutesWithRecovery(routes))
	if err != nil {
		o.cancelOwnership(err)
		return err
	}
	c := o.Coordinator
	c.mu.Lock()
	c.owners[o.id] = o
	c.goroutines.Go(func() {
		o.runCommitLoop()
		o.handleOwnershipEnd()
		unsubscribe()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.owners, o.id)
		close(o.released)
	})
	c.goroutines.Go(o.runSnapshotLoop)
	c.goroutines.Go(o.runDailyWaitLoop)
	c.mu.Unlock()

	err = o.commitInput(func(time.Time) error { return nil })
	if _, isQuarantined := errors.AsType[*job.RefusedError](err); err == nil || isQuarantined {
		return err
	}
	return context.Cause(o.ownerCtx)
}

// handleOwnershipEnd quarantines the mission after a panic, and logs any other unexpected cause.
func (o *owner) handleOwnershipEnd() {
	cause := context.Cause(o.ownerCtx)
	panicErr, panicked := errors.AsType[*job.PanicError](cause)
	switch {
	case panicked:
		o.quarantineMission(o.id, panicErr)
	case isFenced(cause):
		slog.Info("another coordinator has taken a mission over", "mission", o.id)
	case !errors.Is(cause, errIdle):
		o.logError("mission "+o.id+" was released after an error, and will be loaded again", cause)
	}
}

// isFenced reports whether an ownership ended because the mission has a newer owner.
func isFenced(cause error) bool {
	return errors.Is(cause, bus.ErrConflict) || errors.Is(cause, mission.ErrSuperseded)
}

// getOwnershipLostError returns the reply to a request that was not committed before the ownership ended.
func (o *owner) getOwnershipLostError() error {
	cause := context.Cause(o.ownerCtx)
	if panicErr, panicked := errors.AsType[*job.PanicError](cause); panicked {
		<-o.released
		return newPanicRefusal(o.id, panicErr)
	}
	if isFenced(cause) {
		return bus.ErrSuppressReply // the new owner has received the same request
	}
	return bus.ErrNoResponders
}

// handleTick advances the state machine's clocks, and releases a mission that has been idle for idleUnloadTimeout.
func (o *owner) handleTick(now time.Time) error {
	if o.activePackRequests.Load() > 0 {
		o.lastRequestAt = now
	}
	if o.machine.IsQuiescent() && now.Sub(o.lastRequestAt) > idleUnloadTimeout {
		o.cancelOwnership(errIdle)
	}
	o.machine.Tick(now)
	return nil
}

// withLock runs action under the mission's lock, which is also released after a panic.
func (o *owner) withLock(action func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	action()
}

// logWarning logs err unless it is nil or the coordinator is stopping.
func (o *owner) logWarning(message string, err error) {
	if err != nil && o.ctx.Err() == nil {
		slog.Warn(message, "mission", o.id, "error", err)
	}
}
