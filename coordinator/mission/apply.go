package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// applyEvent folds an event into the mission. It decides nothing and refuses nothing, so a replay gives the same state.
func (m *Mission) applyEvent(e *Event) {
	m.Seq = e.Seq
	m.UpdatedAt = e.Time
	t := m.tasksByID[e.TaskID]
	m.recordRequest(e)
	switch p := e.Payload.(type) {
	case *Created:
		m.applyMissionCreated(e, p)
	case *OwnerChanged:
		m.Pool = p.Pool
	case *StateChanged:
		m.applyMissionState(e, p)
	case *Interrupted:
		m.Interrupted = true
	case *Continued:
		m.Interrupted = false
	case *DeadlineSet:
		m.Deadline = p.Deadline
	case *Replanned:
		m.applyMissionReplanned(e, p)
	case *LogTruncated:
		m.applyLogTruncated(p)

	case *TaskAdded:
		m.applyTaskAdded(e, p)
	case *TaskStateChanged:
		m.applyTaskState(t, e, p)
	case *TaskLinked:
		t.addDependency(m.tasksByID[p.DependencyID])
	case *TaskSplit:
		t.applySplit()
	case *TaskRetried:
		m.applyTaskRetried(t, p)
	case *TaskWithdrawn:
		m.applyTaskWithdrawn(t, p)
	case *TaskApproved:
		t.applyApproval(p.User)
	case *PatchAttached:
		t.nextAttempt.patch = p.Edits

	case *TaskAnswered:
		m.Inboxes.AnswerQuestion(e.TaskID, p.User, p.Answer)
	case *MessageSent:
		m.Inboxes.Deliver(*p.Message, p.RecipientIDs)
	case *MessageRead:
		m.Inboxes.MarkRead(e.TaskID, p.Numbers)

	case *JobStarted:
		m.applyJobStarted(t, e, p)
	case *JobSaved:
		t.nextAttempt.progress = &savedProgress{jobID: e.JobID, startCommit: m.Jobs[e.JobID].Commit}
	case *JobWaiting:
		m.Jobs[e.JobID].Wait = p.Wait
	case *JobEnded:
		m.applyJobEnded(e, p)

	case *ChangeMerged:
		t.Repo.Queue.RecordMerge(mergequeue.Merge{TaskID: t.ID(), ParentCommit: p.ParentCommit}, p.Commit, p.Tree)
	case *VerdictReused:
		m.applyVerdictReused(e, p)
	case *FlakyRunFound:
		m.RepoByName(p.RepoName).reportedFlakyRunCount++
	case *GateDropped:
		m.RepoByName(p.RepoName).applyGateDropped()
	case *BranchRecovered:
		m.applyBranchRecovered(p)

	case *BudgetReserved:
		m.applyBudgetReserved(t, e, p)
	case *BudgetSettled:
		m.Budget.Settle(p.CallID, p.Cost)
		m.applyReviewCost(m.Jobs[e.JobID], p.Cost)
	case *BudgetExhausted:
		m.Budget.IsExhausted = true
	case *DailyWaitChanged:
		m.DailyWait = p.Wait
	case *BudgetRaised:
		m.Budget.RaiseCap(e.TaskID, p.Amount)
		m.goalReview.budgetFailure = nil

	case *RollbackStarted:
		m.applyRollbackStarted(e, p)
	case *RollbackMerged:
		m.Rollback.findPart(m.RepoByName(p.RepoName)).commit = p.Commit
	case *RollbackEnded:
		m.applyRollbackEnded(e, p)
	}
}

func (m *Mission) applyMissionCreated(e *Event, p *Created) {
	m.Config = *p.Config
	m.CreatedAt = e.Time
	m.State = StateRunning
	for _, target := range m.Targets() {
		m.Repos = append(m.Repos, newRepo(*target))
	}
	m.Planning = PlanningState{Round: 1, MaxRound: MaxPlanningRounds, untilRunCount: 1}
	m.Budget = budget.NewTree(newRootAccount(&m.Config))
	m.Jobs = map[job.ID]*Job{}
	m.tasksByID = map[string]*Task{}
	m.taskCounts = map[TaskState]int{}
	m.withdrawnCounts = map[TaskState]int{}
	m.handledRequests = map[string]bool{}
}

func (m *Mission) applyMissionState(e *Event, p *StateChanged) {
	if m.State.IsTerminal() && !e.Time.Before(m.Deadline) { // an expired deadline must not fail a reopened mission
		m.Deadline = time.Time{}
	}
	if m.State.IsTerminal() {
		m.goalReview.applyReopened()
	}
	m.State = p.State
	m.Failure = p.Failure
	m.lostGateCount = 0
	m.Interrupted = false
	m.quarantined = p.Quarantined
	if m.State.IsTerminal() {
		m.DailyWait = job.Wait{}
	}
	for _, r := range m.Repos {
		r.baseFailures = baseFailures{}
		if m.State == StateSucceeded {
			r.publishedHead = r.Head
			r.publishedSeq = e.Seq
		}
	}
}
