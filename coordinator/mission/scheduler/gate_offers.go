package scheduler

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// GateOfferTTL is how long a gate run may wait for a worker.
const GateOfferTTL = 24 * time.Hour

// GateOfferCount returns the number of open gate offers.
func (s *Scheduler) GateOfferCount() int { return len(s.gateOffers) }

// OfferGateRuns opens gate offers until at least count are open. A gate offer names no commit: the caller
// selects one when the offer is claimed.
func (s *Scheduler) OfferGateRuns(now time.Time, count int) {
	for len(s.gateOffers) < count {
		s.gateOffers = append(s.gateOffers, s.openOffer(now, Offer{Class: job.GateClass}, now.Add(GateOfferTTL)))
	}
}

// CloseGateOffer closes the gate offer with this number, if it is open.
func (s *Scheduler) CloseGateOffer(number int) {
	s.gateOffers = slices.DeleteFunc(s.gateOffers, func(offer *openOffer) bool { return offer.Number == number })
}

// CloseAllGateOffers closes every gate offer.
func (s *Scheduler) CloseAllGateOffers() { s.gateOffers = nil }

// HasExpiredGateOffer reports whether a gate offer has been open for GateOfferTTL.
func (s *Scheduler) HasExpiredGateOffer(now time.Time) bool {
	return len(s.gateOffers) > 0 && !now.Before(s.gateOffers[0].expiresAt)
}

// HasTaskOffer reports whether a task waits for a slot, which a gate run would compete for.
func (s *Scheduler) HasTaskOffer() bool {
	return slices.ContainsFunc(s.classes, func(class *classQueue) bool { return len(class.offered) > 0 })
}
