package coordinator

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// handleRecovery adds the recovered commits to the mirrors, and then passes the request to the state machine.
func (o *owner) handleRecovery(ctx context.Context, recovery mission.RecoveryRequest) (job.Empty, error) {
	for _, branch := range recovery.Branches {
		if err := o.importBranch(ctx, branch); err != nil {
			return job.Empty{}, err
		}
	}
	return job.Empty{}, o.commitRequest(ctx, recovery.ID, false, func(now time.Time) error {
		defer o.installPredictor()
		o.machine.RecoverCommits(now, recovery)
		return nil
	})
}

// importBranch unpacks the branch's commits, and sets the Files of each.
func (o *owner) importBranch(ctx context.Context, branch mission.RecoveredBranch) error {
	repo, err := o.getRepository(branch.Repo)
	if err != nil {
		return err
	}
	pack, err := o.blobs.GetBlob(ctx, branch.Pack)
	if err != nil {
		return err
	}
	if err := repo.store.Unpack(ctx, bytes.NewReader(pack)); err != nil {
		return err
	}
	for i := range branch.Commits {
		change := &branch.Commits[i].Change
		deltas, err := repo.store.DiffCommits(change.Start, change.Commit)
		if err != nil {
			return err
		}
		for _, delta := range deltas {
			change.Files = append(change.Files, delta.Path)
		}
		slices.Sort(change.Files)
	}
	return nil
}
