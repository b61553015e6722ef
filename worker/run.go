package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/worker/agent"
	"github.com/muster/muster/worker/sandbox"
	"github.com/muster/muster/worker/testreport"
)

// coordinatorClient makes a job's requests to its coordinator and to the object store. *jobrunner.Job implements it, and
// retries a request whose reply is lost, so an error is final.
type coordinatorClient interface {
	model.Account
	agent.Messenger
	planning.Coordinator
	LoadBlob(ctx context.Context, blob job.Blob) ([]byte, error)
	StoreBlob(ctx context.Context, data []byte) (job.Blob, error)
	LoadProgress(ctx context.Context) (jobrunner.Progress, error)
	SaveProgress(ctx context.Context, progress jobrunner.Progress) error
	RebaseEdits(ctx context.Context, archive []byte) ([]byte, job.RebaseReport, error)
	SplitTask(ctx context.Context, subtasks []json.RawMessage) error
}

// jobState is what all environments of one job share. A job has a new environment for each rerun and each setup run.
type jobState struct {
	job         *jobrunner.Job
	coordinator coordinatorClient
	handler     *jobHandler
	// allowedHosts is the parsed value of the mission's network key.
	allowedHosts allowlist.List
	// mountPaths are the job's directories as its commands see them. They are empty unless the worker uses mounts.
	mountPaths sandbox.Paths
	// evaluator holds the results of the job's gate runs so far.
	evaluator *testreport.Evaluator
	// avoidsOverlays makes the job use copies of what setup installed, instead of overlays.
	avoidsOverlays bool
}

// runJob runs j, and returns its edits.
func (w *worker) runJob(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient) (edits []byte, err error) {
	if payload, isReview := j.Payload.(*job.ReviewPayload); isReview {
		return nil, w.runReview(ctx, j, coordinator, payload)
	}
	return w.runInWorkspace(ctx, j, coordinator)
}

// runInWorkspace runs j while it holds its file locks, and returns its edits.
func (w *worker) runInWorkspace(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient) (edits []byte, err error) {
	if fault := w.Sandbox.Fault(); fault != nil && j.Untrusted {
		return nil, job.Failf(job.CauseFatal, "%v", fault)
	}
	state, err := w.newJobState(j, coordinator)
	if err != nil {
		return nil, err
	}
	release, err := w.acquireLocks(ctx, j, state.handler)
	if err != nil {
		return nil, err
	}
	defer release()
	for {
		edits, err = w.runOnce(ctx, state)
		if !errors.Is(err, errRerun) {
			return edits, err
		}
	}
}

func (w *worker) newJobState(j *jobrunner.Job, coordinator coordinatorClient) (*jobState, error) {
	handler, err := newJobHandler(j.Assignment)
	if err != nil {
		return nil, err
	}
	allowedHosts, err := allowlist.Parse(j.Network)
	if err != nil {
		return nil, job.Failf(job.CauseFatal, "network: %v", err)
	}
	state := &jobState{job: j, coordinator: coordinator, handler: handler, allowedHosts: allowedHosts, evaluator: new(testreport.Evaluator)}
	if w.usesMounts() {
		state.mountPaths = w.Sandbox.GetMountPaths(j.Checkout)
	}
	return state, nil
}

// runOnce runs the job and its hooks in a new environment. It returns errRerun if the job needs another run.
func (w *worker) runOnce(ctx context.Context, state *jobState) (edits []byte, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	j := state.job
	checkout := *j.Assignment
	if state.handler.checksOutBase {
		checkout.StartCommit = j.Base
	}
	env, err := w.openEnvironment(ctx, state, &checkout, abort)
	if err != nil {
		return nil, err
	}
	defer env.close()

	if err := env.prepareWorkspace(ctx); err != nil {
		return nil, err
	}
	if err := env.openSandbox(); err != nil {
		return nil, err
	}
	err = env.runBetweenHooks(ctx, func() (err error) {
		j.StartTimeout()
		defer j.StopTimeout()
		edits, err = env.runHandler(ctx)
		return err
	})
	if ctx.Err() == nil && env.needsRerunWithoutOverlays(err) {
		fmt.Fprintln(j.Output, "Running again, with copies of what setup installed.")
		state.evaluator = new(testreport.Evaluator)
		state.avoidsOverlays = true
		return nil, errRerun
	}
	// A change that fails the gate must not affect later runs. The base and the branch contain no such change.
	isTrustedCommit := err == nil || j.StartCommit == j.Base || j.StartCommit == j.Head
	env.cachesTrusted = state.handler.verifiesCommit && !state.handler.discardsCaches && !env.limitExceeded.Load() && isTrustedCommit
	return edits, err
}

// errRerun requests a rerun of the whole job, including its hooks, in a new environment. In the same environment, a
// test that depends on files from the first run would pass, and be classified as flaky.
var errRerun = errors.New("the gate must run again")

func hasCause(err error, cause job.Cause) bool {
	return err != nil && job.AsFailure(err).Cause == cause
}
