package jobrunner

import (
	"context"

	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/job"
)

// RunSubjob calls run with a job for assignment, of which the coordinator knows nothing. The subjob has its own timeout
// and output, and the secrets of j. Its output is then appended to that of j, and returned.
func (j *Job) RunSubjob(ctx context.Context, assignment *job.Assignment, slot int, run func(context.Context, *Job) error) (output string, err error) {
	j.mu.Lock()
	subjob := &Job{Assignment: assignment, Slot: slot, Output: headtail.New(maxOutputBytes), server: j.server, redactor: j.redactor, startTime: j.startTime}
	j.mu.Unlock()
	ctx, subjob.cancel = context.WithCancelCause(ctx)
	defer subjob.cancel(nil)
	err = run(ctx, subjob)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	redacted := subjob.getRedactedOutput()
	_, _ = j.Output.Write(redacted) // a buffer accepts every write
	return string(redacted), err
}
