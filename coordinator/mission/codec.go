package mission

import (
	"cmp"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// FormatVersion is the version of the stored events. Each version only adds to the previous one, so one decoder reads all.
const FormatVersion = 3

// StoredEvent is the JSON form of an Event, in the log and in the output of `muster events`. All event types share
// its fields, so the meaning of a field depends on Type: setPayload defines it. Use it only to serialize or print an event.
//
// The tags and the order of the fields are part of the stored format.
type StoredEvent struct {
	FormatVersion int       `json:"v"`
	Seq           int64     `json:"seq"`
	Time          time.Time `json:"time"`
	Type          EventType `json:"type"`
	MissionID     string    `json:"mission_id"`
	TaskID        string    `json:"task_id,omitempty"`
	ParentID      string    `json:"parent_id,omitempty"`
	JobID         job.ID    `json:"attempt_id,omitempty"`
	TraceID       string    `json:"trace_id"`
	Repo          string    `json:"repo,omitempty"`
	By            string    `json:"by,omitempty"`
	RequestID     string    `json:"request_id,omitempty"`

	TaskState         TaskState    `json:"task_state,omitempty"`
	MissionState      State        `json:"mission_state,omitempty"`
	Failure           *job.Failure `json:"failure,omitempty"`
	CountsTowardLimit bool         `json:"charged,omitempty"`
	On                string       `json:"on,omitempty"`
	Commit            string       `json:"commit,omitempty"`
	Onto              string       `json:"onto,omitempty"`
	Files             []string     `json:"files,omitempty"`
	Tasks             []string     `json:"tasks,omitempty"`

	Config       *Config          `json:"charter,omitempty"`
	Spec         *spec.Task       `json:"spec,omitempty"`
	Planner      bool             `json:"planner,omitempty"`
	Job          *JobStart        `json:"job,omitempty"`
	Wait         job.Wait         `json:"wait,omitzero"`
	Change       *Change          `json:"change,omitempty"`
	Edits        job.Blob         `json:"edits,omitzero"`
	Output       job.Blob         `json:"output,omitzero"`
	Tests        *job.TestSummary `json:"tests,omitempty"`
	Tree         string           `json:"tree,omitempty"`
	GateJobID    job.ID           `json:"gate_run,omitempty"`
	IsUncertain  bool             `json:"uncertain,omitempty"`
	Pack         job.Blob         `json:"pack,omitzero"`
	Recovered    bool             `json:"recovered,omitempty"`
	TestDuration time.Duration    `json:"testing,omitempty"`
	Conclusion   job.Conclusion   `json:"conclusion,omitzero"`
	Verdict      *job.Verdict     `json:"verdict,omitempty"`
	IsRepairable bool             `json:"repairable,omitempty"`

	Text     string       `json:"text,omitempty"`
	Message  *job.Message `json:"message,omitempty"`
	Numbers  []int64      `json:"numbers,omitempty"`
	Deadline time.Time    `json:"deadline,omitzero"`

	Call              string   `json:"call,omitempty"`
	Model             string   `json:"model,omitempty"`
	UsedFallbackModel bool     `json:"stand_in,omitempty"`
	UsesHighestPrice  bool     `json:"highest_price,omitempty"`
	MaxOutput         int64    `json:"max_output,omitempty"`
	Cost              job.Cost `json:"cost,omitzero"`
}

// ToStored converts the event to its stored form.
func (e *Event) ToStored() StoredEvent {
	if e.original != nil {
		return *e.original
	}
	s := StoredEvent{
		FormatVersion: e.FormatVersion, Seq: e.Seq, Time: e.Time, Type: e.Type(), MissionID: e.MissionID, TraceID: e.TraceID,
		TaskID: e.TaskID, ParentID: e.ParentID, JobID: e.JobID, RequestID: e.RequestID,
	}
	s.setPayload(e.Payload)
	return s
}

// ToEvent is the inverse of Event.ToStored.
func (s *StoredEvent) ToEvent() Event {
	e := Event{
		FormatVersion: s.FormatVersion, Seq: s.Seq, Time: s.Time, MissionID: s.MissionID, TraceID: s.TraceID,
		TaskID: s.TaskID, ParentID: s.ParentID, JobID: s.JobID, RequestID: s.RequestID,
		Payload: s.decodePayload(),
	}
	if s.FormatVersion < FormatVersion || !s.hasKnownType(e.Payload) {
		e.original = new(*s)
	}
	return e
}

// hasKnownType reports whether this release defines s.Type. payload is the result of decodePayload.
func (s *StoredEvent) hasKnownType(payload Payload) bool {
	switch p := payload.(type) {
	case *UnknownPayload:
		return false
	case *TaskStateChanged:
		state, hasPrefix := strings.CutPrefix(string(s.Type), "task.") // unlike eventType, this does not allocate
		return hasPrefix && state == string(p.State)
	}
	return s.Type == payload.eventType()
}

// setPayload copies the fields of payload to s. A payload without fields needs no case.
func (s *StoredEvent) setPayload(payload Payload) {
	switch p := payload.(type) {
	case *Created:
		s.Config = p.Config
		s.By = p.User
	case *OwnerChanged:
		s.By = p.Pool
	case *StateChanged:
		s.MissionState = p.State
		s.Failure = p.Failure
		s.By = p.User
	case *Interrupted:
		s.By = p.User
	case *Continued:
		s.By = p.User
	case *DeadlineSet:
		s.Deadline = p.Deadline
		s.By = p.User
	case *Replanned:
		s.Text = p.Request
		s.By = p.User
	case *LogTruncated:
		s.Cost = p.LostCost
	case *TaskAdded:
		s.Spec = p.Spec
		s.Planner = p.IsPlanner
		s.Tasks = p.DependencyIDs
		s.Recovered = p.Recovered
	case *TaskStateChanged:
		s.setTaskTransition(p)
	case *TaskLinked:
		s.On = p.DependencyID
	case *TaskRetried:
		s.Text = p.Hint
		s.By = p.User
	case *TaskWithdrawn:
		s.Text = p.Reason
		s.By = p.User
	case *TaskApproved:
		s.Commit = p.Version
		s.By = p.User
	case *TaskAnswered:
		s.Text = p.Answer
		s.By = p.User
	case *PatchAttached:
		s.Edits = p.Edits
	case *MessageSent:
		s.Message = p.Message
		s.Tasks = p.RecipientIDs
		s.By = p.User
	case *MessageRead:
		s.Numbers = p.Numbers
	case *JobStarted:
		s.Job = p.JobStart
		s.Repo = p.RepoName
		s.Commit = p.StartCommit
		s.On = p.CandidateTaskID
		s.Tasks = p.TestedTaskIDs
	case *DailyWaitChanged:
		s.Wait = p.Wait
	case *LessonRecorded:
		s.Text = p.Text
	case *JobWaiting:
		s.Wait = p.Wait
	case *JobEnded:
		s.By = p.Worker
		s.Failure = p.Failure
		s.Onto = p.StartCommit
		s.Edits = p.Edits
		s.Change = p.Change
		s.Output = p.Output
		s.Tests = p.Tests
		s.Tasks = p.FailedTaskIDs
		s.TestDuration = p.TestDuration
		s.Conclusion = p.Conclusion
		s.Verdict = p.Verdict
		s.IsRepairable = p.IsRepairable
	case *ChangeMerged:
		s.Onto = p.ParentCommit
		s.Commit = p.Commit
		s.Tree = p.Tree
	case *VerdictReused:
		s.Repo = p.RepoName
		s.Commit = p.Commit
		s.GateJobID = p.GateJobID
	case *FlakyRunFound:
		s.Repo = p.RepoName
		s.GateJobID = p.JobID
		s.Tasks = p.TaskIDs
		s.Text = p.Reason
		s.IsUncertain = p.IsUncertain
	case *GateDropped:
		s.Repo = p.RepoName
		s.Failure = p.Failure
	case *BranchRecovered:
		s.Repo = p.RepoName
		s.Onto = p.PreviousHead
		s.Commit = p.Head
		s.Pack = p.Pack
		s.By = p.User
	case *BudgetReserved:
		s.Call = p.CallID
		s.Model = p.Model
		s.UsedFallbackModel = p.UsedFallbackModel
		s.UsesHighestPrice = p.UsesHighestPrice
		s.MaxOutput = p.MaxOutputTokens
		s.Cost = p.MaxCost
	case *BudgetSettled:
		s.Call = p.CallID
		s.Cost = p.Cost
	case *BudgetRaised:
		s.Cost = p.Amount
		s.By = p.User
	case *RollbackStarted:
		s.Tasks = p.TaskIDs
		s.By = p.User
	case *RollbackMerged:
		s.Repo = p.RepoName
		s.Onto = p.ParentCommit
		s.Commit = p.Commit
	case *RollbackEnded:
		s.Commit = p.Commit
		s.Failure = p.Failure
	}
}

func (s *StoredEvent) decodePayload() Payload {
	switch s.Type {
	case EventMissionCreated:
		return &Created{Config: s.Config, User: s.By}
	case EventOwnerChanged:
		return &OwnerChanged{Pool: s.By}
	case EventMissionInterrupted:
		return &Interrupted{User: s.By}
	case EventMissionContinued:
		return &Continued{User: s.By}
	case EventDeadlineSet:
		return &DeadlineSet{Deadline: s.Deadline, User: s.By}
	case EventMissionReplanned:
		return &Replanned{Request: s.Text, User: s.By}
	case EventLogTruncated:
		return &LogTruncated{LostCost: s.Cost}
	case EventTaskAdded:
		return &TaskAdded{Spec: s.Spec, IsPlanner: s.Planner, DependencyIDs: s.Tasks, Recovered: s.Recovered}
	case EventTaskLinked:
		return &TaskLinked{DependencyID: s.On}
	case EventTaskSplit:
		return &TaskSplit{}
	case EventTaskRetried:
		return &TaskRetried{Hint: s.Text, User: s.By}
	case EventTaskWithdrawn:
		return &TaskWithdrawn{Reason: s.Text, User: s.By}
	case EventTaskApproved:
		return &TaskApproved{Version: s.Commit, User: s.By}
	case EventTaskAnswered:
		return &TaskAnswered{Answer: s.Text, User: s.By}
	case EventPatchAttached:
		return &PatchAttached{Edits: s.Edits}
	case EventMessageSent:
		return &MessageSent{Message: s.Message, RecipientIDs: s.Tasks, User: s.By}
	case EventMessageRead:
		return &MessageRead{Numbers: s.Numbers}
	case EventJobStarted:
		return &JobStarted{JobStart: s.Job, RepoName: s.Repo, StartCommit: s.Commit, CandidateTaskID: s.On, TestedTaskIDs: s.Tasks}
	case EventJobSaved:
		return &JobSaved{}
	case EventLessonRecorded:
		return &LessonRecorded{Text: s.Text}
	case EventJobWaiting:
		return &JobWaiting{Wait: s.Wait}
	case EventJobEnded:
		return &JobEnded{
			Stopped:       s.By == "",
			Worker:        s.By,
			Failure:       s.Failure,
			StartCommit:   s.Onto,
			Edits:         s.Edits,
			Change:        s.Change,
			Output:        s.Output,
			Tests:         s.Tests,
			FailedTaskIDs: s.Tasks,
			TestDuration:  s.TestDuration,
			Conclusion:    s.Conclusion,
			Verdict:       s.Verdict,
			IsRepairable:  s.IsRepairable,
		}
	case EventChangeMerged:
		return &ChangeMerged{ParentCommit: s.Onto, Commit: s.Commit, Tree: s.Tree}
	case EventVerdictReused:
		return &VerdictReused{RepoName: s.Repo, Commit: s.Commit, GateJobID: s.GateJobID}
	case EventFlakyRunFound:
		return &FlakyRunFound{RepoName: s.Repo, FlakyRun: FlakyRun{JobID: s.GateJobID, TaskIDs: s.Tasks, Reason: s.Text, IsUncertain: s.IsUncertain}}
	case EventGateDropped:
		return &GateDropped{RepoName: s.Repo, Failure: s.Failure}
	case EventBranchRecovered:
		return &BranchRecovered{RepoName: s.Repo, PreviousHead: s.Onto, Head: s.Commit, Pack: s.Pack, User: s.By}
	case EventBudgetReserved:
		return &BudgetReserved{
			CallID:            s.Call,
			Model:             s.Model,
			UsedFallbackModel: s.UsedFallbackModel,
			UsesHighestPrice:  s.UsesHighestPrice,
			MaxOutputTokens:   s.MaxOutput,
			MaxCost:           s.Cost,
		}
	case EventBudgetSettled:
		return &BudgetSettled{CallID: s.Call, Cost: s.Cost}
	case EventBudgetExhausted:
		return &BudgetExhausted{}
	case EventDailyWaitChanged:
		return &DailyWaitChanged{Wait: s.Wait}
	case EventBudgetRaised:
		return &BudgetRaised{Amount: s.Cost, User: s.By}
	case EventRollbackStarted:
		return &RollbackStarted{TaskIDs: s.Tasks, User: s.By}
	case EventRollbackMerged:
		return &RollbackMerged{RepoName: s.Repo, ParentCommit: s.Onto, Commit: s.Commit}
	case EventRollbackEnded:
		return &RollbackEnded{Commit: s.Commit, Failure: s.Failure}
	}
	// An event of any other type is a transition if it has a state, even if a later release added the type.
	switch {
	case s.TaskState != "":
		return s.decodeTaskTransition()
	case s.MissionState != "":
		return &StateChanged{State: s.MissionState, Failure: s.Failure, Quarantined: s.Type == EventMissionQuarantined, User: s.By}
	}
	return &UnknownPayload{Type: s.Type}
}

func (s *StoredEvent) setTaskTransition(p *TaskStateChanged) {
	s.TaskState = p.State
	s.Failure = p.Failure
	s.CountsTowardLimit = p.CountsTowardLimit
	s.On = cmp.Or(p.BlockedOn, p.InsertBefore)
	s.Commit = cmp.Or(p.LandedCommit, p.PartialMerge.Commit)
	s.Onto = p.PartialMerge.ParentCommit
	s.Files = p.ConflictFiles
	s.Change = p.RecoveredChange
	s.Recovered = p.Reason == ReasonRecovered
	s.By = p.RejectedBy
}

func (s *StoredEvent) decodeTaskTransition() *TaskStateChanged {
	p := &TaskStateChanged{
		State: s.TaskState, Reason: s.inferTransitionReason(), Failure: s.Failure, CountsTowardLimit: s.CountsTowardLimit,
		ConflictFiles: s.Files, RecoveredChange: s.Change, RejectedBy: s.By,
	}
	switch s.TaskState {
	case TaskBlocked:
		p.BlockedOn = s.On
	case TaskQueued:
		p.InsertBefore = s.On
	case TaskLanded:
		p.LandedCommit = s.Commit
	case TaskPending:
		p.PartialMerge = PartialMerge{ParentCommit: s.Onto, Commit: s.Commit}
	}
	return p
}

// inferTransitionReason derives the reason, which the stored format lacks, from the optional fields that are set.
func (s *StoredEvent) inferTransitionReason() TransitionReason {
	switch {
	case s.Recovered:
		return ReasonRecovered
	case s.TaskState == TaskPending && s.Commit != "":
		return ReasonRegeneration
	case s.TaskState == TaskWaiting:
		return getWaitingReason(s.Failure)
	case s.Failure == nil:
		return ReasonNone
	case s.TaskState == TaskReverted:
		return ReasonUnpublished
	case s.TaskState != TaskPending && s.TaskState != TaskFailed:
		return ReasonNone
	case s.By != "":
		return ReasonRejected
	case s.Failure.Cause == job.CauseConflict:
		return ReasonConflict
	}
	return ReasonAttemptFailed
}

func getWaitingReason(failure *job.Failure) TransitionReason {
	switch {
	case failure == nil:
		return ReasonApproval
	case failure.Cause == job.CauseQuestion:
		return ReasonQuestion
	case failure.Cause == job.CauseReview:
		return ReasonReview
	}
	return ReasonBudget
}
