package mission

import (
	"slices"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/coordinator/mission/scheduler"
)

// gateSelector decides which gate runs are worth a slot, and which commands they run. It emits no events.
type gateSelector struct {
	mission   *Mission
	writer    *eventWriter
	scheduler *scheduler.Scheduler
	tracker   *jobTracker
	capacity  gateCapacity

	// lastRepo is the repository of the latest gate run, and lastPurposes has the purpose of the latest in each.
	lastRepo     *Repo
	lastPurposes map[*Repo]GatePurpose
	// landedTests has the distinct test commands of each repository's landed tasks.
	landedTests map[*Repo][]string
}

// gateRun describes a gate run that has not started.
type gateRun struct {
	repo    *Repo
	purpose GatePurpose
	// A run on the merge queue has changes, and suspectID with PurposeIsolation. Any other has commit.
	changes   mergequeue.Set
	suspectID string
	commit    string
}

var gatePurposes = map[mergequeue.Purpose]GatePurpose{
	mergequeue.PurposeScreen: PurposeScreening, mergequeue.PurposeConfirm: PurposeQueue, mergequeue.PurposeIsolate: PurposeIsolation,
}

func newGateSelector(m *Mission, writer *eventWriter, s *scheduler.Scheduler, tracker *jobTracker) *gateSelector {
	return &gateSelector{
		mission: m, writer: writer, scheduler: s, tracker: tracker,
		lastPurposes: map[*Repo]GatePurpose{}, landedTests: map[*Repo][]string{},
	}
}

func (g *gateSelector) recordStart(run gateRun) {
	g.lastRepo = run.repo
	g.lastPurposes[run.repo] = run.purpose
}

// selectRuns returns up to limit gate runs. The repositories are served round-robin, but those without a gate run
// in progress go first.
func (g *gateSelector) selectRuns(limit int) []gateRun {
	m := g.mission
	if m.State.IsTerminal() || m.Interrupted {
		return nil
	}
	firstIndex := slices.Index(m.Repos, g.lastRepo) + 1
	var idleRepoRuns, busyRepoRuns []gateRun
	for i := range m.Repos {
		r := m.Repos[(firstIndex+i)%len(m.Repos)]
		if slices.ContainsFunc(g.tracker.gateRuns, func(j *Job) bool { return j.Repo == r }) {
			busyRepoRuns = g.appendRepoRuns(busyRepoRuns, r, limit)
		} else {
			idleRepoRuns = g.appendRepoRuns(idleRepoRuns, r, limit)
		}
	}
	if len(idleRepoRuns) == 0 {
		return busyRepoRuns[:min(limit, len(busyRepoRuns))]
	}
	return append(idleRepoRuns, busyRepoRuns...)[:min(limit, len(idleRepoRuns)+len(busyRepoRuns))]
}

// appendRepoRuns appends up to limit gate runs in r, the most useful first.
//
// Runs on the merge queue come last. The exception is one run on a queue that has none in progress. It comes first,
// unless the previous run was on the queue too, so that a single slot alternates between the two kinds.
func (g *gateSelector) appendRepoRuns(runs []gateRun, r *Repo, limit int) []gateRun {
	auxiliaryRuns := g.listAuxiliaryRuns(r)
	leadingCount := boolToInt(len(g.tracker.getQueueRuns(r)) == 0 && !g.lastPurposes[r].testsCandidate())
	var plans []mergequeue.Plan
	if queueLimit := max(leadingCount, limit-len(auxiliaryRuns)); queueLimit > 0 && g.canTestCandidates(r) {
		plans = r.Queue.SelectRuns(g.getLoad(r), queueLimit)
	}
	firstIndex := len(runs)
	for _, plan := range plans {
		runs = append(runs, gateRun{repo: r, purpose: gatePurposes[plan.Purpose], changes: plan.Changes, suspectID: plan.SuspectID})
	}
	runs = slices.Insert(runs, firstIndex+min(leadingCount, len(plans)), auxiliaryRuns...)
	return runs[:min(len(runs), firstIndex+limit)]
}

// canTestCandidates reports whether a run on the merge queue of r can show anything.
func (g *gateSelector) canTestCandidates(r *Repo) bool {
	if r.Queue.Len() == 0 || r.IsAwaitingBaseline() || r.baseFailures.count > 0 && r.needsBaseRunForBlame() {
		return false
	}
	return r.hasGate() || slices.ContainsFunc(g.mission.getTasks(r.Queue.TaskIDs()), g.needsGate)
}

func (g *gateSelector) getConditions(r *Repo) mergequeue.Conditions {
	return mergequeue.Conditions{Runs: g.tracker.getQueueRuns(r), Baseline: r.Tests.Results, IsCleared: g.mission.isCleared, FlakyRuns: r.FlakyRuns}
}

func (m *Mission) isCleared(taskID string) bool { return m.tasksByID[taskID].isClearedToLand() }

func (g *gateSelector) getLoad(r *Repo) mergequeue.Load {
	m := g.mission
	slotCount := max(g.capacity.slotCount, len(g.tracker.gateRuns), 1)
	return mergequeue.Load{
		Conditions: g.getConditions(r), Now: g.writer.now, SlotCount: slotCount, FreeSlotCount: slotCount - len(g.tracker.gateRuns),
		IsContended: g.scheduler.HasTaskOffer() && m.State != StatePaused, AttemptCount: m.taskCounts[TaskRunning], RunDuration: r.timings.latest,
	}
}

// listAuxiliaryRuns returns the gate runs that r needs outside its merge queue, and that are not in progress.
func (g *gateSelector) listAuxiliaryRuns(r *Repo) []gateRun {
	m := g.mission
	var runs []gateRun
	if r == m.Repos[0] && m.isUntilDue() && !slices.ContainsFunc(g.tracker.gateRuns, func(j *Job) bool { return j.Purpose == PurposeUntil }) {
		runs = append(runs, gateRun{repo: r, purpose: PurposeUntil, commit: r.Head})
	}
	if g.needsBaseRun(r) {
		runs = append(runs, gateRun{repo: r, purpose: PurposeBase, commit: r.Head}) // Head is the base, unless commits were recovered
	}
	if m.IsRollingBack() && g.needsRollbackRun(r) {
		runs = append(runs, gateRun{repo: r, purpose: PurposeRollback, commit: m.Rollback.findPart(r).commit})
	}
	return slices.DeleteFunc(runs, g.isInProgress)
}

func (g *gateSelector) needsBaseRun(r *Repo) bool {
	isOverdue := func(j *Job) bool { return j.Repo == r && j.isOverdueWithoutCutOff(g.writer.now) }
	isNeededFirst := r.isBaseUnverified() && (g.mission.usesModel || r.hasGateReport() || slices.ContainsFunc(g.tracker.gateRuns, isOverdue))
	return !g.mission.PlanOnly && (isNeededFirst || r.needsBaseRunForBlame())
}

func (g *gateSelector) isInProgress(run gateRun) bool {
	return slices.ContainsFunc(g.tracker.gateRuns, func(j *Job) bool { return j.Purpose == run.purpose && j.Repo == run.repo && j.Commit == run.commit })
}

// needsRollbackRun reports whether the rollback in progress must still pass a gate run in r.
func (g *gateSelector) needsRollbackRun(r *Repo) bool {
	part := g.mission.Rollback.findPart(r)
	return part != nil && !part.hasPassed && len(g.listCommands(&Job{JobStart: JobStart{Purpose: PurposeRollback}, Repo: r})) > 0
}
