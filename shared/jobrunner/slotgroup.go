package jobrunner

import (
	"context"
	"slices"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// slotGroup is a range of a server's slots, and the queue that fills them.
type slotGroup struct {
	queue                *bus.Queue
	firstSlot, slotCount int
	// throttle is nil if every free slot may be filled.
	throttle Throttle
}

// openSlotGroups returns one group for the server's reviews, if it has a review class, and one for its other jobs. The
// caller must call closeSlotGroups, also after an error.
func (s *Server) openSlotGroups(ctx context.Context) ([]slotGroup, error) {
	queue, err := s.Bus.OpenQueue(ctx, slices.DeleteFunc(slices.Clone(s.Classes), job.WorkerClass.IsReview))
	if err != nil {
		return nil, err
	}
	groups := []slotGroup{{queue: queue, slotCount: s.Slots, throttle: s.Throttle}}
	reviewClasses := slices.DeleteFunc(slices.Clone(s.Classes), func(class job.WorkerClass) bool { return !class.IsReview() })
	if len(reviewClasses) == 0 {
		return groups, nil
	}
	reviewQueue, err := s.Bus.OpenQueue(ctx, reviewClasses)
	if err != nil {
		return groups, err
	}
	return append(groups, slotGroup{queue: reviewQueue, firstSlot: s.Slots, slotCount: s.ReviewSlots}), nil
}

func closeSlotGroups(groups []slotGroup) {
	for _, group := range groups {
		group.queue.Close()
	}
}
