package mergequeue

import (
	"math"
	"slices"
	"time"
)

const (
	// A group is stacked on the runs in progress, so that it can land after one run, if the risk that this run fails
	// is at most maxStackedRisk. Once no attempt is left to wait for, the limit is maxFinalStackedRisk.
	maxStackedRisk      = 0.3
	maxFinalStackedRisk = 0.5
	// A group that is not full waits for more changes, for at most this fraction of a run's duration.
	idleGroupDelay      = 0.15
	contendedGroupDelay = 0.5
	// firstGroupDelay applies while the duration of a run is unknown.
	firstGroupDelay = 2 * time.Second
	// maxArrivalGaps ends the wait when no change has arrived for this many times the expected interval.
	maxArrivalGaps = 3
	// requirementFactor bounds the unproven changes that a group requires, as a multiple of its size.
	requirementFactor = 2.0
)

// planGroups plans runs for the changes that are neither tested nor suspected.
func (p *planner) planGroups() {
	if p.isFull() {
		return
	}
	size := p.q.history.computeGroupSize(p.failureRate)
	if !p.load.IsContended && !p.hasScarceSlots() {
		size = int(math.Round(badChangesPerIdleGroup / p.failureRate))
	}
	var remaining Set
	for index, e := range p.q.entries {
		if e.passCount == 0 && !p.testedEntries[index] && !p.suspects.contains(e.id) {
			remaining = append(remaining, e.id)
		}
	}
	remaining = remaining.filter(func(id ChangeID) bool { return !p.requiresSuspect(id) })
	for len(remaining) > 0 && !p.isFull() {
		group := remaining[:min(size, len(remaining))]
		remaining = remaining[len(group):]
		if len(group) < size && p.shouldAwaitChanges(group) {
			return
		}
		changes := p.q.addRequirements(group...)
		// Too many unproven requirements make a failure likely that says nothing about the group.
		if float64(len(changes.filter(p.q.isUnproven))-len(group)) > requirementFactor*float64(size) {
			continue
		}
		p.addPlan(p.planGroup(changes))
	}
}

// requiresSuspect reports whether a change requires a suspect, directly or not.
func (p *planner) requiresSuspect(id ChangeID) bool {
	result, isKnown := p.suspectRequirements[id]
	if e := p.q.findEntry(id); !isKnown && e != nil && len(e.requirements) > 0 {
		result = slices.ContainsFunc(e.requirements, p.suspects.contains) || slices.ContainsFunc(e.requirements, p.requiresSuspect)
		p.suspectRequirements[id] = result
	}
	return result
}

// shouldAwaitChanges reports whether more changes are likely to arrive soon enough to join group.
func (p *planner) shouldAwaitChanges(group Set) bool {
	if p.load.AttemptCount == 0 {
		return false
	}
	maxDelay := p.scaleRunDuration(idleGroupDelay)
	switch {
	case p.load.RunDuration == 0:
		maxDelay = firstGroupDelay
	case p.load.IsContended:
		maxDelay = p.scaleRunDuration(contendedGroupDelay)
	}
	oldest := p.q.findEntry(group[0])
	newest := p.q.findEntry(group[len(group)-1])
	arrivalInterval := newest.AttemptDuration / time.Duration(p.load.AttemptCount)
	return p.load.Now.Add(arrivalInterval).Before(oldest.QueuedAt.Add(maxDelay)) &&
		p.load.Now.Before(newest.QueuedAt.Add(maxArrivalGaps*arrivalInterval))
}

// planGroup chooses what changes are tested on: on everything else that is likely to pass, or on the base alone.
func (p *planner) planGroup(changes Set) Plan {
	maxRisk := maxStackedRisk
	if p.load.AttemptCount == 0 && !p.load.IsContended {
		maxRisk = maxFinalStackedRisk
	}
	if p.computeRisk(changes) > maxRisk || slices.ContainsFunc(p.q.failures, p.q.isInteraction) {
		return p.planScreening(changes)
	}
	isCleared := p.areCleared(changes)
	stacked := changes.union(p.q.selectClosed(func(e *entry) bool {
		return (e.passCount > 0 || p.isUnderTest(e.id)) && !p.suspects.contains(e.id) && (!isCleared || p.isCleared(e.id))
	}))
	switch {
	case p.computeRisk(stacked) > maxRisk:
		return p.planScreening(changes)
	case isCleared:
		return Plan{Changes: stacked, Purpose: PurposeConfirm}
	}
	return Plan{Changes: stacked, Purpose: PurposeScreen}
}

// planScreening tests changes on the base. If slots are scarce, the same run confirms the changes that have passed.
func (p *planner) planScreening(changes Set) Plan {
	if p.hasScarceSlots() && len(p.confirming) == 0 && p.areCleared(changes) {
		passed := p.selectConfirmable()
		combined := passed.union(changes)
		repeatsFailure := slices.ContainsFunc(p.q.failures, func(f *failure) bool { return combined.containsAll(f.members) })
		if len(combined) > len(changes) && !repeatsFailure {
			return Plan{Changes: combined, Purpose: PurposeConfirm}
		}
	}
	return Plan{Changes: changes, Purpose: PurposeScreen}
}
