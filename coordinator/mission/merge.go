package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// MergeRequest asks the caller to build a commit on top of Onto: the change of Task or, if Task is nil, one
// commit that reverts each of Reverts in order.
type MergeRequest struct {
	Repo    *Repo
	Onto    string
	Task    *Task
	Reverts []*Task
	Time    time.Time
}

// MergeResult is the caller's answer to a MergeRequest.
type MergeResult struct {
	// Commit is empty if the merge changes nothing.
	Commit string
	// Tree is the tree of Commit, if the request has a Task.
	Tree string
	// Conflicts lists the files that did not merge. Commit has the content of Onto for them.
	Conflicts []string
	// PolicyViolation is set if the merged tree violates the mission's policy.
	PolicyViolation *job.Failure
}

// NewMergeRequest describes the merge of the change of t or, if t is nil, of the rollback in the repository repoName.
func (m *Mission) NewMergeRequest(t *Task, repoName, onto string) *MergeRequest {
	if t != nil {
		return &MergeRequest{Repo: t.Repo, Onto: onto, Task: t, Time: t.Change.Time}
	}
	r := m.RepoByName(repoName)
	reverts := slices.DeleteFunc(slices.Clone(m.Rollback.Tasks), func(t *Task) bool { return t.Repo != r })
	return &MergeRequest{Repo: r, Onto: onto, Reverts: reverts, Time: m.Rollback.StartedAt}
}

// requestMerge returns nil if merge is nil.
func (m *Mission) requestMerge(merge *mergequeue.Merge) *MergeRequest {
	if merge == nil {
		return nil
	}
	return m.NewMergeRequest(m.tasksByID[merge.TaskID], "", merge.ParentCommit)
}

// NextMerge advances the merge queues, and returns the commit that must be built next, or nil.
func (sm *StateMachine) NextMerge() *MergeRequest {
	// Each step runs only once those before it have nothing left to do.
	steps := []func() *MergeRequest{sm.controller.continuePreparation, sm.queues.findNextMerge, sm.queues.advanceQueues, sm.controller.prepareStart}
	for index := 0; index < len(steps); {
		startSeq := sm.Seq
		if request := steps[index](); request != nil {
			return request
		}
		index++
		if sm.Seq != startSeq {
			index = 0
		}
	}
	return nil
}

// CompleteMerge handles the result of the last NextMerge.
func (sm *StateMachine) CompleteMerge(request *MergeRequest, result MergeResult) {
	switch t := request.Task; {
	case t == nil:
		sm.lifecycle.completeRollbackMerge(request, result)
	case len(result.Conflicts) > 0:
		sm.queues.handleConflict(request, result)
	case result.PolicyViolation != nil:
		sm.lifecycle.retryOrFail(t, TaskStateChanged{Failure: result.PolicyViolation, CountsTowardLimit: true})
	case result.Commit == "":
		sm.lifecycle.transitionTask(t, TaskStateChanged{State: TaskAwaitingBase})
	default:
		sm.writer.emitEvent(Event{TaskID: t.ID(), Payload: &ChangeMerged{ParentCommit: request.Onto, Commit: result.Commit, Tree: result.Tree}})
	}
}

// findNextMerge returns the next merge of a rollback, or of a change that must be checked for conflicts, or nil.
func (d *queueDriver) findNextMerge() *MergeRequest {
	m := d.mission
	for _, r := range m.Repos {
		if m.IsRollingBack() {
			if part := m.Rollback.findPart(r); part != nil && part.commit == "" {
				return m.NewMergeRequest(nil, r.Name, r.Head)
			}
		}
		if request := d.findUnmergedChange(r); request != nil {
			return request
		}
	}
	return nil
}

// findUnmergedChange blocks the changes that must wait for a regeneration, and returns the next merge for another, or nil.
func (d *queueDriver) findUnmergedChange(r *Repo) *MergeRequest {
	m := d.mission
	for {
		change, parents, found := r.Queue.FindUnmerged()
		if !found {
			return nil
		}
		t := m.tasksByID[change.TaskID]
		if regenerating := d.findRegeneratingTask(r, change.Files); regenerating != nil {
			d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskBlocked, BlockedOn: regenerating.ID()})
			continue
		}
		parent, merge := r.Queue.FindCandidate(parents)
		if merge != nil {
			return m.requestMerge(merge)
		}
		return m.NewMergeRequest(t, r.Name, parent.Commit)
	}
}

// findRegeneratingTask returns the task that is rebuilding one of files, or nil. Other changes to those files
// wait for it, since a slow command could otherwise starve.
func (d *queueDriver) findRegeneratingTask(r *Repo, files []string) *Task {
	for _, t := range d.index.evicted {
		pending := t.nextAttempt.regeneration
		if pending != nil && t.Repo == r && t.unmetDepCount == 0 && mergequeue.HaveCommonFile(pending.files, files) {
			return t
		}
	}
	return nil
}

// handleConflict selects the lowest-cost resolution of a conflict: waiting for an evicted change, regenerating the
// conflicting files, or another attempt.
func (d *queueDriver) handleConflict(request *MergeRequest, result MergeResult) {
	t := request.Task
	files := result.Conflicts
	if evicted := d.findEvictedBase(t, files); evicted != nil {
		d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskBlocked, BlockedOn: evicted.ID()})
		return
	}
	if t.Repo.listRegenerateCommands(files) != nil {
		partialMerge := PartialMerge{ParentCommit: request.Onto, Commit: result.Commit}
		d.lifecycle.transitionTask(t, TaskStateChanged{State: TaskPending, Reason: ReasonRegeneration, PartialMerge: partialMerge, ConflictFiles: files})
		return
	}
	failure := job.Failf(job.CauseConflict, "its change conflicts with other tasks' changes in %s", job.SummarizeNames(files))
	d.lifecycle.retryOrFail(t, TaskStateChanged{Failure: failure, CountsTowardLimit: true, ConflictFiles: files})
}

// findEvictedBase returns a task whose change to conflictFiles t built on, and that may still return to the queue, or nil.
func (d *queueDriver) findEvictedBase(t *Task, conflictFiles []string) *Task {
	for _, other := range d.index.evicted {
		if other != t && t.Repo.Queue.EvictionExplainsConflict(other.ID(), t.origin.changes, conflictFiles) && !isWaitingFor(other, t) {
			return other
		}
	}
	return nil
}

// isWaitingFor reports whether waiter cannot be queued before target is. Blocking target on waiter would then deadlock.
func isWaitingFor(waiter, target *Task) bool {
	visited := map[*Task]bool{}
	var reachesTarget func(*Task) bool
	reachesTarget = func(t *Task) bool {
		if t == target {
			return true
		}
		if t == nil || visited[t] || t.State.satisfiesDependents() {
			return false
		}
		visited[t] = true
		return reachesTarget(t.BlockedOn) || slices.ContainsFunc(t.Deps, reachesTarget)
	}
	return reachesTarget(waiter)
}
