package coordinator

import (
	"context"
	"fmt"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

// handleFetchPack returns a pack of the commits that a worker or a client lacks.
func (o *owner) handleFetchPack(ctx context.Context, request job.PackRequest) (job.PackResponse, error) {
	repo, err := o.getRepository(request.Repo)
	if err != nil {
		return job.PackResponse{}, err
	}
	o.activePackRequests.Add(1)
	defer o.activePackRequests.Add(-1)
	// A request for a large pack is retried before it is answered, and then joins the call in progress.
	response, err, _ := o.packGroup.Do(fmt.Sprint(request), func() (any, error) {
		if err := repo.builder.EnsureCommit(ctx, request.Want); err != nil {
			return job.PackResponse{}, classifyLoadError(o.id, err)
		}
		return mirror.BuildPack(ctx, o.bus, repo.store, repo.base, request)
	})
	released := o.releaseIfMirrorCorrupt(ctx, request.Want, err)
	if released {
		err = bus.ErrNoResponders
	}
	return response.(job.PackResponse), err
}

// handleDiff returns the patch that request describes.
func (o *owner) handleDiff(ctx context.Context, request DiffRequest) ([]byte, error) {
	repo, err := o.getRepository(request.Repo)
	if err != nil {
		return nil, err
	}
	if err := repo.builder.EnsureCommit(ctx, request.Commit); err != nil {
		return nil, classifyLoadError(o.id, err)
	}
	commit, err := repo.store.ReadCommit(request.Commit)
	if err != nil {
		return nil, err
	}
	from := commit.Parent
	to := request.Commit
	if !request.Edits.IsZero() {
		archive, err := o.blobs.GetBlob(ctx, request.Edits)
		if err != nil {
			return nil, err
		}
		to, err = repo.builder.ApplyEdits(ctx, request.Commit, archive)
		if err != nil {
			return nil, job.Refusef("%v", err)
		}
		from = request.Commit
	}
	patch, err := repo.store.DiffText(ctx, from, to)
	return []byte(patch), err
}
