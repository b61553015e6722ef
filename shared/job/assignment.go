package job

import (
	"time"

	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

// Assignment is everything that a worker needs to run a job.
type Assignment struct {
	JobID     ID
	Kind      Kind
	MissionID string
	TraceID   string
	// Repo is the repository's id, and Base is the commit on which the mission builds.
	Repo string
	Base string
	// Head is the last commit that passed the gate.
	Head string
	// StartCommit is the commit to check out.
	StartCommit string
	Timeout     time.Duration
	Env         []string
	// SecretFixtures are the patterns of the files to which the job may add fake keys.
	SecretFixtures []string
	// Network is the value of the mission's network key.
	Network []string
	// Models holds the models file of the mission's submitter.
	Models catalog.Table
	// Checkout is the path of the submitter's checkout, at which the job's commands see their workspace.
	Checkout string
	// Untrusted is true if the job may run commands or code that a model wrote.
	Untrusted bool
	Hooks     Hooks
	// RepoDependencies are the mission's other repositories that the job may read, at landed commits.
	RepoDependencies []RepoDependency

	// Payload has the type that belongs to Kind. It is nil if this release does not define Kind.
	Payload Payload
}

// Payload is the part of an Assignment that depends on its kind.
type Payload interface {
	// getTaskInput returns nil if the job does not execute a task.
	getTaskInput() *TaskInput
}

// TaskInput returns the payload's TaskInput, or nil if the job does not execute a task.
func (a *Assignment) TaskInput() *TaskInput {
	if a.Payload == nil {
		return nil
	}
	return a.Payload.getTaskInput()
}

// TaskInput is common to the payloads of the jobs that execute a task.
type TaskInput struct {
	// Task has its agent and model resolved.
	Task *spec.Task
	// AttemptNumber counts the task's attempts from 1.
	AttemptNumber int
	// Feedback describes earlier failures, followed by hints and answers from users.
	Feedback      string
	Goal          string
	FallbackModel string
	// Unmetered lets an ACP agent's model calls bypass the gateway.
	Unmetered bool
	// ContinuedJob is the job whose saved conversation and edits this job resumes, or 0.
	ContinuedJob ID
	// Answer is a user's reply to the question with which ContinuedJob ended.
	Answer string
	// TestFirst is true if subtasks did the work. The agent then runs only if the task's test fails.
	TestFirst bool
	// Lessons are notes from earlier missions, formatted for a prompt.
	Lessons string
	// Gate is the command that the task's change must pass, or "".
	Gate string
	// Dependencies describes the tasks that this one builds on.
	Dependencies []DependencyResult
}

func (t *TaskInput) getTaskInput() *TaskInput { return t }

// AttemptPayload is the payload of KindAttempt.
type AttemptPayload struct {
	TaskInput
	// Locks are the path patterns to lease.
	Locks []string
	// DisplacedJobs are jobs that the coordinator has stopped, whose leases this job may take over.
	DisplacedJobs []ID
	// Patch holds edits, in the format of git.EncodeEdits, that are applied before the task's command runs.
	Patch Blob
	// Repair is set if the conversation of ContinuedJob had ended.
	Repair *Repair
	// TestPolicy is nil unless the change is checked for weakened tests.
	TestPolicy *TestPolicy
}

// PlanPayload is the payload of KindPlan.
type PlanPayload struct {
	TaskInput
	PlannerInput *PlannerInput
}

// RegeneratePayload is the payload of KindRegenerate.
type RegeneratePayload struct {
	TaskInput
	// Commands run in order.
	Commands []string
}

// GatePayload is the payload of KindGate.
type GatePayload struct {
	// Commands run in order.
	Commands []string
	// Report is set if the first command is evaluated by its test report instead of its exit code.
	Report *ReportConfig
	// IsUntilCheck is true if the command is the mission's until command.
	IsUntilCheck bool
	// InconclusiveCommits are landed commits with OldTestsInconclusive. The until command must also pass without their edits to tests.
	InconclusiveCommits []string
	// IsOldTestsCheck is true for a run that a worker makes on its own, to judge edits to tests. It is never sent.
	IsOldTestsCheck bool
}

func (*GatePayload) getTaskInput() *TaskInput { return nil }

// The maximum number of times that one job runs the setup command, and a gate command that has a ReportConfig.
const (
	MaxSetupRuns  = 2
	MaxReportRuns = 6
)

// Hooks are the commands that run around a repository's jobs, and the patterns of the ignored files that are copied for them.
type Hooks struct {
	Setup  string   `json:"setup,omitempty"`
	Before string   `json:"before,omitempty"`
	After  string   `json:"after,omitempty"`
	Copy   []string `json:"copy,omitempty"`
	// Timeout applies to each command separately.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// RepoDependency is another repository of the mission, at a commit.
type RepoDependency struct {
	Name   string `json:"name"`
	Repo   string `json:"repo"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
}

// ReportConfig configures the evaluation of a gate run by its test report.
type ReportConfig struct {
	// Path is where the gate writes its JUnit XML.
	Path string `json:"path"`
	// Baseline is TestSummary.Results of the commit to compare with. It is zero for the run on the base commit,
	// which produces the first baseline.
	Baseline Blob `json:"baseline,omitzero"`
	// Flaky lists the tests that have both passed and failed on one commit.
	Flaky []string `json:"flaky,omitempty"`
}

// PlannerInput is what a planner needs in addition to the goal.
type PlannerInput struct {
	Focus    string   `json:"focus,omitempty"`
	Gate     string   `json:"gate,omitempty"`
	Allow    []string `json:"allow,omitempty"`
	Progress Progress `json:"progress,omitzero"`
	// Findings lists what the latest review of the goal found to be missing.
	Findings []string `json:"findings,omitempty"`
	// Until is the command that must pass for the goal to be met, and UntilOutput is its latest failure.
	Until       string `json:"until,omitempty"`
	UntilOutput string `json:"until_output,omitempty"`
	// Repo is the name of the repository to plan for. OtherRepos have planners of their own.
	Repo       string   `json:"repo,omitempty"`
	OtherRepos []string `json:"others,omitempty"`
}
