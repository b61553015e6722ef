package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/truncate"
)

var errHookTimeout = errors.New("the hook timed out")

// runHook runs command as the hook named key: setup, before or after. Its time does not count toward the job's timeout.
func (env *jobEnvironment) runHook(ctx context.Context, key, command string) error {
	if command == "" {
		return nil
	}
	timeout := env.job.Hooks.Timeout
	env.job.SetWaitReason(fmt.Sprintf("the %s command `%s`", key, truncate.KeepFirstLine(command)), time.Time{})
	defer env.job.SetWaitReason("", time.Time{})
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errHookTimeout)
	defer cancel()
	result, err := env.runLogged(ctx, "the "+key+" command", command)
	switch {
	case errors.Is(err, errHookTimeout):
		return errors.Join(result.newFailure("timed out after %s (gate_timeout)", timeout), errHookTimeout)
	case err == nil && result.exitCode != 0:
		return result.newFailure("exited with code %d", result.exitCode)
	}
	return err
}

// runBetweenHooks runs the before hook and, if that succeeds, runJob. It runs the after hook in every case.
func (env *jobEnvironment) runBetweenHooks(ctx context.Context, runJob func() error) error {
	hooks := env.job.Hooks
	if !env.handler.runsHooks || hooks.Before+hooks.After == "" {
		return runJob()
	}
	env.afterHookPending = true
	err := env.runHook(ctx, "before", hooks.Before)
	if err == nil && hooks.Before != "" && env.handler.excludesHookEdits {
		err = env.excludeHookChanges(ctx, runJob)
	} else if err == nil {
		err = runJob()
	}
	defer env.workspace.InvalidateStatus()
	return cmp.Or(err, env.runHook(env.worker.lifetimeCtx, "after", hooks.After))
}

// excludeHookChanges calls runJob, and excludes the workspace's current edits and untracked files from the job's
// change.
func (env *jobEnvironment) excludeHookChanges(ctx context.Context, runJob func() error) error {
	restore, err := env.workspace.ExcludeNewFiles(ctx)
	if err != nil {
		return err
	}
	env.beforeHookEdits, err = env.workspace.CollectEdits(ctx)
	env.workspace.InvalidateStatus()
	if err == nil {
		err = runJob()
	}
	return cmp.Or(err, restore())
}

// excludeHookEdits removes the before hook's edits from edits. env.beforeHookEdits must be sorted by path.
func (env *jobEnvironment) excludeHookEdits(edits []git.Edit) []git.Edit {
	return slices.DeleteFunc(edits, func(e git.Edit) bool {
		i, found := slices.BinarySearchFunc(env.beforeHookEdits, e.Path, func(f git.Edit, path string) int { return cmp.Compare(f.Path, path) })
		return found && env.beforeHookEdits[i].Mode == e.Mode && slices.Equal(env.beforeHookEdits[i].Content, e.Content)
	})
}
