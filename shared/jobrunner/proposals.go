package jobrunner

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/muster/muster/shared/job"
)

// EmitTask submits a task that a planner wrote, and returns the coordinator's note for the planner.
// A refusal is a job.CauseTaskFailed failure.
func (j *Job) EmitTask(ctx context.Context, task json.RawMessage) (note string, err error) {
	note, err = callOwner(ctx, j, job.EmitTask, job.Proposal{JobID: j.JobID, Tasks: []json.RawMessage{task}})
	return note, convertRefusalToFailure(err)
}

// WithdrawTask takes a task out of the plan, and returns the coordinator's note for the planner.
// A refusal is a job.CauseTaskFailed failure.
func (j *Job) WithdrawTask(ctx context.Context, taskID, reason string) (note string, err error) {
	request := job.WithdrawalRequest{JobID: j.JobID, ID: rand.Text(), TaskID: taskID, Reason: j.Redact(reason)}
	note, err = callOwner(ctx, j, job.WithdrawTask, request)
	return note, convertRefusalToFailure(err)
}

// SplitTask ends the job by delegating its task to subtasks. A refusal is a job.CauseTaskFailed failure.
func (j *Job) SplitTask(ctx context.Context, subtasks []json.RawMessage) error {
	_, err := callOwner(ctx, j, job.SplitTask, job.Proposal{JobID: j.JobID, Tasks: subtasks})
	return convertRefusalToFailure(err)
}

func convertRefusalToFailure(err error) error {
	if refused, ok := errors.AsType[*job.RefusedError](err); ok {
		return job.Failf(job.CauseTaskFailed, "%s", refused.Reason)
	}
	return err
}
