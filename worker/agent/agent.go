// Package agent runs a built-in or external coding agent on a task in a workspace.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/process"
)

// Shell runs commands in the sandbox, with sh -c at the workspace's root.
type Shell interface {
	// Run terminates the command when ctx ends. A nonzero exit code is not an error.
	Run(ctx context.Context, command string, output io.Writer) (exitCode int, err error)
}

// AttemptInput is the input of one attempt at a task. Log, Redact, AddSecrets, Save, Split, Messenger, Inspect,
// HasEdits and RevertAfter may be nil.
type AttemptInput struct {
	Task spec.Task
	// Goal is the mission's goal, and Feedback describes why earlier attempts failed.
	Goal, Feedback string
	// Gate is the command that the change must pass, or "".
	Gate         string
	Dependencies []job.DependencyResult
	// Lessons are notes from earlier missions.
	Lessons string
	// DependencyDirectories maps the names of the other repositories that the agent may read to their directories.
	DependencyDirectories map[string]string
	Model, Fallback       string
	Account               model.Account
	Dir                   string
	Shell                 Shell
	Log                   io.Writer
	// Capacity grants the permits that Shell and Exec wait for. It is nil if there is no limit.
	Capacity *capacity.Job
	// Redact is applied to all text that is sent from the workspace to the model.
	Redact func(string) string
	// AddSecrets adds to the values that Redact removes.
	AddSecrets func(secrets ...string)
	// SavedConversation is what Save last stored, if this attempt continues an earlier one. That attempt's edits are
	// already in Dir.
	SavedConversation []byte
	// Save is called when a reply has been billed, and again after its tool calls have run.
	Save func(ctx context.Context, conversation []byte) error
	// Split submits subtasks, which ends the attempt. Its error is reported to the model.
	Split     func(ctx context.Context, subtasks []json.RawMessage) error
	Messenger Messenger
	// MessageState is saved and restored with the conversation. Answer is the reply to the question that ended the
	// continued attempt.
	MessageState MessageState
	Answer       string
	// Repair is set if SavedConversation had ended. Rebase describes how its edits were moved into Dir.
	Repair *job.Repair
	Rebase job.RebaseReport
	// HasEdits reports whether Dir differs from the start commit or, if Repair.WasIncomplete, from the restored edits.
	HasEdits func(ctx context.Context) (bool, error)
	// Inspect describes what should not be in the change, such as build output or a secret. It returns "" for a clean one.
	Inspect func(ctx context.Context) (problem string, err error)
	// InspectTests, which may be nil, describes how the change weakens the tests.
	InspectTests func(ctx context.Context) (TestProblem, error)
	// RevertAfter calls run, and then reverts the changes that run made in Dir.
	RevertAfter func(ctx context.Context, run func() error) error
	// TestDuration accumulates the time spent in the task's test command.
	TestDuration time.Duration

	// Exec runs an external agent's program in the sandbox. Home and Temp are the job's home and temporary directories.
	Exec       func(context.Context, process.Command) (exitCode int, err error)
	Home, Temp string
	Sandbox    Sandbox
	// Unmetered allows an ACP agent to call its model without the gateway.
	Unmetered bool

	// plannerTools is set only for a planner.
	plannerTools []toolloop.Tool
	// reviewTools is set only for a reviewer, which gets no other tool.
	reviewTools []toolloop.Tool
	// hasStopped is true if the agent completed its last turn.
	hasStopped bool
	// cleanupOffered is true once the agent has been given its single cleanup turn.
	cleanupOffered bool
	// testsWarningSent is true once the agent has been told that its change weakens the tests.
	testsWarningSent bool
}

// Agent is a program that works on tasks.
type Agent interface {
	Open(ctx context.Context, w *AttemptInput) (Session, error)
}

// Session is one conversation with an agent.
type Session interface {
	// Send sends text, and runs until the agent stops. Empty text resumes AttemptInput.SavedConversation, and makes no
	// model call if that was complete.
	Send(ctx context.Context, text string) error
	Close() error
}

// ErrSplit reports that the agent replaced its task with subtasks.
var ErrSplit = errors.New("the task was split into subtasks")

func (attempt *AttemptInput) redactText(text string) string {
	if attempt.Redact == nil {
		return text
	}
	return attempt.Redact(text)
}

func (attempt *AttemptInput) logEntry(label, text string) {
	if attempt.Log != nil {
		toolloop.WriteTranscriptEntry(attempt.Log, label, attempt.redactText(text))
	}
}
