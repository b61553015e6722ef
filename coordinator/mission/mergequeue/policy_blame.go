package mergequeue

import "slices"

// planSuspects plans runs for the clusters whose isSlow equals isSlow.
func (p *planner) planSuspects(isSlow bool) {
	for _, c := range p.clusters {
		switch {
		case p.isFull() || c.isSlow != isSlow:
		case c.isHinted && (p.hasScarceSlots() || len(p.clusters) == 1 && p.load.AttemptCount == 0):
			p.planHintedCluster(c)
		case len(c.changes) == 1:
			p.planIsolation(p.q.findEntry(c.changes[0]))
		default:
			p.planSplit(c)
		}
	}
}

// planSplit plans runs for parts of c: for halves if slots are busy, and otherwise for as many as the free slots allow.
func (p *planner) planSplit(c cluster) {
	isUntested := func(id ChangeID) bool { return !p.isUnderTest(id) }
	for remaining := c.changes.filter(isUntested); len(remaining) > 0 && !p.isFull(); {
		size := len(c.changes) / 2
		if !p.load.IsContended && !c.isSlow {
			size = min(size, divideRoundingUp(len(p.suspects.filter(isUntested)), max(1, p.load.FreeSlotCount-len(p.plans))))
		}
		part := remaining[:min(size, len(remaining))]
		remaining = remaining[len(part):]
		if changes := p.q.addRequirements(part...); !containsCluster(changes, p.clusters) {
			p.addPlan(p.planScreening(changes))
		}
	}
}

// planHintedCluster plans the fewest runs for c. The changes of failed runs that no output names go first, together with
// half of c: if they pass, the failed run itself may isolate the culprit.
func (p *planner) planHintedCluster(c cluster) {
	unnamed := p.q.selectClosed(func(e *entry) bool {
		return e.failureStreak > 0 && e.passCount == 0 && !p.suspects.contains(e.id) && !p.isUnderTest(e.id)
	})
	half := c.changes[:len(c.changes)/2]
	changes := p.q.addRequirements(unnamed.union(half)...)
	switch {
	case slices.ContainsFunc(c.changes, p.isUnderTest):
	case len(unnamed) > 0 && !containsCluster(changes, p.clusters):
		p.addPlan(p.planScreening(changes))
	case len(half) > 1:
		p.planSplit(c)
	default:
		p.planIsolation(p.q.findEntry(c.changes[0]))
	}
}

func divideRoundingUp(dividend, divisor int) int { return (dividend + divisor - 1) / divisor }

// planIsolation plans a run whose failure would show that e is at fault.
func (p *planner) planIsolation(e *entry) {
	if p.isUnderTest(e.id) {
		return
	}
	needed := p.q.addRequirements(e.Origin.union(e.requirements)...)
	parents, found := p.selectIsolationBase(e, needed)
	if !found {
		// Unless that delays other work, test the changes that e needs with it and without it at once.
		isUnresolved := func(id ChangeID) bool { return p.suspects.contains(id) || p.q.isUnproven(id) && !p.isUnderTest(id) }
		if p.load.IsContended || p.hasScarceSlots() || slices.ContainsFunc(needed, isUnresolved) {
			return
		}
		parents = needed
	}
	changes := parents.union(Set{e.id})
	awaitsPass := func(f *failure) bool {
		hasPendingBase := f.run.hash == p.q.hashContent(changes) || p.runHashes[f.run.hash-hashID(e.id)]
		return hasPendingBase && f.members.contains(e.id) && p.q.includesOrigin(f, e) && e.isConfirmed(f, p.load.FlakyRuns)
	}
	if !slices.ContainsFunc(p.q.failures, awaitsPass) {
		p.addPlan(Plan{Changes: changes, Purpose: PurposeIsolate, SuspectID: e.TaskID})
	}
	if !found {
		p.addPlan(Plan{Changes: parents, Purpose: PurposeScreen})
	}
}

// selectIsolationBase returns changes that include needed and not e, and that have passed together or are under test together.
func (p *planner) selectIsolationBase(e *entry, needed Set) (parents Set, found bool) {
	isUsable := func(changes Set) bool { return changes.containsAll(needed) && !changes.contains(e.id) }
	if len(needed) == 0 && p.q.HasBasePassed() && !p.hasScarceSlots() {
		return nil, true
	}
	for _, v := range slices.Backward(p.passes) {
		if isUsable(v.unlanded) {
			return v.unlanded, true
		}
	}
	if len(needed) == 0 || p.q.passedHashes[p.q.hashContent(needed)] {
		return needed, true
	}
	for _, run := range p.load.Runs {
		if changes := run.Changes.filter(p.q.isQueued); p.q.CanLand(*run) && isUsable(changes) && !slices.ContainsFunc(changes, p.suspects.contains) {
			return changes, true
		}
	}
	return nil, false
}
