// Package jobrunner runs jobs for workers and planners. It claims offers from the work queue, sends heartbeats,
// enforces timeouts, and reports results.
package jobrunner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/workerinfo"
)

// Server claims and runs jobs for one worker or planner.
type Server struct {
	Bus     *bus.Bus
	Classes []job.WorkerClass
	// Slots limits the number of concurrent jobs, and GateSlots the number of gate runs among them.
	Slots, GateSlots int
	// ReviewSlots limits the concurrent jobs of the review classes among Classes. These slots are in addition to Slots.
	ReviewSlots int
	// Throttle, if set, further limits the jobs that are neither gate runs nor reviews.
	Throttle Throttle
	// DrainTimeout is how long running jobs may continue after the context of Serve ends.
	DrainTimeout time.Duration
	Redactor     *redact.Redactor
	// Run executes a job and returns its edits, which are stored even if it fails.
	Run func(ctx context.Context, j *Job) (edits []byte, err error)
	Health

	backoff failureBackoff
	faults  *machineFaults
}

// WorkerName identifies this process in status and in the event log.
var WorkerName = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d", host, os.Getpid())
})

// Serve claims jobs until ctx ends, and returns when their results have been reported.
func (s *Server) Serve(ctx context.Context) error {
	groups, err := s.openSlotGroups(ctx)
	defer closeSlotGroups(groups)
	if err != nil {
		return err
	}
	unregister, err := workerinfo.Register(ctx, s.Bus, s.Classes, s.getWorkerInfo)
	if err != nil {
		return err
	}
	defer unregister()

	slog.Info("ready for jobs", "name", WorkerName(), "slots", s.Slots, "lanes", s.Classes)
	jobsCtx, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(nil)
	s.faults = newMachineFaults()
	go s.monitorReadiness(jobsCtx)
	var claiming, running sync.WaitGroup
	for _, group := range groups {
		claiming.Go(func() { s.claimJobs(ctx, jobsCtx, group, &running) })
	}
	claiming.Wait()
	drainTimer := time.AfterFunc(s.DrainTimeout, func() { interrupt(job.Failf(job.CauseInterrupted, "worker %s was stopped", WorkerName())) })
	defer drainTimer.Stop()
	running.Wait()
	return nil
}

// claimJobs fills the free slots of group until ctx ends. Each job runs under jobsCtx, in a goroutine of running.
func (s *Server) claimJobs(ctx, jobsCtx context.Context, group slotGroup, running *sync.WaitGroup) {
	slots := newSlotTable(group.slotCount)
	released := make(chan slot, group.slotCount)
	var throttleWakeups <-chan struct{}
	if group.throttle != nil {
		throttleWakeups = group.throttle.Wakeups()
	}
	for ctx.Err() == nil {
		for len(released) > 0 {
			slots.release(<-released)
		}
		backoffEnd := s.backoff.getEndChannel()
		var batchDeadline <-chan time.Time
		if delay := slots.batcher.getDelay(time.Now()); delay > 0 {
			batchDeadline = time.After(delay)
		}
		if slots.hasFreeSlot() && backoffEnd == nil && s.isReady() {
			acceptsGate := slots.gateCount < s.GateSlots && batchDeadline == nil
			if delivery := group.queue.Next(ctx, bus.OfferFilter{Gates: acceptsGate, Tasks: slots.acceptsTask(group.throttle)}); delivery != nil {
				acquired := slots.acquire(delivery.WorkerClass)
				running.Go(func() {
					acquired.elapsed = s.handleDelivery(jobsCtx, delivery, group.firstSlot+acquired.index)
					released <- acquired
				})
				continue
			}
		}
		select {
		case ended := <-released:
			slots.release(ended)
		case <-group.queue.Wakeups():
		case <-throttleWakeups:
		case <-backoffEnd:
		case <-batchDeadline:
		case <-ctx.Done():
		}
	}
}

// handleDelivery claims and runs an offered job, and returns the time that counted toward its timeout.
func (s *Server) handleDelivery(ctx context.Context, delivery *bus.Delivery, slot int) time.Duration {
	// A stored claim requires a result, so the claim and the report outlive ctx.
	reportCtx, cancel := WithGracePeriod(ctx)
	defer cancel()
	claim := job.Claim{ID: rand.Text()[:16], Number: delivery.Number, Worker: WorkerName(), Slot: slot, GateSlotCount: min(s.GateSlots, s.Slots)}
	if delivery.Task != nil {
		claim.Task = delivery.Task.ID
	}
	if delivery.WorkerClass.IsReview() {
		claim.ReviewClass = delivery.WorkerClass
	} else {
		s.busySlots.Add(1)
		defer s.busySlots.Add(-1)
	}
	assignment, err := bus.CallOwner(reportCtx, s.Bus, delivery.Mission, job.ClaimJob, claim)
	if err != nil {
		slog.Warn("failed to claim a job", "mission", delivery.Mission, "task", claim.Task, "error", err)
	}
	if _, refused := errors.AsType[*job.RefusedError](err); err != nil && !refused {
		delivery.Requeue()
		return 0
	}
	delivery.Ack()
	if assignment == nil {
		return 0
	}
	j := newJob(s, assignment, slot)
	j.run(ctx, reportCtx)
	return j.getElapsedTime()
}
