package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// Task is a task or a planner. Its budget account, its messages and its position in the merge queue are in
// Mission.Budget, Mission.Inboxes and Repo.Queue, under its ID.
type Task struct {
	Spec      spec.Task
	IsPlanner bool
	Repo      *Repo `binary:"-"`
	// Parent is the planner or task that proposed this one.
	Parent *Task   `binary:"-"`
	Deps   []*Task `binary:"-"`

	State          TaskState
	StateChangedAt time.Time
	// Failure is the reason for the current state, if that is a failure.
	Failure *job.Failure
	// BlockedOn is the task that must be queued again, or end, before this one's change returns to the queue.
	BlockedOn *Task `binary:"-"`

	// Job is the running job, if the task is TaskRunning.
	Job *Job `binary:"-"`
	// AttemptCount counts every attempt that has started.
	AttemptCount int
	// TotalJobDuration is the sum of the durations of the task's ended jobs.
	TotalJobDuration time.Duration
	// RecentFailures is included in the prompt of the next attempt.
	RecentFailures []AttemptFailure
	// ModelSelection is the model size that was selected for the latest attempt, if the task's model is auto.
	ModelSelection ModelSelection
	// Model is the last model that was called.
	Model string
	// UsedFallbackModel is true if Model replaced the model that was requested.
	UsedFallbackModel bool
	// Summary is what the agent or planner said about its work, and FinishStatus is the status of its finish call, if it
	// made one. A new conversation clears Summary, which is untrusted text.
	Summary      string
	FinishStatus job.FinishStatus

	// Change is the latest attempt's change, for as long as it may still land.
	Change *Change
	// Review is the review of Change, and remains once the task has ended.
	Review Review
	// Commit is the commit in which the task landed.
	Commit string

	// index is the task's position in Mission.Tasks.
	index      int
	dependents []*Task `binary:"-"`
	// unmetDepCount counts the Deps that the task cannot build on, and failedDepCount the unsuccessful ones.
	unmetDepCount, failedDepCount int
	// waitReason is set while the task is TaskWaiting.
	waitReason WaitReason
	// lastJobID is the task's latest job. With WaitAnswer, that is the one that asked the question.
	lastJobID job.ID
	// recovered is true if the task is known only from its commit. See RecoveryRequest.
	recovered bool
	// round is the planning round in which the task was added. addedSeq and stateSeq are the sequence numbers of that
	// event and of its latest transition.
	round              int
	addedSeq, stateSeq int64
	// isRejected is true while the task is TaskFailed because a user rejected its result.
	isRejected bool
	// withdrawalReason is set while the task is withdrawn.
	withdrawalReason string

	nextAttempt attemptInput
	origin      changeOrigin
	result      taskResult
}

// attemptInput is what earlier events contribute to a task's next job.
type attemptInput struct {
	// patch holds edits that are applied before the task's command runs.
	patch job.Blob
	// progress is set if the next attempt can continue an earlier one.
	progress *savedProgress
	// regeneration is set if the next job rebuilds the lock files of the task's change.
	regeneration *regeneration
	// conflictFiles lists the files in which earlier changes conflicted. They are locked too.
	conflictFiles []string
	// failureCounts counts the failures since the last retry request.
	failureCounts map[job.Cause]int
	// conversationFailureCount counts the task's own failures in its current conversation.
	conversationFailureCount int
	// baseInvalidated is true if an attempt was discarded because the candidate that it started from was invalidated.
	baseInvalidated bool
	wasSplit        bool
	// hasNewHint is true if the task was retried with a hint since it was last split.
	hasNewHint bool
}

// changeOrigin is what the latest attempt started from. One that resumes an interrupted attempt keeps its origin.
type changeOrigin struct {
	// seq is the sequence number at which the attempt started.
	seq int64
	// changes has the queued changes in the commit that the attempt started from.
	changes mergequeue.Set
	// revisions has the commits of the other repositories that the attempt read.
	revisions repoRevisions
}

// taskResult tracks a task's change, or a planner's plan, from the end of its job until it lands.
type taskResult struct {
	// seq is the sequence number at which the job ended.
	seq int64
	// editsID is the result of identifyEdits, and attemptDuration is how long the job took.
	editsID         string
	attemptDuration time.Duration
	// isPlanComplete is true once a planner's job has succeeded, whether or not the plan is approved.
	isPlanComplete bool
	isApproved     bool
	landedSeq      int64
	// isUnpublished is true if the task passed the gate, but its atomic mission did not succeed.
	isUnpublished bool
}

// AttemptFailure is the failure of one attempt.
type AttemptFailure struct {
	Attempt int
	job.Failure
}

// savedProgress identifies a stored conversation with its edits.
type savedProgress struct {
	jobID       job.ID
	startCommit string
	// repair is set if the conversation has ended.
	repair *repairInput
}

// regeneration describes a change whose only conflicts are in files that a command rebuilds.
type regeneration struct {
	partialMerge PartialMerge
	files        []string
}

// ID returns the task's ID.
func (t *Task) ID() string { return t.Spec.ID }

// TaskIDs returns the IDs of tasks.
func TaskIDs(tasks []*Task) []string {
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID()
	}
	return ids
}

// ListUnmetDependencies returns the IDs of the dependencies that the task cannot build on yet.
func (t *Task) ListUnmetDependencies() []string {
	var ids []string
	for _, dep := range t.Deps {
		if !t.canBuildOn(dep, dep.State) {
			ids = append(ids, dep.ID())
		}
	}
	return ids
}

// canBuildOn reports whether t may start from dep if that is in depState.
func (t *Task) canBuildOn(dep *Task, depState TaskState) bool {
	return depState.isSuccessful() || depState.satisfiesDependents() && dep.Repo == t.Repo
}

// FailureCount counts the task's own failures since it was last retried.
func (t *Task) FailureCount() int { return t.nextAttempt.failureCounts[job.CauseTaskFailed] }

// isOutdated reports whether a dependency started another attempt after the task's latest attempt started.
func (t *Task) isOutdated() bool {
	return slices.ContainsFunc(t.Deps, func(dep *Task) bool { return dep.origin.seq > t.origin.seq })
}

// isSubtask reports whether the task was split from another.
func (t *Task) isSubtask() bool { return t.Parent != nil && !t.Parent.IsPlanner }

func (t *Task) getNextJobKind() job.Kind {
	switch {
	case t.IsPlanner:
		return job.KindPlan
	case t.nextAttempt.regeneration != nil:
		return job.KindRegenerate
	}
	return job.KindAttempt
}

func (t *Task) discardChange() {
	t.Change = nil
	t.nextAttempt.regeneration = nil
}
