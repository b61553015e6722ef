package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/sandbox"
	"github.com/muster/muster/worker/workspace"
)

// jobEnvironment is a job's workspace, sandbox and network session.
type jobEnvironment struct {
	*jobState
	worker *worker
	// checkout is the job's assignment with the kind and the commit of this workspace, which differ for setup.
	checkout  *job.Assignment
	store     *store.Store
	workspace *workspace.Workspace
	// dependencyWorkspaces are read-only checkouts of the repositories in job.RepoDependencies.
	dependencyWorkspaces []*workspace.Workspace
	snapshot             *workspace.Snapshot
	project              cache.Project

	// The next four fields are set by openSandbox.
	sandbox   *sandbox.Job
	network   *network.Session
	caches    *cache.Set
	variables []string

	// capacity is set while the job's handler runs, if its commands need permits.
	capacity *capacity.Job

	// copies were written to the workspace at copyTime.
	copies   job.CopiedFiles
	copyTime time.Time
	// abort cancels the job's context with a cause.
	abort context.CancelCauseFunc
	// afterHookPending is true once the before hook has run.
	afterHookPending bool
	// beforeHookEdits are the changes that the before hook made to tracked files. They are excluded from the job's
	// change.
	beforeHookEdits []git.Edit
	// workspaceCorrupt is true if git cannot operate in the workspace, as when a FIFO has replaced a file.
	workspaceCorrupt bool
	// limitExceeded is true if the job's processes were killed at its memory or disk limit.
	limitExceeded atomic.Bool
	// cachesTrusted allows later jobs to use what this one adds to the caches.
	cachesTrusted bool

	mu sync.Mutex
	// invokedEcosystems are those whose programs the job's commands have named so far.
	invokedEcosystems []ecosystem.Name
}

// openEnvironment checks out checkout.StartCommit, and the other repositories that the job may read. The caller must
// call close.
func (w *worker) openEnvironment(ctx context.Context, state *jobState, checkout *job.Assignment, abort context.CancelCauseFunc) (*jobEnvironment, error) {
	j := state.job
	commits := []string{checkout.StartCommit}
	if state.handler.verifiesCommit {
		commits = append(commits, j.Head)
	}
	gitStore, err := w.Mirrors.Fetch(ctx, j.Assignment, commits...)
	if err != nil {
		return nil, err
	}
	jobWorkspace, err := w.workspaces.Acquire(ctx, gitStore, checkout)
	if err != nil {
		return nil, err
	}
	env := &jobEnvironment{jobState: state, worker: w, checkout: checkout, store: gitStore, workspace: jobWorkspace, abort: abort}
	jobWorkspace.IsSensitive = nil
	if len(j.Hooks.Copy) > 0 {
		jobWorkspace.IsSensitive = env.containsSecret
		jobWorkspace.PackageContainsSecret = env.packageContainsSecret
	}
	env.project = env.detectProject()
	if err := env.openDependencies(ctx); err != nil {
		env.close()
		return nil, err
	}
	return env, nil
}

// prepareWorkspace installs the setup snapshot and the copied files, and removes the untracked files that the job must
// not see.
func (env *jobEnvironment) prepareWorkspace(ctx context.Context) error {
	j := env.job
	if !env.handler.preparesWorkspace {
		return nil
	}
	err := env.fetchCopies(ctx)
	if err == nil && j.Hooks.Setup != "" && env.handler.runsSetup {
		env.snapshot, err = env.acquireSnapshot(ctx)
	}
	if err != nil {
		return err
	}
	installation := workspace.Installation{Snapshot: env.snapshot, Clean: env.handler.verifiesCommit}
	if env.worker.usesMounts() {
		installation.CanMount = env.canMount
	}
	env.addCargoArtifacts(&installation)
	if err := env.workspace.Install(installation); err != nil {
		env.workspaceCorrupt = true
		return err
	}
	return env.workspace.WriteCopies(env.listSecretFiles())
}

// close terminates the job's processes, and releases the environment's resources.
func (env *jobEnvironment) close() {
	defer env.closeDependencies()
	defer env.snapshot.Release()
	log := env.job.Logger()
	if err := env.closeSandbox(); err != nil {
		log.Warn("some processes of a job could not be terminated", "error", err)
		env.workspaceCorrupt = true
	}
	isReusable := !env.workspaceCorrupt && !env.limitExceeded.Load() && env.checkout.Kind != workspace.SetupKind
	if env.cachesTrusted && !env.workspaceCorrupt && env.job.CheckWrites() == nil {
		if err := errors.Join(env.caches.PromoteLayers(), env.collectCargoArtifacts()); err != nil {
			log.Debug("some of the job's caches were not saved", "error", err)
		}
	}
	if isReusable && env.removeCopies() == nil {
		env.worker.workspaces.Release(env.workspace)
		return
	}
	if err := env.workspace.RemoveFiles(); err != nil {
		log.Warn("a workspace could not be removed; run muster gc", "error", err)
	}
	env.worker.workspaces.Discard(env.workspace)
}
