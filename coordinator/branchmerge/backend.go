package branchmerge

import (
	"context"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

// backend is the storage that a verification uses.
type backend interface {
	putBlob(ctx context.Context, missionID string, data []byte) (job.Blob, error)
	uploadLFSObjects(ctx context.Context, missionID string, update *BranchUpdate) error
	downloadHead(ctx context.Context, missionID string, repo *mission.Repo, userCheckout *checkout.Checkout) error
	listJobs(ctx context.Context, missionID string) ([]*status.JobRecord, error)
}

// busBackend gets the connection for each call, because it is replaced when a hub stops.
type busBackend struct{ getBus func() *bus.Bus }

func (b busBackend) putBlob(ctx context.Context, missionID string, data []byte) (job.Blob, error) {
	return b.getBus().PutBlob(ctx, missionID, data)
}

func (b busBackend) uploadLFSObjects(ctx context.Context, missionID string, update *BranchUpdate) error {
	return mirror.UploadLFSObjects(ctx, b.getBus(), update.checkout, missionID, update.From, update.To)
}

func (b busBackend) downloadHead(ctx context.Context, missionID string, repo *mission.Repo, userCheckout *checkout.Checkout) error {
	return client.New(b.getBus()).DownloadHead(ctx, missionID, repo, userCheckout)
}

func (b busBackend) listJobs(ctx context.Context, missionID string) ([]*status.JobRecord, error) {
	return client.New(b.getBus()).ListJobs(ctx, missionID)
}
