package scheduler

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// Offer is a message to publish on the work queue.
type Offer struct {
	// Number identifies the offer. Publishing it again replaces the queued message.
	Number int
	Class  job.WorkerClass
	// TaskID is empty for a gate run or a review.
	TaskID string
	// TTL is the time that remains until the offer expires.
	TTL time.Duration
}

type openOffer struct {
	Offer
	expiresAt, publishedAt time.Time
}

// ComputeWindow returns how many offers may be open in a class. It grows with runningJobCount, so that slots
// that become free together all find work.
func ComputeWindow(runningJobCount int) int { return 4 + runningJobCount/8 }

// OfferTasks fills each class's window with the most urgent tasks whose locks are free, and overlap those of no earlier
// ready task of the same priority.
//
// If commandsOnly is true, a task that needs a model is removed when it would be offered. Those tasks are returned.
func (s *Scheduler) OfferTasks(now time.Time, window int, commandsOnly bool) (rejectedIDs []string) {
	// A task that enters a lock wait queue can make another task ready, in any class.
	for hasProgress := true; hasProgress; {
		hasProgress = false
		for _, class := range s.classes {
			for e := class.popNext(now, window); e != nil; e = class.popNext(now, window) {
				hasProgress = true
				if commandsOnly && class.name != job.CommandClass {
					s.Remove(now, e.ID)
					rejectedIDs = append(rejectedIDs, e.ID)
				} else if !e.deferIfPreceded(now) && !e.enqueueIfBlocked(now) {
					s.openTaskOffer(now, e)
				}
			}
		}
	}
	return rejectedIDs
}

// popNext removes and returns the ready task to offer next, or nil if there is none or the window is full.
func (c *classQueue) popNext(now time.Time, window int) *entry {
	level, found := c.aging.SelectLevel(now, func(level int) bool { return c.ready[level].peekFirst() != nil })
	if !found {
		return nil
	}
	// A task that is more urgent than most open offers does not wait for one of them to be claimed.
	next := c.ready[level].peekFirst()
	precedingCount := 0
	for _, offered := range c.offered {
		if compareUrgency(offered, next) <= 0 {
			precedingCount++
		}
	}
	if len(c.offered) >= window && 2*precedingCount >= window {
		return nil
	}
	return c.ready[level].popFirst()
}

func (s *Scheduler) openTaskOffer(now time.Time, e *entry) {
	e.class.aging.MarkServed(e.priorityLevel)
	e.lockHolders.Add(e, e.Locks)
	e.leaveArrivalOrder(now)
	e.offer = s.openOffer(now, Offer{Class: e.Class, TaskID: e.ID}, e.readyAt.Add(e.TTL))
	e.class.offered = append(e.class.offered, e)
}

// openOffer numbers an offer and publishes it.
func (s *Scheduler) openOffer(now time.Time, offer Offer, expiresAt time.Time) *openOffer {
	s.lastOfferNumber++
	offer.Number = s.lastOfferNumber
	opened := &openOffer{Offer: offer, expiresAt: expiresAt}
	s.publishOffer(now, opened)
	return opened
}

func (s *Scheduler) publishOffer(now time.Time, offer *openOffer) {
	offer.publishedAt = now
	offer.TTL = offer.expiresAt.Sub(now)
	s.unpublished = append(s.unpublished, offer.Offer)
}

// TakeOffers returns the offers to publish since the last call, in order.
func (s *Scheduler) TakeOffers() []Offer {
	offers := s.unpublished
	s.unpublished = nil
	return offers
}

// IsOffered reports whether a task has an open offer.
func (s *Scheduler) IsOffered(taskID string) bool {
	e := s.entries[taskID]
	return e != nil && e.offer != nil
}

// SelectTask returns the task for a worker that claims the offer of claimedID, or false if that offer is not open.
// The work queue is FIFO within a priority, so the result is a more urgent task of that priority if one was offered later.
func (s *Scheduler) SelectTask(claimedID string) (taskID string, found bool) {
	if !s.IsOffered(claimedID) {
		return "", false
	}
	best := s.entries[claimedID]
	for _, e := range best.class.offered {
		if e.priorityLevel == best.priorityLevel && compareUrgency(e, best) < 0 {
			best = e
		}
	}
	return best.ID, true
}

// RepublishTask publishes a task's open offer again, for use when its message was consumed for another task.
func (s *Scheduler) RepublishTask(now time.Time, taskID string) {
	s.publishOffer(now, s.entries[taskID].offer)
}

// RepublishOffers publishes the open offers again whose last publication is at least minAge old.
func (s *Scheduler) RepublishOffers(now time.Time, minAge time.Duration) {
	republishIfDue := func(offer *openOffer) {
		if now.Sub(offer.publishedAt) >= minAge {
			s.publishOffer(now, offer)
		}
	}
	for _, class := range s.classes {
		for _, e := range class.offered {
			republishIfDue(e.offer)
		}
	}
	for _, offer := range slices.Concat(s.gateOffers, s.reviewOffers) {
		republishIfDue(offer)
	}
}

// ListExpiredTasks returns the offered tasks that have waited for their whole TTL. Time in a lock wait queue does not count.
func (s *Scheduler) ListExpiredTasks(now time.Time) []string {
	var taskIDs []string
	for _, class := range s.classes {
		for _, e := range class.offered {
			if !now.Before(e.offer.expiresAt) {
				taskIDs = append(taskIDs, e.ID)
			}
		}
	}
	return taskIDs
}
