package mission

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// RollbackScope selects what a rollback reverts: Task with its dependents, all that landed after the task After,
// or, if both are empty, everything.
type RollbackScope struct {
	Task  string `json:"task,omitempty"`
	After string `json:"after,omitempty"`
}

// Rollback is the latest request to revert landed tasks.
type Rollback struct {
	// Tasks has the most recently landed task first.
	Tasks     []*Task `binary:"-"`
	StartedAt time.Time
	Ended     bool
	// Failure is the reason why nothing was reverted.
	Failure *job.Failure

	parts []*rollbackPart
	// previousState and previousFailure are restored to the mission when the rollback ends.
	previousState   State
	previousFailure *job.Failure
}

// rollbackPart is a rollback in one repository. The parts land together or not at all.
type rollbackPart struct {
	repoName string
	// commit is empty until the revert has been merged.
	commit    string
	hasPassed bool
	tests     *job.TestSummary
}

// findPart returns the part in repo, or nil.
func (r *Rollback) findPart(repo *Repo) *rollbackPart {
	for _, part := range r.parts {
		if part.repoName == repo.Name {
			return part
		}
	}
	return nil
}

// IsRollingBack reports whether a rollback is in progress.
func (m *Mission) IsRollingBack() bool { return m.Rollback != nil && !m.Rollback.Ended }

// StartRollback starts to revert the landed tasks in scope. The reverts land together, through the gate, or not at all.
func (sm *StateMachine) StartRollback(now time.Time, scope RollbackScope, user string) error {
	sm.writer.now = now
	if !sm.IsQuiescent() {
		return job.Refusef("mission %s has work in progress: let it end, or pause it, and then roll back", sm.ID)
	}
	if sm.hasUnpublishedCommits() {
		return job.Refusef("mission %s is atomic and has not published, so there is nothing to roll back; muster status shows what blocks it", sm.ID)
	}
	isInScope, err := sm.buildRollbackFilter(scope)
	if err != nil {
		return err
	}
	tasks := sm.filterTasks(func(t *Task) bool { return t.State == TaskLanded && isInScope(t) })
	if len(tasks) == 0 {
		return job.Refusef("no landed task is left to roll back, so the branch is already there; muster status shows each task")
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Compare(b.result.landedSeq, a.result.landedSeq) })
	sm.writer.emitEvent(Event{Payload: &RollbackStarted{TaskIDs: TaskIDs(tasks), User: user}})
	sm.lifecycle.transitionMission(StateRunning, nil, user)
	return nil
}

func (m *Mission) buildRollbackFilter(scope RollbackScope) (func(*Task) bool, error) {
	if scope == (RollbackScope{}) {
		return func(*Task) bool { return true }, nil
	}
	named, err := m.FindTask(scope.Task + scope.After)
	if err != nil {
		return nil, err
	}
	if named.State != TaskLanded {
		return nil, job.Refusef("task %s is %s, not landed: name one that muster status shows as landed", named.ID(), named.State)
	}
	if scope.After != "" {
		return func(t *Task) bool { return t.result.landedSeq > named.result.landedSeq }, nil
	}
	isReachable := map[*Task]bool{}
	for remaining := []*Task{named}; len(remaining) > 0; remaining = remaining[1:] {
		if t := remaining[0]; !isReachable[t] {
			isReachable[t] = true
			remaining = append(remaining, t.dependents...)
		}
	}
	return func(t *Task) bool { return isReachable[t] }, nil
}

func (l *lifecycle) completeRollbackMerge(request *MergeRequest, result MergeResult) {
	if len(result.Conflicts) > 0 {
		l.endRollback(job.Failf(job.CauseConflict, "later work changed the same lines of %s", job.SummarizeNames(result.Conflicts)))
		return
	}
	l.writer.emitEvent(Event{Payload: &RollbackMerged{RepoName: request.Repo.Name, ParentCommit: request.Onto, Commit: result.Commit}})
}

// endRollback lands the rollback if failure is nil, and otherwise discards it.
func (l *lifecycle) endRollback(failure *job.Failure) {
	rollback := l.mission.Rollback
	l.writer.emitEvent(Event{Payload: &RollbackEnded{Commit: rollback.parts[0].commit, Failure: failure}})
	l.tracker.stopObsoleteGateRuns()
	if failure == nil {
		for _, t := range rollback.Tasks {
			l.transitionTask(t, TaskStateChanged{State: TaskReverted})
		}
		l.gates.collectLandedTests()
	}
	l.transitionMission(rollback.previousState, rollback.previousFailure, "")
}

func (m *Mission) applyRollbackStarted(e *Event, p *RollbackStarted) {
	rollback := &Rollback{Tasks: m.getTasks(p.TaskIDs), StartedAt: e.Time, previousState: m.State, previousFailure: m.Failure}
	for _, t := range rollback.Tasks {
		if rollback.findPart(t.Repo) == nil {
			rollback.parts = append(rollback.parts, &rollbackPart{repoName: t.Repo.Name})
		}
	}
	m.Rollback = rollback
}

func (m *Mission) applyRollbackEnded(e *Event, p *RollbackEnded) {
	m.Rollback.Ended = true
	m.Rollback.Failure = p.Failure
	if p.Failure != nil {
		return
	}
	m.headVersion++
	// The result of the until command was for work that is now reverted.
	m.Until.RunCount = 0
	m.Until.Failure = nil
	for _, part := range m.Rollback.parts {
		r := m.RepoByName(part.repoName)
		r.resetHead(part.commit)
		r.Queue.RecordBasePass()
		r.publishedHead = part.commit
		r.publishedSeq = e.Seq
		r.setBaseline(part.tests)
	}
	for _, part := range m.Rollback.parts {
		m.RepoByName(part.repoName).revisions = m.getCurrentRevisions()
	}
}
