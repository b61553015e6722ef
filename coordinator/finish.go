package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// handleFinish ends a job. The slow steps, which are comparing test results and building a commit, run before it
// takes the mission's lock.
func (o *owner) handleFinish(ctx context.Context, result job.Result) (job.Empty, error) {
	var diffBase string
	var needsEmptyChange bool
	var j *mission.Job
	o.withLock(func() {
		j = o.machine.Jobs[result.JobID]
		if j != nil {
			diffBase = j.DiffBase()
			needsEmptyChange = result.Failure == nil && j.NeedsEmptyChange(result)
		}
	})
	if baseline := o.recheckResult(ctx, j, result); !baseline.IsZero() {
		return job.Empty{}, o.commitJobInput(result.JobID, func(now time.Time, j *mission.Job) error {
			o.machine.FinishRecheckedJob(now, j, result, baseline)
			return nil
		})
	}

	var change *mission.Change
	if j != nil && (hasChangeToImport(j.Kind, result) || needsEmptyChange) {
		var err error
		change, err = o.importChange(ctx, j, diffBase, result.Change)
		if err == nil && change == nil && needsEmptyChange {
			change, err = o.repos[j.Repo.Repo].builder.BuildEmptyChange(ctx, &j.Task.Spec, diffBase, time.Now())
		}
		released := o.releaseIfMirrorCorrupt(ctx, j.Commit, err)
		if released {
			return job.Empty{}, bus.ErrNoResponders
		}
		// The worker retries its request, so the result is not lost.
		if errors.Is(err, bus.ErrUnavailable) || isDiskFull(err) || ctx.Err() != nil {
			return job.Empty{}, err
		}
		result.Failure = job.AsFailure(err)
	}
	return job.Empty{}, o.commitJobInput(result.JobID, func(now time.Time, j *mission.Job) error {
		o.machine.FinishJob(now, j, result, change)
		return nil
	})
}

// hasChangeToImport is true for a regeneration even without edits, since its start commit has the rest of the change.
func hasChangeToImport(kind job.Kind, result job.Result) bool {
	if result.Failure != nil {
		return false
	}
	return kind == job.KindRegenerate || kind == job.KindAttempt && !result.Change.Edits.IsZero()
}

// importChange builds a change from the edits with which j ended. A worker retries its request while a large change
// is being imported. The retry joins the import in progress, and so does not load the edits into memory again.
func (o *owner) importChange(ctx context.Context, j *mission.Job, diffBase string, edited job.ChangeResult) (*mission.Change, error) {
	var isReviewed bool
	var testPolicy *job.TestPolicy
	o.withLock(func() {
		isReviewed = j.Task.IsReviewed()
		testPolicy = o.machine.BuildTestPolicy(j.Task)
		if j.Kind == job.KindRegenerate && j.Task.Change != nil {
			edited.OldTests = j.Task.Change.GetOldTestsResult()
		}
	})
	result, err, _ := o.importGroup.Do(fmt.Sprint(j.ID), func() (any, error) {
		archive, err := o.blobs.GetBlob(ctx, edited.Edits)
		if err != nil {
			return nil, err
		}
		builder := o.repos[j.Repo.Repo].builder
		change, err := builder.ImportChange(ctx, &j.Task.Spec, diffBase, j.Commit, archive, time.Now())
		if err != nil || change == nil {
			return nil, err
		}
		err = builder.CheckTests(change, testPolicy, edited.OldTests)
		if err == nil && isReviewed {
			change.PatchID, err = builder.ComputePatchID(ctx, change)
		}
		if err != nil {
			return nil, err
		}
		return change, nil
	})
	change, _ := result.(*mission.Change) // nil after an error
	return change, err
}
