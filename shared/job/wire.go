package job

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

// wireAssignment is the JSON form of an Assignment, in which the fields of all payloads are at the top level.
type wireAssignment struct {
	JobID          ID            `json:"token"`
	Kind           Kind          `json:"kind"`
	MissionID      string        `json:"mission"`
	TraceID        string        `json:"trace_id,omitempty"`
	Repo           string        `json:"repo"`
	Base           string        `json:"base"`
	StartCommit    string        `json:"start"`
	Timeout        time.Duration `json:"timeout"`
	Env            []string      `json:"env,omitempty"`
	SecretFixtures []string      `json:"secret_fixtures,omitempty"`
	Network        []string      `json:"network,omitempty"`
	Models         catalog.Table `json:"models,omitempty"`
	Checkout       string        `json:"checkout,omitempty"`
	Untrusted      bool          `json:"untrusted,omitempty"`

	Hooks            Hooks            `json:"hooks,omitzero"`
	RepoDependencies []RepoDependency `json:"reads,omitempty"`

	Report       *ReportConfig `json:"report,omitempty"`
	IsUntilCheck bool          `json:"until,omitempty"`
	Commands     []string      `json:"commands,omitempty"`
	Head         string        `json:"head,omitempty"`

	Task          *spec.Task `json:"task,omitempty"`
	AttemptNumber int        `json:"attempt,omitempty"`
	Feedback      string     `json:"feedback,omitempty"`
	Goal          string     `json:"goal,omitempty"`
	FallbackModel string     `json:"fallback,omitempty"`
	Unmetered     bool       `json:"unmetered,omitempty"`
	Locks         []string   `json:"locks,omitempty"`
	DisplacedJobs []ID       `json:"displaces,omitempty"`
	ContinuedJob  ID         `json:"continues,omitempty"`
	TestFirst     bool       `json:"test_first,omitempty"`
	Repair        *Repair    `json:"repair,omitempty"`

	Answer  string `json:"answer,omitempty"`
	Patch   Blob   `json:"given,omitzero"`
	Lessons string `json:"lessons,omitempty"`

	Gate         string             `json:"gate,omitempty"`
	Dependencies []DependencyResult `json:"dependencies,omitempty"`

	TestPolicy          *TestPolicy `json:"test_policy,omitempty"`
	InconclusiveCommits []string    `json:"inconclusive,omitempty"`

	PlannerInput *PlannerInput  `json:"brief,omitempty"`
	Review       *ReviewPayload `json:"review,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (a Assignment) MarshalJSON() ([]byte, error) {
	w := wireAssignment{
		JobID: a.JobID, Kind: a.Kind, MissionID: a.MissionID, TraceID: a.TraceID, Repo: a.Repo,
		Base: a.Base, Head: a.Head, StartCommit: a.StartCommit, Timeout: a.Timeout, Env: a.Env,
		SecretFixtures: a.SecretFixtures, Network: a.Network, Checkout: a.Checkout, Untrusted: a.Untrusted, Hooks: a.Hooks,
		RepoDependencies: a.RepoDependencies, Models: a.Models,
	}
	if input := a.TaskInput(); input != nil {
		w.setTaskInput(input)
	}
	switch p := a.Payload.(type) {
	case *AttemptPayload:
		w.Locks = p.Locks
		w.DisplacedJobs = p.DisplacedJobs
		w.Patch = p.Patch
		w.TestPolicy = p.TestPolicy
		w.Repair = p.Repair
	case *GatePayload:
		w.Commands = p.Commands
		w.Report = p.Report
		w.IsUntilCheck = p.IsUntilCheck
		w.InconclusiveCommits = p.InconclusiveCommits
	case *PlanPayload:
		w.PlannerInput = p.PlannerInput
	case *RegeneratePayload:
		w.Commands = p.Commands
	case *ReviewPayload:
		w.Review = p
	}
	return json.Marshal(w)
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Assignment) UnmarshalJSON(data []byte) error {
	var w wireAssignment
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	*a = Assignment{
		JobID: w.JobID, Kind: w.Kind, MissionID: w.MissionID, TraceID: w.TraceID, Repo: w.Repo,
		Base: w.Base, Head: w.Head, StartCommit: w.StartCommit, Timeout: w.Timeout, Env: w.Env,
		SecretFixtures: w.SecretFixtures, Network: w.Network, Checkout: w.Checkout, Untrusted: w.Untrusted, Hooks: w.Hooks,
		RepoDependencies: w.RepoDependencies, Models: w.Models,
		Payload: w.decodePayload(),
	}
	return nil
}

func (w *wireAssignment) decodePayload() Payload {
	switch w.Kind {
	case KindAttempt:
		return &AttemptPayload{TaskInput: w.decodeTaskInput(), Locks: w.Locks, DisplacedJobs: w.DisplacedJobs, Patch: w.Patch, TestPolicy: w.TestPolicy, Repair: w.Repair}
	case KindGate:
		return &GatePayload{Commands: w.Commands, Report: w.Report, IsUntilCheck: w.IsUntilCheck, InconclusiveCommits: w.InconclusiveCommits}
	case KindPlan:
		return &PlanPayload{TaskInput: w.decodeTaskInput(), PlannerInput: w.PlannerInput}
	case KindRegenerate:
		return &RegeneratePayload{TaskInput: w.decodeTaskInput(), Commands: w.Commands}
	case KindReview:
		return cmp.Or(w.Review, &ReviewPayload{})
	}
	return nil
}

func (w *wireAssignment) setTaskInput(input *TaskInput) {
	w.Task = input.Task
	w.AttemptNumber = input.AttemptNumber
	w.Feedback = input.Feedback
	w.Goal = input.Goal
	w.FallbackModel = input.FallbackModel
	w.Unmetered = input.Unmetered
	w.ContinuedJob = input.ContinuedJob
	w.Answer = input.Answer
	w.TestFirst = input.TestFirst
	w.Lessons = input.Lessons
	w.Gate = input.Gate
	w.Dependencies = input.Dependencies
}

func (w *wireAssignment) decodeTaskInput() TaskInput {
	return TaskInput{
		Task: w.Task, AttemptNumber: w.AttemptNumber, Feedback: w.Feedback, Goal: w.Goal, FallbackModel: w.FallbackModel,
		Unmetered: w.Unmetered, ContinuedJob: w.ContinuedJob, Answer: w.Answer, TestFirst: w.TestFirst, Lessons: w.Lessons,
		Gate: w.Gate, Dependencies: w.Dependencies,
	}
}

// wireResult is the JSON form of a Result.
type wireResult struct {
	JobID        ID             `json:"token"`
	Failure      *Failure       `json:"failure,omitempty"`
	Edits        Blob           `json:"edits,omitzero"`
	Output       Blob           `json:"output,omitzero"`
	TestDuration time.Duration  `json:"testing,omitempty"`
	Tests        *TestSummary   `json:"tests,omitempty"`
	OldTests     OldTestsResult `json:"old_tests,omitzero"`
	Conclusion   Conclusion     `json:"conclusion,omitzero"`
	Verdict      *Verdict       `json:"verdict,omitempty"`
	IsRepairable bool           `json:"repairable,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (r Result) MarshalJSON() ([]byte, error) {
	return json.Marshal(wireResult{
		JobID: r.JobID, Failure: r.Failure, Output: r.Output, Edits: r.Change.Edits, TestDuration: r.Change.TestDuration, OldTests: r.Change.OldTests, Tests: r.Gate.Tests,
		Conclusion: r.Conclusion, Verdict: r.Verdict, IsRepairable: r.Change.IsRepairable,
	})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Result) UnmarshalJSON(data []byte) error {
	var w wireResult
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	*r = Result{
		JobID: w.JobID, Failure: w.Failure, Output: w.Output, Conclusion: w.Conclusion, Verdict: w.Verdict,
		Change: ChangeResult{Edits: w.Edits, TestDuration: w.TestDuration, OldTests: w.OldTests, IsRepairable: w.IsRepairable}, Gate: GateResult{Tests: w.Tests},
	}
	return nil
}
