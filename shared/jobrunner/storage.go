package jobrunner

import (
	"context"
	"errors"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

// SaveProgress stores what has changed in the job's progress, whose slices it retains. The first call also notifies the coordinator.
func (j *Job) SaveProgress(ctx context.Context, progress Progress) error {
	if err := j.CheckWrites(); err != nil {
		return err
	}
	err := j.progressWriter.writeProgress(progress, func(index int, data []byte) error {
		return retry.Do(ctx, outagePolicy, func() error { return j.server.Bus.PutProgress(ctx, j.MissionID, j.JobID, index, data) })
	})
	if err != nil {
		return err
	}
	j.mu.Lock()
	alreadyReported := j.heartbeat.Saved
	j.heartbeat.Saved = true
	j.mu.Unlock()
	if alreadyReported {
		return nil
	}
	return j.sendHeartbeat(ctx)
}

// LoadProgress returns the progress of TaskInput.ContinuedJob, or the zero value if there is none.
func (j *Job) LoadProgress(ctx context.Context) (progress Progress, err error) {
	input := j.TaskInput()
	if input == nil || input.ContinuedJob == 0 {
		return progress, nil
	}
	progress, err = ReadProgress(ctx, j.server.Bus, j.MissionID, input.ContinuedJob)
	if errors.Is(err, bus.ErrNotFound) {
		j.Logger().Warn("the saved conversation was not found, so the attempt restarts", "error", err)
		return progress, nil
	}
	return progress, err
}

// LoadBlob returns the content of a blob.
func (j *Job) LoadBlob(ctx context.Context, blob job.Blob) ([]byte, error) {
	return retry.DoValue(ctx, outagePolicy, func() ([]byte, error) { return j.server.Bus.GetBlob(ctx, blob) })
}

// StoreBlob stores data until the mission's log is deleted.
func (j *Job) StoreBlob(ctx context.Context, data []byte) (job.Blob, error) {
	return retry.DoValue(ctx, outagePolicy, func() (job.Blob, error) { return j.server.Bus.PutBlob(ctx, j.MissionID, data) })
}
