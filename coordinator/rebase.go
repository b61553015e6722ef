package coordinator

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// handleRebaseEdits moves the saved edits of a repair onto the job's start commit. It changes no state.
func (o *owner) handleRebaseEdits(ctx context.Context, request job.RebaseRequest) (job.RebaseResponse, error) {
	var j *mission.Job
	var err error
	o.withLock(func() { j, err = o.machine.FindJob(request.JobID) })
	if err != nil {
		return job.RebaseResponse{}, err
	}
	if j.RepairedCommit == "" {
		return job.RebaseResponse{}, job.Refusef("job %d is not a repair, so it has no edits to rebase", j.ID)
	}
	// A worker retries its request while a large change is being rebased, and then joins the call in progress.
	response, err, _ := o.importGroup.Do(fmt.Sprint("rebase ", j.ID), func() (any, error) { return o.rebaseEdits(ctx, j, request.Edits) })
	released := o.releaseIfMirrorCorrupt(ctx, j.Commit, err)
	if released {
		err = bus.ErrNoResponders
	}
	if failure, isFailure := errors.AsType[*job.Failure](err); isFailure && failure.Cause == job.CauseTaskFailed {
		err = job.Refusef("its edits could not be rebased: %s", failure.Reason)
	}
	return response.(job.RebaseResponse), err
}

func (o *owner) rebaseEdits(ctx context.Context, j *mission.Job, edits job.Blob) (job.RebaseResponse, error) {
	archive, err := o.blobs.GetBlob(ctx, edits)
	if err != nil {
		return job.RebaseResponse{}, err
	}
	rebased, report, err := o.repos[j.Repo.Repo].builder.RebaseEdits(ctx, j.RepairedCommit, j.Commit, archive)
	if err != nil {
		return job.RebaseResponse{}, err
	}
	blob, err := o.bus.PutBlob(ctx, o.id, rebased)
	return job.RebaseResponse{Edits: blob, RebaseReport: report}, err
}
