package job

import (
	"time"

	"github.com/muster/muster/shared/spec"
)

// AgingStep is how long a priority level must wait to be treated as one level more urgent.
const AgingStep = 2 * time.Minute

// PriorityAging selects the most urgent priority level that has work, and ages the waiting levels to prevent starvation.
type PriorityAging struct {
	waitingSince [len(spec.Priorities)]time.Time
}

// SelectLevel returns the next level to serve among those for which hasWork is true, or false if there is none.
func (a *PriorityAging) SelectLevel(now time.Time, hasWork func(level int) bool) (int, bool) {
	best := -1
	bestUrgency := 0
	for level, since := range a.waitingSince {
		if !hasWork(level) {
			a.waitingSince[level] = time.Time{}
			continue
		}
		if since.IsZero() {
			since = now
			a.waitingSince[level] = now
		}
		if urgency := int(now.Sub(since)/AgingStep) - level; best < 0 || urgency > bestUrgency {
			best = level
			bestUrgency = urgency
		}
	}
	return best, best >= 0
}

// MarkServed resets the waiting time of level.
func (a *PriorityAging) MarkServed(level int) { a.waitingSince[level] = time.Time{} }
