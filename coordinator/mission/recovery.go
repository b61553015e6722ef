package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// RecoveryRequest lists commits that the mission landed but that its log lacks, as after an older backup was restored.
// They come from the refs in the user's repositories.
type RecoveryRequest struct {
	// ID is unique to the request.
	ID       string            `json:"id"`
	By       string            `json:"by"`
	Branches []RecoveredBranch `json:"branches"`
	// Spending is the highest that any of the repositories has recorded.
	Spending Spending `json:"spending,omitzero"`
}

// RecoveredBranch is the part of a RecoveryRequest for one repository.
type RecoveredBranch struct {
	// Repo is the repository's ID.
	Repo string `json:"repo"`
	// Commits is a chain of first parents, the oldest first. Pack holds their objects.
	Commits []RecoveredCommit `json:"commits"`
	Pack    job.Blob          `json:"pack"`
}

// RecoveredCommit is a commit that landed a task or reverted it.
type RecoveredCommit struct {
	Change
	Task    string `json:"task_id"`
	Title   string `json:"title"`
	Reverts bool   `json:"reverts,omitempty"`
}

// RecoverCommits moves each head to the last recovered commit, and gives the tasks the states that those commits imply.
// It ignores commits that do not descend from the head. It then charges the spending that the log lacks.
func (sm *StateMachine) RecoverCommits(now time.Time, request RecoveryRequest) {
	sm.writer.now = now
	if branches := sm.selectMissingCommits(request.Branches); len(branches) > 0 {
		sm.graph.recoverBranches(branches, request.By)
	}
	if request.Spending.Exceeds(sm.Budget.Used) {
		chargeUnrecorded(sm.writer, request.Spending)
	}
}

// selectMissingCommits reduces each branch to the commits after its repository's head, and omits those without any.
func (m *Mission) selectMissingCommits(branches []RecoveredBranch) []RecoveredBranch {
	var selected []RecoveredBranch
	for _, branch := range branches {
		head := m.RepoByID(branch.Repo).Head
		if firstIndex := slices.IndexFunc(branch.Commits, func(commit RecoveredCommit) bool { return commit.Start == head }); firstIndex >= 0 {
			branch.Commits = branch.Commits[firstIndex:]
			selected = append(selected, branch)
		}
	}
	return selected
}

func (g *graphEditor) recoverBranches(branches []RecoveredBranch, user string) {
	m := g.mission
	if m.IsRollingBack() {
		g.lifecycle.endRollback(job.Failf(job.CauseInterrupted, "the branch had moved on when the backup was restored"))
	}
	// A mission that has ended is reopened, so that its outcome follows from the recovered tasks.
	previousState := m.State
	previousFailure := m.Failure
	wasAborted := m.WasAborted()
	if previousState.IsTerminal() {
		g.lifecycle.reopenMission(user)
	}
	for _, branch := range branches {
		g.lifecycle.recoverHead(branch, user)
	}
	for _, branch := range branches {
		for _, commit := range branch.Commits {
			g.lifecycle.recoverTask(g.findOrAddRecoveredTask(m.RepoByID(branch.Repo), commit), commit)
		}
	}
	g.lifecycle.gates.collectLandedTests()
	if wasAborted && m.hasTaskInState(TaskCancelled) {
		g.lifecycle.abortMission(previousState, previousFailure, user)
	}
}

// findOrAddRecoveredTask returns the task of commit. If that was added after the backup, only its title is known.
func (g *graphEditor) findOrAddRecoveredTask(r *Repo, commit RecoveredCommit) *Task {
	m := g.mission
	if m.tasksByID[commit.Task] == nil {
		task := spec.Task{ID: commit.Task, Title: commit.Title, Instructions: []string{commit.Title}, Repo: r.Name}
		g.writer.emitEvent(Event{TaskID: task.ID, Payload: &TaskAdded{Spec: &task, Recovered: true}})
		g.dispatcher.rankTasks(m.Tasks[len(m.Tasks)-1:])
	}
	return m.tasksByID[commit.Task]
}

// recoverHead discards the gate runs on the old head, and moves it.
func (l *lifecycle) recoverHead(branch RecoveredBranch, user string) {
	r := l.mission.RepoByID(branch.Repo)
	l.tracker.stopGateRuns(obsoleteGateRunReason, func(j *Job) bool { return j.Repo == r })
	head := branch.Commits[len(branch.Commits)-1].Commit
	l.writer.emitEvent(Event{Payload: &BranchRecovered{RepoName: r.Name, PreviousHead: r.Head, Head: head, Pack: branch.Pack, User: user}})
}

// recoverTask gives t the state that commit implies, whatever state the log has for it.
func (l *lifecycle) recoverTask(t *Task, commit RecoveredCommit) {
	if commit.Reverts {
		l.stopJobForOutcome(t, TaskReverted)
		l.forceTransition(t, TaskStateChanged{State: TaskReverted})
		return
	}
	l.recoverUnchangedDeps(t)
	if t.Job != nil {
		l.tracker.stopJob(t.Job, job.Failf(job.CauseInterrupted, "the task has already landed"))
	}
	l.forceTransition(t, TaskStateChanged{State: TaskLanded, Reason: ReasonRecovered, LandedCommit: commit.Commit, RecoveredChange: &commit.Change})
}

// recoverUnchangedDeps ends the dependencies of a recovered task that have no commit before its own. They changed nothing.
func (l *lifecycle) recoverUnchangedDeps(t *Task) {
	for _, dep := range t.Deps {
		if dep.Repo == t.Repo && !dep.State.isSuccessful() && dep.State != TaskReverted {
			l.recoverUnchangedDeps(dep)
			l.stopJobForOutcome(dep, TaskUnchanged)
			l.forceTransition(dep, TaskStateChanged{State: TaskUnchanged})
		}
	}
}

// applyBranchRecovered also clears BasePassed, so that the gate runs on the new head: the baseline is that of the old one.
func (m *Mission) applyBranchRecovered(p *BranchRecovered) {
	r := m.RepoByName(p.RepoName)
	r.resetHead(p.Head)
	r.BasePassed = false
	r.baseFailures = baseFailures{}
	m.headVersion++
}

func (m *Mission) applyRecoveredLanding(t *Task, previousState TaskState, e *Event, p *TaskStateChanged) {
	r := t.Repo
	if previousState == TaskQueued {
		r.Queue.Evict(t.ID())
	}
	m.Inboxes.DiscardQuestion(t.ID())
	t.Change = p.RecoveredChange
	t.nextAttempt.regeneration = nil
	t.nextAttempt.progress = nil
	if t.hasCrossRepoDependency() {
		t.origin.revisions = m.getCurrentRevisions()
	}
	r.recordLanding(t, e, p)
}
