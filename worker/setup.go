package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/shared/truncate"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/workspace"
)

// setupPollInterval is how often a job checks for the result of a setup that another job is running.
const setupPollInterval = 25 * time.Millisecond

var errSetupLocked = errors.New("another job is running setup")

// acquireSnapshot returns the setup snapshot for the job's commit. It runs setup unless another job has done so or is
// doing so.
func (env *jobEnvironment) acquireSnapshot(ctx context.Context) (*workspace.Snapshot, error) {
	j := env.job
	inputs := workspace.SetupInputs{
		Assignment: j.Assignment, Commands: env.handler.commands, Store: env.store, Copies: env.copies.Files, MountPath: env.mountPaths.Workspace,
	}
	precision := workspace.SameDependencies
	if env.handler.verifiesCommit {
		precision = workspace.SameInputs
	}
	defer j.SetWaitReason("", time.Time{})
	policy := retry.Policy{Delay: setupPollInterval, IsRetryable: func(err error) bool { return errors.Is(err, errSetupLocked) }}
	return retry.DoValue(ctx, policy, func() (*workspace.Snapshot, error) { return env.findOrCreateSnapshot(ctx, inputs, precision) })
}

// findOrCreateSnapshot returns errSetupLocked if there is no matching snapshot and another job holds the setup lock.
func (env *jobEnvironment) findOrCreateSnapshot(ctx context.Context, inputs workspace.SetupInputs, precision workspace.Precision) (*workspace.Snapshot, error) {
	j := env.job
	pool := env.worker.workspaces
	if snapshot := pool.FindSnapshot(inputs, j.StartCommit, precision); snapshot != nil {
		return snapshot, nil
	}
	unlock, err := pool.TryLockSetup(inputs)
	if err != nil {
		return nil, err
	}
	if unlock == nil {
		j.SetWaitReason(fmt.Sprintf("the setup command `%s`, which another job runs", truncate.KeepFirstLine(j.Hooks.Setup)), time.Time{})
		return nil, errSetupLocked
	}
	defer unlock()
	return env.createSnapshot(ctx, inputs, precision)
}

// createSnapshot runs setup on the base commit first. Only the user's own code runs there, so the hosts that it
// contacts are recorded as allowed.
func (env *jobEnvironment) createSnapshot(ctx context.Context, inputs workspace.SetupInputs, precision workspace.Precision) (*workspace.Snapshot, error) {
	j := env.job
	pool := env.worker.workspaces
	var baseErr error
	base := pool.FindSnapshot(inputs, j.Base, workspace.SameDependencies)
	if base == nil {
		base, baseErr = env.runSetup(ctx, inputs, j.Base)
	}
	defer base.Release()
	// A change to the dependencies may fix a setup that fails on the base.
	if baseErr != nil && (!hasCause(baseErr, job.CauseTaskFailed) || !inputs.ChangesDependencies(j.Base, j.StartCommit)) {
		return nil, stopMissionOnFailure(baseErr)
	}
	// The previous holder of the lock may have saved a snapshot since the caller checked.
	if snapshot := pool.FindSnapshot(inputs, j.StartCommit, precision); snapshot != nil {
		return snapshot, nil
	}
	snapshot, err := env.runSetup(ctx, inputs, j.StartCommit)
	if err != nil && (baseErr != nil || j.StartCommit == j.Head || j.StartCommit == j.Base) {
		return nil, stopMissionOnFailure(err)
	}
	return snapshot, err
}

// stopMissionOnFailure makes a task failure fatal. It is for a setup failure that no queued change caused, and that
// every other job would hit too.
func stopMissionOnFailure(err error) error {
	if !hasCause(err, job.CauseTaskFailed) {
		return err
	}
	failure := job.AsFailure(err)
	return &job.Failure{Cause: job.CauseFatal, Reason: failure.Reason + ", so no task can run", Detail: failure.Detail}
}

// runSetup retries a failed setup command, since downloads fail intermittently. It does not retry a timeout.
func (env *jobEnvironment) runSetup(ctx context.Context, inputs workspace.SetupInputs, commit string) (*workspace.Snapshot, error) {
	policy := retry.Policy{MaxAttempts: job.MaxSetupRuns, IsRetryable: func(err error) bool {
		return hasCause(err, job.CauseTaskFailed) && !errors.Is(err, errHookTimeout) && ctx.Err() == nil
	}}
	return retry.DoValue(ctx, policy, func() (*workspace.Snapshot, error) { return env.runSetupOnce(ctx, inputs, commit) })
}

// runSetupOnce uses a new workspace, so that no earlier job's files reach the snapshot.
func (env *jobEnvironment) runSetupOnce(ctx context.Context, inputs workspace.SetupInputs, commit string) (*workspace.Snapshot, error) {
	checkout := *env.job.Assignment
	checkout.Kind = workspace.SetupKind
	checkout.StartCommit = commit
	setup, err := env.worker.openEnvironment(ctx, env.jobState, &checkout, env.abort)
	if err != nil {
		return nil, err
	}
	defer setup.close()
	setup.copies = env.copies
	if err := setup.workspace.WriteCopies(setup.listSecretFiles()); err != nil {
		return nil, err
	}
	if err := setup.openSandbox(); err != nil {
		return nil, err
	}
	tracer := setup.workspace.StartTrace()
	if err := setup.runHook(ctx, "setup", env.job.Hooks.Setup); err != nil {
		return nil, err
	}
	if err := cmp.Or(setup.closeSandbox(), env.job.CheckWrites()); err != nil {
		return nil, err
	}
	// The caches are promoted first, because a job that finds the snapshot may need what setup downloaded.
	if err := setup.caches.PromoteLayers(); err != nil {
		return nil, fmt.Errorf("save what setup added to the caches: %w", err)
	}
	env.logRecordedHosts()
	return env.worker.workspaces.SaveSnapshot(ctx, inputs, commit, tracer, setup.caches.ListUnshared())
}

func (env *jobEnvironment) logRecordedHosts() {
	hosts, _ := network.FormatRecordedHosts(env.worker.StateDirectory, env.job.Repo) // doctor reports a record that cannot be read
	if hosts != "" {
		fmt.Fprintf(env.job.Output, "muster: this repository's jobs may reach these registries: %s\n", hosts)
	}
}
