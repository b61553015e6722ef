package mission

import (
	"crypto/sha256"
	"fmt"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// applyQueueTransition updates the merge queue for a task's transition.
func (m *Mission) applyQueueTransition(t *Task, previousState TaskState, e *Event, p *TaskStateChanged) {
	r := t.Repo
	switch {
	case p.Reason == ReasonRecovered:
		m.applyRecoveredLanding(t, previousState, e, p)
	case p.State == TaskQueued:
		r.Queue.Insert(t.describeChange(), mergequeue.ChangeID(e.Seq))
	case previousState == TaskQueued && p.State == TaskLanded:
		r.setBaseline(r.Queue.Land(t.ID(), p.LandedCommit))
		r.Head = p.LandedCommit
		r.BasePassed = true
		r.trustBaseWithoutGate()
		r.recordLanding(t, e, p)
		m.headVersion++
	case previousState == TaskQueued:
		requirements := r.Queue.Evict(t.ID())
		if p.State == TaskAwaitingBase { // the change is empty on top of requirements
			t.origin.changes = requirements
		}
	}
	if p.State.IsTerminal() {
		r.Queue.ForgetEviction(t.ID())
	}
}

// describeChange returns the merge queue's description of t.Change.
func (t *Task) describeChange() mergequeue.Change {
	return mergequeue.Change{
		TaskID: t.ID(), Files: t.Change.Files, DependencyIDs: TaskIDs(t.Deps), Origin: t.origin.changes,
		EditsID: t.result.editsID, QueuedAt: t.StateChangedAt, AttemptDuration: t.result.attemptDuration,
	}
}

// identifyEdits returns a string that is equal for equal edits, or "" if there are none.
func identifyEdits(edits job.Blob) string {
	if len(edits.Inline) == 0 {
		return edits.Object
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(edits.Inline))
}

func (r *Repo) recordLanding(t *Task, e *Event, p *TaskStateChanged) {
	t.Commit = p.LandedCommit
	t.result.landedSeq = e.Seq
	t.origin.changes = nil
	r.Landed = append(r.Landed, t)
	r.revisions = r.revisions.selectNewest(t)
}

func (r *Repo) applyGateDropped() {
	r.Settings.Gate = ""
	r.Queue.ClearResults()
	r.trustBaseWithoutGate()
}
