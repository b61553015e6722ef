package worker

import (
	"context"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/review"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker/agent"
)

// minReviewSlots is high because a review usually only waits for its model, and uses few local resources.
const minReviewSlots = 64

func countReviewSlots(slots int) int { return max(minReviewSlots, slots) }

// runReview calls the reviewer's model itself if it can, which needs no workspace and no sandbox. Otherwise it runs the
// agent program.
func (w *worker) runReview(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient, payload *job.ReviewPayload) error {
	modelName, found := agent.SelectReviewModel(payload.Agent, payload.Model, w.Providers)
	if !found {
		return w.runProgramReview(ctx, j, coordinator)
	}
	runner := review.JobRunner{Mirrors: w.Mirrors, Providers: w.Providers, Account: coordinator}
	return runner.RunJob(ctx, j, payload, modelName)
}

// runProgramReview limits the reviews that start a program to the number of the worker's other slots.
func (w *worker) runProgramReview(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient) error {
	if !w.programReviews.TryAcquire(1) {
		j.SetWaitReason("other reviews on its worker to end", time.Time{})
		if err := w.programReviews.Acquire(ctx, 1); err != nil {
			return err
		}
		j.SetWaitReason("", time.Time{})
	}
	defer w.programReviews.Release(1)
	_, err := w.runInWorkspace(ctx, j, coordinator)
	return err
}

// newProgramReviewHandler checks out the mission's base, because a program may take instructions from the files in its
// working directory.
func newProgramReviewHandler(payload *job.ReviewPayload) *jobHandler {
	return &jobHandler{
		checksOutBase: true,
		run: func(ctx context.Context, env *jobEnvironment) ([]byte, error) {
			input, err := review.FetchInput(ctx, env.worker.Mirrors, env.job, payload)
			if err != nil {
				return nil, err
			}
			task := &job.TaskInput{Task: &spec.Task{Model: payload.Model}, FallbackModel: payload.FallbackModel, Unmetered: payload.Unmetered}
			reviewer := agent.NewProgramReviewer(payload.Agent, env.worker.Providers, func() *agent.AttemptInput { return env.newAttemptInput(task) })
			env.job.Result.Verdict, err = review.Run(ctx, input, reviewer)
			return nil, err
		},
	}
}
