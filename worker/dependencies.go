package worker

import (
	"context"

	"github.com/muster/muster/shared/job"
)

// openDependencies checks out the other repositories that the job may read.
func (env *jobEnvironment) openDependencies(ctx context.Context) error {
	for _, dependency := range env.job.RepoDependencies {
		assignment := &job.Assignment{Kind: job.KindReadOnlyCheckout, MissionID: env.job.MissionID, Repo: dependency.Repo, Base: dependency.Base, StartCommit: dependency.Commit}
		store, err := env.worker.Mirrors.Fetch(ctx, assignment, assignment.StartCommit)
		if err != nil {
			return err
		}
		jobWorkspace, err := env.worker.workspaces.Acquire(ctx, store, assignment)
		if err != nil {
			return err
		}
		env.dependencyWorkspaces = append(env.dependencyWorkspaces, jobWorkspace)
	}
	return nil
}

func (env *jobEnvironment) closeDependencies() {
	for _, dependency := range env.dependencyWorkspaces {
		dependency.InvalidateStatus() // with the sandbox off, a command can write there
		env.worker.workspaces.Release(dependency)
	}
}
