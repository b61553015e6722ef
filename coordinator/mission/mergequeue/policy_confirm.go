package mergequeue

import "slices"

// confirmationInterval is the least time between the starts of confirming runs, as a fraction of a run's duration.
const confirmationInterval = 0.4

// planConfirmation plans a run for the changes that have passed. It contains the confirming runs in progress, so that
// it can land after them.
func (p *planner) planConfirmation() {
	if p.isFull() || len(p.confirming) > 0 && p.shouldAwaitConfirmation() {
		return
	}
	changes := p.selectConfirmable()
	if !p.confirming.containsAll(changes) && !p.shouldAwaitLanding(changes) {
		p.addPlan(Plan{Changes: changes, Purpose: PurposeConfirm})
	}
}

// shouldAwaitConfirmation reports whether another confirming run should wait, since more changes are about to pass.
func (p *planner) shouldAwaitConfirmation() bool {
	if p.load.IsContended {
		return true
	}
	isScreened := func(run *Run) bool { return !run.IsConfirming && slices.ContainsFunc(run.Changes, p.q.isUnproven) }
	return p.load.Now.Before(p.confirmedAt.Add(p.scaleRunDuration(confirmationInterval))) && slices.ContainsFunc(p.load.Runs, isScreened)
}

// shouldAwaitLanding reports whether changes are likely to land soon on a verdict that they already have.
func (p *planner) shouldAwaitLanding(changes Set) bool {
	return slices.ContainsFunc(p.passes, func(v *verdict) bool {
		if !v.unlanded.containsAll(changes) {
			return false
		}
		if !p.areCleared(v.unlanded) {
			return p.load.Now.Before(v.EndedAt.Add(p.load.RunDuration))
		}
		// Once the culprit of their failure is found, they need no second pass.
		return slices.ContainsFunc(p.q.failures, func(f *failure) bool {
			return !f.HasTimedOut && !f.IsCutOff && slices.ContainsFunc(f.members, changes.contains) && slices.ContainsFunc(f.members, p.q.isUnproven)
		})
	})
}

// selectConfirmable returns the cleared changes that have passed, and those that are being confirmed. It leaves out
// half of each combination that has failed, so that successive runs bisect it.
func (p *planner) selectConfirmable() Set {
	changes := p.q.selectClosed(func(e *entry) bool {
		return p.confirming.contains(e.id) || e.passCount > 0 && !p.suspects.contains(e.id) && p.load.IsCleared(e.TaskID)
	})
	for _, f := range slices.Backward(p.q.failures) {
		if !changes.containsAll(f.members) {
			continue
		}
		untested := f.members.filter(func(id ChangeID) bool { return !p.confirming.contains(id) })
		excluded := untested[len(untested)/2:]
		changes = p.q.selectClosed(func(e *entry) bool { return changes.contains(e.id) && !excluded.contains(e.id) })
	}
	return changes
}
