package mergequeue

import (
	"math"
	"slices"
	"time"
)

// Load describes the work and the slots that the policy plans for.
type Load struct {
	Conditions
	Now time.Time
	// SlotCount is the number of gate slots, and FreeSlotCount that of those without a gate run.
	SlotCount, FreeSlotCount int
	// IsContended is true if tasks wait for a slot, so that each gate run delays an attempt.
	IsContended bool
	// AttemptCount is the number of attempts in progress, whose changes a later run could test too.
	AttemptCount int
	// RunDuration is how long the latest gate run took. It is zero before the first.
	RunDuration time.Duration
}

// Purpose is why the policy starts a run. Any run that passes may land, and any that fails may find a culprit.
type Purpose int

// The purposes of a run.
const (
	// PurposeScreen tests new changes or a part of a failed group, with only what they require.
	PurposeScreen Purpose = iota
	// PurposeConfirm tests the changes that are expected to land next.
	PurposeConfirm
	// PurposeIsolate tests one suspect, on changes that pass without it.
	PurposeIsolate
)

// Plan is a gate run that is worth a slot.
type Plan struct {
	Changes Set
	Purpose Purpose
	// SuspectID is the task under test, with PurposeIsolate.
	SuspectID string
}

// scarceSlotCount is the most gate slots at which a run that only confirms would take too much of their time.
const scarceSlotCount = 2

// planner selects gate runs. It only reads the queue. Each plan counts as a run in progress for the following ones.
type planner struct {
	q     *Queue
	load  Load
	limit int
	plans []Plan

	clusters []cluster
	suspects Set
	// suspectRequirements caches requiresSuspect.
	suspectRequirements map[ChangeID]bool
	// testedEntries marks, by index, the changes in the runs in progress. runHashes holds the content of those runs.
	testedEntries []bool
	runHashes     map[contentHash]bool
	// confirming has the queued changes of the confirming runs that can still land, of which the latest started at confirmedAt.
	confirming  Set
	confirmedAt time.Time
	// passes lists the verdicts that wait to land.
	passes      []*verdict
	failureRate float64
}

// SelectRuns returns up to limit gate runs, the most useful first. Every queued change must have been merged.
func (q *Queue) SelectRuns(load Load, limit int) []Plan {
	if len(q.entries) == 0 {
		return nil
	}
	p := newPlanner(q, load, limit)
	if !p.hasScarceSlots() && len(p.confirming) == 0 {
		p.planConfirmation()
	}
	p.planSuspects(false)
	p.planGroups()
	p.planConfirmation()
	p.planSuspects(true)
	return p.plans
}

func newPlanner(q *Queue, load Load, limit int) *planner {
	p := &planner{
		q: q, load: load, limit: limit, clusters: q.listClusters(), passes: q.listPasses(load.Baseline),
		testedEntries: make([]bool, len(q.entries)), runHashes: map[contentHash]bool{}, suspectRequirements: map[ChangeID]bool{},
	}
	p.suspects = joinClusters(p.clusters)
	p.failureRate = q.history.estimateFailureRate(len(p.clusters))
	for _, run := range load.Runs {
		p.runHashes[run.hash] = true
		p.markUnderTest(run.Changes, run.IsConfirming)
		if run.IsConfirming && q.CanLand(*run) {
			p.confirming = p.confirming.union(run.Changes.filter(q.isQueued))
			p.confirmedAt = run.StartedAt
		}
	}
	return p
}

// markUnderTest marks the changes of a run. A confirming run does not count for one that has passed before: if that
// becomes a suspect, it needs a run of its own.
func (p *planner) markUnderTest(changes Set, isConfirming bool) {
	for _, id := range changes {
		if index, found := p.q.findIndex(id); found && (!isConfirming || p.q.entries[index].passCount == 0) {
			p.testedEntries[index] = true
		}
	}
}

func (p *planner) isUnderTest(id ChangeID) bool {
	index, found := p.q.findIndex(id)
	return found && p.testedEntries[index]
}

func (p *planner) isFull() bool { return len(p.plans) >= p.limit }

func (p *planner) hasScarceSlots() bool { return p.load.SlotCount <= scarceSlotCount }

func (p *planner) addPlan(plan Plan) {
	hash := p.q.hashContent(plan.Changes)
	if p.isFull() || p.runHashes[hash] {
		return
	}
	p.plans = append(p.plans, plan)
	p.runHashes[hash] = true
	p.markUnderTest(plan.Changes, plan.Purpose == PurposeConfirm)
	if plan.Purpose == PurposeConfirm {
		p.confirming = p.confirming.union(plan.Changes)
		p.confirmedAt = p.load.Now
	}
}

// computeRisk returns the probability that one of changes is bad.
func (p *planner) computeRisk(changes Set) float64 {
	return 1 - math.Pow(1-p.failureRate, float64(len(changes.filter(p.q.isUnproven))))
}

func (p *planner) isCleared(id ChangeID) bool { return p.load.IsCleared(p.q.findEntry(id).TaskID) }

func (p *planner) areCleared(changes Set) bool {
	return !slices.ContainsFunc(changes, func(id ChangeID) bool { return !p.isCleared(id) })
}

// scaleRunDuration returns a fraction of the time that a gate run takes.
func (p *planner) scaleRunDuration(fraction float64) time.Duration {
	return time.Duration(fraction * float64(p.load.RunDuration))
}

// maxFailuresWithoutBaseRun is how many runs may fail before the base is tested, even though outputs name other causes.
const maxFailuresWithoutBaseRun = 2

// NeedsBaseRun reports whether a failure may be due to the base, and no other run is likely to rule that out.
func (q *Queue) NeedsBaseRun() bool {
	if !q.HasFailure() || q.HasBasePassed() {
		return false
	}
	suspects := q.listSuspects()
	canReplaceBase := func(v *verdict) bool {
		return v.Failure == nil && q.GetState(v.unlanded) == StatePending && !slices.ContainsFunc(v.unlanded, suspects.contains)
	}
	if slices.ContainsFunc(q.verdicts, canReplaceBase) {
		return false
	}
	hasHint := func(e *entry) bool { return e.hint.token != "" }
	others := q.selectClosed(func(e *entry) bool { return !suspects.contains(e.id) })
	return len(q.failures) > maxFailuresWithoutBaseRun || len(others) == 0 || !slices.ContainsFunc(q.entries, hasHint)
}
