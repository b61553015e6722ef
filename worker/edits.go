package worker

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
)

// packEdits encodes the differences from the job's start commit, while its commands may still run.
func (env *jobEnvironment) packEdits(ctx context.Context) ([]byte, error) {
	defer env.workspace.InvalidateStatus()
	return env.packFinalEdits(ctx)
}

// packFinalEdits is packEdits for a workspace that no process writes any more, so the next reset can reuse its status.
func (env *jobEnvironment) packFinalEdits(ctx context.Context) ([]byte, error) {
	edits, err := env.workspace.CollectEdits(ctx)
	if _, isInvalid := errors.AsType[*git.InvalidChangeError](err); isInvalid {
		return nil, job.Failf(job.CauseTaskFailed, "%v", err)
	}
	if err != nil {
		env.workspaceCorrupt = true
		return nil, err
	}
	edits, err = env.excludeCopiedFiles(env.excludeHookEdits(edits))
	if err != nil {
		return nil, err
	}
	return git.EncodeEdits(edits)
}

// finishJob returns the job's edits, even after a failure, and the first error. It returns no edits if they add a
// secret. It first terminates the job's processes, unless the after hook still has to run.
func (env *jobEnvironment) finishJob(ctx context.Context, failure error) ([]byte, error) {
	if errors.Is(context.Cause(ctx), job.ErrJobEnded) {
		return nil, job.ErrJobEnded
	}
	if env.limitExceeded.Load() {
		return nil, context.Cause(ctx)
	}
	var err error
	if !env.afterHookPending {
		err = env.sandbox.Close()
		env.workspaceCorrupt = env.workspaceCorrupt || err != nil
	}
	ctx, cancel := jobrunner.WithGracePeriod(ctx)
	defer cancel()
	edits, editsErr := env.packFinalEdits(ctx)
	storageErr := env.prepareForStorage(ctx, edits)
	if storageErr != nil {
		edits = nil
	}
	return edits, cmp.Or(failure, err, editsErr, storageErr)
}

// packEditsForStorage is packEdits followed by prepareForStorage.
func (env *jobEnvironment) packEditsForStorage(ctx context.Context) ([]byte, error) {
	archive, err := env.packEdits(ctx)
	if err != nil {
		return nil, err
	}
	if err := env.prepareForStorage(ctx, archive); err != nil {
		return nil, err
	}
	return archive, nil
}

// prepareForStorage checks archive for secrets, and then uploads the LFS objects that it refers to. An archive must not
// leave the worker unless this has succeeded.
func (env *jobEnvironment) prepareForStorage(ctx context.Context, archive []byte) error {
	if err := env.newChangeChecker().checkSecrets(ctx, archive); err != nil {
		return err
	}
	return env.uploadLFSObjects(ctx, archive)
}

func (env *jobEnvironment) uploadLFSObjects(ctx context.Context, archive []byte) error {
	edits, err := git.DecodeEdits(archive)
	if err != nil {
		return err
	}
	var pointers []git.LFSPointer
	for _, e := range edits {
		if pointer, isLFS := e.LFSPointer(); isLFS {
			pointers = append(pointers, pointer)
		}
	}
	if len(pointers) == 0 || env.workspace.Exchange == nil {
		return nil
	}
	return env.workspace.Exchange.Upload(ctx, pointers)
}

// applyEdits applies archive, which may be empty, to the workspace.
func (env *jobEnvironment) applyEdits(ctx context.Context, archive []byte) error {
	if len(archive) == 0 {
		return nil
	}
	edits, err := git.DecodeEdits(archive)
	if err != nil {
		return err
	}
	return env.workspace.RestoreEdits(ctx, edits)
}
