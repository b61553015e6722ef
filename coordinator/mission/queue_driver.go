package mission

import (
	"slices"

	"github.com/muster/muster/coordinator/mission/mergequeue"
)

// queueDriver applies the outcomes that the merge queues decide to the tasks.
type queueDriver struct {
	mission   *Mission
	writer    *eventWriter
	index     *taskIndex
	tracker   *jobTracker
	gates     *gateSelector
	lifecycle *lifecycle
}

// advanceQueues makes the transitions that the known gate results allow, or returns a merge that a landing needs first.
// Every queued change must have been merged.
func (d *queueDriver) advanceQueues() *MergeRequest {
	m := d.mission
	startSeq := m.Seq
	d.requeueVerifyingTasks()
	for _, r := range m.Repos {
		d.reportFlakyRuns(r)
		d.evictCulprit(r)
		if m.Seq != startSeq {
			return nil
		}
		if request := d.landChanges(r); request != nil {
			return request
		}
	}
	if m.IsRollingBack() && !slices.ContainsFunc(m.Repos, d.gates.needsRollbackRun) {
		d.lifecycle.endRollback(nil)
	}
	for _, t := range slices.Clone(d.index.awaitingBase) {
		if t.State == TaskAwaitingBase {
			d.resolveAwaitingBase(t)
		}
	}
	d.tracker.stopObsoleteGateRuns()
	if m.IsIdle() {
		// Nothing else can now end a cyclic wait, unless a user acts.
		d.lifecycle.unblockTasks(func(t *Task) bool { return isWaitingFor(t.BlockedOn, t) })
	}
	return nil
}

// requeueVerifyingTasks returns the changes to the queue that an earlier release took out of it.
func (d *queueDriver) requeueVerifyingTasks() {
	m := d.mission
	for i := 0; i < len(m.Tasks) && m.hasTaskInState(TaskVerifying); i++ {
		if m.Tasks[i].State == TaskVerifying {
			d.lifecycle.transitionTask(m.Tasks[i], TaskStateChanged{State: TaskBlocked})
		}
	}
}

func (d *queueDriver) reportFlakyRuns(r *Repo) {
	for r.reportedFlakyRunCount < len(r.FlakyRuns) && !d.mission.State.IsTerminal() {
		d.writer.emitEvent(Event{Payload: &FlakyRunFound{RepoName: r.Name, FlakyRun: r.FlakyRuns[r.reportedFlakyRunCount]}})
	}
}

// evictCulprit sends back a change that is at fault, if there is one.
func (d *queueDriver) evictCulprit(r *Repo) {
	if taskID, failure := r.Queue.FindCulprit(r.FlakyRuns); failure != nil {
		t := d.mission.tasksByID[taskID]
		d.lifecycle.retryOrFail(t, TaskStateChanged{Failure: failure, CountsTowardLimit: !t.isOutdated()})
	}
}

// landChanges lands a candidate that has passed or needs no gate, if there is one, or returns a merge that it lacks.
func (d *queueDriver) landChanges(r *Repo) *MergeRequest {
	candidate, merge := r.Queue.FindCandidate(d.gates.selectUngatedChanges(r))
	if merge == nil && len(candidate.Changes) == 0 {
		candidate, merge = r.Queue.FindLanding(d.gates.getConditions(r))
	}
	for i := range candidate.Changes {
		next, _ := r.Queue.FindCandidate(candidate.Changes[i : i+1])
		t := d.mission.tasksByID[next.LastTaskID]
		d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskLanded, LandedCommit: next.Commit})
		d.gates.addLandedTest(t)
	}
	return d.mission.requestMerge(merge)
}

// resolveAwaitingBase accepts or discards a failure or an empty change, once the changes below it have landed or one was evicted.
func (d *queueDriver) resolveAwaitingBase(t *Task) {
	switch baseState := t.Repo.Queue.GetState(t.origin.changes); {
	case baseState == mergequeue.StatePending:
	case baseState == mergequeue.StateInvalidated, t.unmetDepCount > 0:
		d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskPending})
	case t.Failure != nil:
		d.lifecycle.retryOrFail(t, TaskStateChanged{Failure: t.Failure, CountsTowardLimit: true})
	case t.Change == nil || t.isClearedToLand():
		d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskUnchanged})
	}
}
