package submission

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// loadExpandedSources is loadSources, with each for_each task of the first source replaced by one task for each file.
func (l *inputLoader) loadExpandedSources(ctx context.Context) ([]Source, error) {
	sources, err := l.loadSources(ctx)
	if err != nil {
		return nil, err
	}
	tasks, err := loader.ExpandForEach(sources[0].Tasks, nil, func(repo string) ([]string, error) {
		index := slices.IndexFunc(sources, func(source Source) bool { return source.Name == repo })
		return listBaseFiles(ctx, sources[index])
	})
	if err != nil {
		return nil, NewInputError(err)
	}
	sources[0].Tasks = tasks
	return sources, nil
}

// listBaseFiles lists the files that a mission starts from: those of its branch if that exists, otherwise those of its base.
func listBaseFiles(ctx context.Context, source Source) ([]string, error) {
	repoSpec := source.applyRepoOverrides()
	base := cmp.Or(repoSpec.Base, "HEAD")
	for _, revision := range []string{"refs/heads/" + repoSpec.Branch, base} {
		commit, err := source.Checkout.ResolveCommit(ctx, revision)
		if err != nil {
			return nil, err
		}
		if commit != "" {
			return source.Checkout.ListFiles(ctx, commit)
		}
	}
	return nil, newUnknownBaseError(base)
}

// expandAdditionalTasks expands the for_each tasks that are added to m, against the base commits of m.
func expandAdditionalTasks(ctx context.Context, m *mission.Mission, checkouts client.Checkouts, tasks []spec.Task) ([]spec.Task, error) {
	return loader.ExpandForEach(tasks, m.ListTaskSpecs(), func(repo string) ([]string, error) {
		index := slices.Index(m.Repos, m.RepoByName(repo))
		if index < 0 {
			return nil, fmt.Errorf("the mission has no repository named %q", repo)
		}
		if checkouts[index] == nil {
			return nil, fmt.Errorf("run this in the repository of mission %s, which has the files", m.ID)
		}
		return checkouts[index].ListFiles(ctx, m.Repos[index].Base)
	})
}
