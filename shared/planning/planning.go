// Package planning holds the input, the prompts and the tools that all planner agents share.
package planning

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
)

// Input is the input of one planner. Log and Redact may be nil.
type Input struct {
	job.PlannerInput
	// Files is the repository at the job's start commit, and CommitLog is the history of that commit.
	Files     fs.FS
	CommitLog CommitLog
	// Feedback describes earlier failures, and Lessons are notes from earlier missions.
	Goal, Feedback, Lessons string
	Coordinator             Coordinator
	Log                     io.Writer
	// Redact is applied to the prompts, to what the tools read and to the transcript.
	Redact func(string) string
}

// Coordinator is the part of a job's coordinator that a planner calls. *jobrunner.Job implements it.
//
// A note is returned to the model, as is a *job.Failure with job.CauseTaskFailed. Any other error aborts planning.
type Coordinator interface {
	EmitTask(ctx context.Context, task json.RawMessage) (note string, err error)
	WithdrawTask(ctx context.Context, taskID, reason string) (note string, err error)
	ReadMessages(ctx context.Context, after job.InboxCursor) (job.InboxPage, error)
}

// NewInput returns the input for the plan job j.
func NewInput(j *jobrunner.Job, coordinator Coordinator, plan *job.PlanPayload, files fs.FS, commitLog CommitLog) Input {
	return Input{
		PlannerInput: *plan.PlannerInput, Files: files, CommitLog: commitLog, Goal: plan.Goal, Feedback: plan.Feedback, Lessons: plan.Lessons,
		Coordinator: coordinator, Log: j.Output, Redact: j.Redact,
	}
}

func (input Input) redactText(text string) string {
	if input.Redact == nil {
		return text
	}
	return input.Redact(text)
}
