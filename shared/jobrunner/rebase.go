package jobrunner

import (
	"context"

	"github.com/muster/muster/shared/job"
)

// RebaseEdits has the coordinator move archive from job.Repair.PreviousStart onto the job's start commit, with the merge
// rules of the queue. A refusal is a job.CauseTaskFailed failure.
func (j *Job) RebaseEdits(ctx context.Context, archive []byte) (rebased []byte, report job.RebaseReport, err error) {
	edits, err := j.StoreBlob(ctx, archive)
	if err != nil {
		return nil, report, err
	}
	response, err := callOwner(ctx, j, job.RebaseEdits, job.RebaseRequest{JobID: j.JobID, Edits: edits})
	if err != nil {
		return nil, report, convertRefusalToFailure(err)
	}
	rebased, err = j.LoadBlob(ctx, response.Edits)
	return rebased, response.RebaseReport, err
}
