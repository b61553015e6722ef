package mission

import (
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// A new event type needs a constant in event.go, a payload here, a case in StoredEvent.setPayload and in
// StoredEvent.decodePayload, and a case in Mission.applyEvent.
//
// In every payload, User is who sent the request, and RepoName is a key of the mission's repos, which
// is empty if the mission has one repository.

// Created is the first event of a mission.
type Created struct {
	Config *Config
	User   string
}

func (*Created) eventType() EventType { return EventMissionCreated }

// OwnerChanged precedes the first event that a new owner stores.
type OwnerChanged struct {
	// Pool is the worker pool to which the new owner offers jobs.
	Pool string
}

func (*OwnerChanged) eventType() EventType { return EventOwnerChanged }

// StateChanged is a transition of the mission.
type StateChanged struct {
	State   State
	Failure *job.Failure
	// Quarantined is true if the mission failed because its coordinator panicked.
	Quarantined bool
	// User is empty if no request caused the transition.
	User string
}

func (p *StateChanged) eventType() EventType {
	if p.Quarantined {
		return EventMissionQuarantined
	}
	return EventType("mission." + p.State)
}

// Interrupted records that the command that ran the mission was stopped.
type Interrupted struct {
	User string
}

func (*Interrupted) eventType() EventType { return EventMissionInterrupted }

// Continued ends an interruption.
type Continued struct {
	User string
}

func (*Continued) eventType() EventType { return EventMissionContinued }

// DeadlineSet sets the mission's deadline. The zero time removes it.
type DeadlineSet struct {
	Deadline time.Time
	User     string
}

func (*DeadlineSet) eventType() EventType { return EventDeadlineSet }

// Replanned starts another planning round.
type Replanned struct {
	// Request is the text of a user's replan request. If it is empty, the work has ended without meeting the goal.
	Request string
	User    string
}

func (*Replanned) eventType() EventType { return EventMissionReplanned }

// LogTruncated records that a damaged log was truncated before this event.
type LogTruncated struct {
	// LostCost is an upper bound of what the lost events spent.
	LostCost job.Cost
}

func (*LogTruncated) eventType() EventType { return EventLogTruncated }

// TaskAdded adds a task or a planner in the state TaskPending.
type TaskAdded struct {
	Spec          *spec.Task
	IsPlanner     bool
	DependencyIDs []string
	// Recovered is true if the task is known only from a commit on the branch.
	Recovered bool
}

func (*TaskAdded) eventType() EventType { return EventTaskAdded }

// TaskStateChanged is a transition of a task.
type TaskStateChanged struct {
	State  TaskState
	Reason TransitionReason
	// Failure becomes Task.Failure.
	Failure *job.Failure
	// CountsTowardLimit is true if Failure counts toward the task's retry limit for its cause.
	CountsTowardLimit bool

	// BlockedOn, with TaskBlocked, is the task that must be queued again or end first. If it is empty, the
	// task waits only for its dependencies.
	BlockedOn string
	// InsertBefore, with TaskQueued, occurs only in logs of earlier releases, and has no effect.
	InsertBefore string
	// LandedCommit is set with TaskLanded.
	LandedCommit string

	// ConflictFiles is set with ReasonConflict and ReasonRegeneration.
	ConflictFiles []string
	// PartialMerge is set with ReasonRegeneration.
	PartialMerge PartialMerge
	// RecoveredChange is set with ReasonRecovered.
	RecoveredChange *Change
	// RejectedBy is the user, with ReasonRejected.
	RejectedBy string
}

func (p *TaskStateChanged) eventType() EventType { return EventType("task." + p.State) }

// PartialMerge is a change merged onto ParentCommit, in which the conflicting files keep the content of ParentCommit.
type PartialMerge struct {
	ParentCommit string
	Commit       string
}

// TransitionReason distinguishes the transitions into one task state that have different effects.
// It is not stored: the codec derives it from the stored fields.
type TransitionReason string

// The reasons for a task transition, each with the states that it can accompany.
const (
	// ReasonNone means that the previous and the new state determine the effect.
	ReasonNone TransitionReason = ""
	// ReasonAttemptFailed (TaskPending, TaskFailed) means that an attempt, or the gate on its change, failed.
	ReasonAttemptFailed TransitionReason = "attempt_failed"
	// ReasonConflict (TaskPending, TaskFailed) means that the change does not merge, and is discarded.
	ReasonConflict TransitionReason = "conflict"
	// ReasonRegeneration (TaskPending) means that the change conflicts only in files that a command regenerates.
	ReasonRegeneration TransitionReason = "regeneration"
	// ReasonRejected (TaskFailed) means that a user rejected the change or the plan.
	ReasonRejected TransitionReason = "rejected"
	// ReasonApproval (TaskWaiting) means that a user must approve the change or the plan.
	ReasonApproval TransitionReason = "approval"
	// ReasonQuestion (TaskWaiting) means that a user must answer the question in Failure.Detail.
	ReasonQuestion TransitionReason = "question"
	// ReasonBudget (TaskWaiting) means that a user must raise a budget.
	ReasonBudget TransitionReason = "budget"
	// ReasonReview (TaskWaiting) means that a user must decide about a change that its review has not approved.
	ReasonReview TransitionReason = "review"
	// ReasonRecovered (TaskLanded) means that the landing is known only from a commit on the branch.
	ReasonRecovered TransitionReason = "recovered"
	// ReasonUnpublished (TaskReverted) means that the task passed, but its atomic mission did not succeed.
	ReasonUnpublished TransitionReason = "unpublished"
)

// TaskLinked adds a dependency to an existing task.
type TaskLinked struct {
	DependencyID string
}

func (*TaskLinked) eventType() EventType { return EventTaskLinked }

// TaskSplit records that the event's job delegated its task to subtasks.
type TaskSplit struct{}

func (*TaskSplit) eventType() EventType { return EventTaskSplit }

// TaskRetried resets the failure counts of a task that ended unsuccessfully.
type TaskRetried struct {
	// Hint, if not empty, is passed to later attempts, and discards the task's change and an interrupted conversation.
	Hint string
	User string
}

func (*TaskRetried) eventType() EventType { return EventTaskRetried }

// TaskWithdrawn takes an unsuccessful task out of the plan, until its next transition.
type TaskWithdrawn struct {
	Reason string
	// User is empty if a planner withdrew or replaced the task.
	User string
}

func (*TaskWithdrawn) eventType() EventType { return EventTaskWithdrawn }

// TaskApproved approves a task's change or a planner's plan.
type TaskApproved struct {
	// Version is the PendingAction.Version that was approved.
	Version string
	User    string
}

func (*TaskApproved) eventType() EventType { return EventTaskApproved }

// TaskAnswered answers a task's question.
type TaskAnswered struct {
	Answer string
	User   string
}

func (*TaskAnswered) eventType() EventType { return EventTaskAnswered }

// PatchAttached stores edits that are applied before the task's command runs.
type PatchAttached struct {
	Edits job.Blob
}

func (*PatchAttached) eventType() EventType { return EventPatchAttached }

// MessageSent adds a message to inboxes. If an agent sent it, the event's TaskID and JobID identify the sender.
type MessageSent struct {
	Message      *job.Message
	RecipientIDs []string
	// User is empty if an agent sent the message.
	User string
}

func (*MessageSent) eventType() EventType { return EventMessageSent }

// MessageRead records that the event's job fetched messages for the first time.
type MessageRead struct {
	Numbers []int64
}

func (*MessageRead) eventType() EventType { return EventMessageRead }

// JobStarted records that a worker claimed a job. The event's task is the one that the job works on or, for a
// gate run, its suspect or else the last one in the tested commit.
type JobStarted struct {
	*JobStart
	// RepoName is set only for a gate run. Other jobs run in the repository of their task.
	RepoName string
	// StartCommit is the commit that the job checks out.
	StartCommit string
	// CandidateTaskID is the last queued task in StartCommit, if that is a candidate.
	CandidateTaskID string
	// TestedTaskIDs lists the queued tasks in the commit of a gate run.
	TestedTaskIDs []string
}

func (*JobStarted) eventType() EventType { return EventJobStarted }

// JobSaved records that the job's conversation and edits are in the object store.
type JobSaved struct{}

func (*JobSaved) eventType() EventType { return EventJobSaved }

// JobWaiting records why a job makes no progress. A zero Wait means that it has resumed.
type JobWaiting struct {
	Wait job.Wait
}

func (*JobWaiting) eventType() EventType { return EventJobWaiting }

// LessonRecorded records a note of the job's agent, which becomes a lesson if its task succeeds.
type LessonRecorded struct {
	Text string
}

func (*LessonRecorded) eventType() EventType { return EventLessonRecorded }

// JobEnded ends a job.
type JobEnded struct {
	// Stopped is true if the coordinator ended the job without a result, so the worker may still hold its
	// locks. Only Failure is then set.
	Stopped bool
	Worker  string
	// Failure is nil if the job succeeded.
	Failure *job.Failure
	// StartCommit is the commit to which Edits apply.
	StartCommit string
	Edits       job.Blob
	// Change is the commit that was built from Edits. It is nil if the job failed or changed nothing.
	Change *Change
	Output job.Blob
	// FailedTaskIDs lists the queued tasks in the commit of a gate run that failed or was cut off.
	FailedTaskIDs []string
	// Tests is set by a gate run that has a test report.
	Tests *job.TestSummary
	// TestDuration is the time that an attempt spent in its task's test command.
	TestDuration time.Duration
	// Conclusion is what the job's agent or planner reported.
	Conclusion job.Conclusion
	// Verdict is set by a review that succeeded.
	Verdict *job.Verdict
	// IsRepairable is true if the agent's conversation has ended, and is saved with Edits.
	IsRepairable bool
}

func (*JobEnded) eventType() EventType { return EventJobEnded }

// ChangeMerged records a candidate: the change of a queued task merged onto ParentCommit, which is the head or another candidate.
type ChangeMerged struct {
	ParentCommit string
	Commit       string
	// Tree is the tree of Commit. Logs of formats 1 and 2 lack it.
	Tree string
}

func (*ChangeMerged) eventType() EventType { return EventChangeMerged }

// VerdictReused gives the candidate Commit the result of an earlier gate run, which had the same tree and commands.
type VerdictReused struct {
	RepoName  string
	Commit    string
	GateJobID job.ID
}

func (*VerdictReused) eventType() EventType { return EventVerdictReused }

// FlakyRunFound reports the next element of Repo.FlakyRuns.
type FlakyRunFound struct {
	RepoName string
	FlakyRun
}

func (*FlakyRunFound) eventType() EventType { return EventFlakyRunFound }

// GateDropped removes an optional gate that fails on the base commit.
type GateDropped struct {
	RepoName string
	Failure  *job.Failure
}

func (*GateDropped) eventType() EventType { return EventGateDropped }

// BranchRecovered advances a repository's head to commits that had landed but were missing from the log.
type BranchRecovered struct {
	RepoName     string
	PreviousHead string
	Head         string
	// Pack is a git pack of the commits after PreviousHead, up to Head.
	Pack job.Blob
	User string
}

func (*BranchRecovered) eventType() EventType { return EventBranchRecovered }

// BudgetReserved reserves the maximum cost of a model call. The event has no task if only the mission's account pays.
type BudgetReserved struct {
	CallID string
	Model  string
	// UsedFallbackModel is true if Model replaces the model that was requested.
	UsedFallbackModel bool
	// UsesHighestPrice is true if Model has no known price, and is charged at the highest of its vendor.
	UsesHighestPrice bool
	MaxOutputTokens  int64
	MaxCost          job.Cost
}

func (*BudgetReserved) eventType() EventType { return EventBudgetReserved }

// BudgetSettled replaces a reservation with the call's actual cost.
type BudgetSettled struct {
	CallID string
	Cost   job.Cost
}

func (*BudgetSettled) eventType() EventType { return EventBudgetSettled }

// BudgetExhausted records that a model call did not fit the mission's own budget.
type BudgetExhausted struct{}

func (*BudgetExhausted) eventType() EventType { return EventBudgetExhausted }

// BudgetRaised raises the cap of the event's task, or that of the mission if TaskID is empty.
type BudgetRaised struct {
	Amount job.Cost
	User   string
}

func (*BudgetRaised) eventType() EventType { return EventBudgetRaised }

// RollbackStarted starts reverting landed tasks.
type RollbackStarted struct {
	// TaskIDs has the most recently landed task first.
	TaskIDs []string
	User    string
}

func (*RollbackStarted) eventType() EventType { return EventRollbackStarted }

// RollbackMerged records a rollback's commit in one repository, which reverts its tasks on top of ParentCommit.
type RollbackMerged struct {
	RepoName     string
	ParentCommit string
	Commit       string
}

func (*RollbackMerged) eventType() EventType { return EventRollbackMerged }

// RollbackEnded ends a rollback.
type RollbackEnded struct {
	// Commit is the RollbackMerged.Commit of the first repository, if it was built.
	Commit string
	// Failure is nil if the tasks were reverted.
	Failure *job.Failure
}

func (*RollbackEnded) eventType() EventType { return EventRollbackEnded }

// UnknownPayload is the payload of an event type that changes no state, and that a later release added within the same
// format version, or that is no longer written. Applying it has no effect.
type UnknownPayload struct{ Type EventType }

func (p *UnknownPayload) eventType() EventType { return p.Type }
