package scheduler

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// ReviewOfferTTL is how long a review may wait for a worker.
const ReviewOfferTTL = 24 * time.Hour

// OfferReviews opens and closes review offers, so that one is open for each element of classes, but at most window in
// each class. A review offer names no task: the caller selects one of that class when the offer is claimed.
func (s *Scheduler) OfferReviews(now time.Time, classes []job.WorkerClass, window int) {
	missingCounts := map[job.WorkerClass]int{}
	for _, class := range classes {
		missingCounts[class] = min(missingCounts[class]+1, window)
	}
	s.reviewOffers = slices.DeleteFunc(s.reviewOffers, func(offer *openOffer) bool {
		missingCounts[offer.Class]--
		return missingCounts[offer.Class] < 0
	})
	for _, class := range classes {
		if missingCounts[class] > 0 {
			missingCounts[class]--
			s.reviewOffers = append(s.reviewOffers, s.openOffer(now, Offer{Class: class}, now.Add(ReviewOfferTTL)))
		}
	}
}

// CloseReviewOffer closes the review offer with this number, if it is open.
func (s *Scheduler) CloseReviewOffer(number int) {
	s.reviewOffers = slices.DeleteFunc(s.reviewOffers, func(offer *openOffer) bool { return offer.Number == number })
}

// HasExpiredReviewOffer reports whether a review offer has been open for ReviewOfferTTL.
func (s *Scheduler) HasExpiredReviewOffer(now time.Time) bool {
	return len(s.reviewOffers) > 0 && !now.Before(s.reviewOffers[0].expiresAt)
}
