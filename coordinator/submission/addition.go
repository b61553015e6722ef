package submission

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// LoadAdditionalTasks loads and expands tasks that are to be added to the existing mission m. The repository's
// defaults are not read. The input may repeat the settings of m, but it is refused if it contradicts one.
func LoadAdditionalTasks(ctx context.Context, input Input, m *mission.Mission) ([]spec.Task, error) {
	l := &inputLoader{Input: input}
	addition, err := l.loadSpec(loader.File{}, m.ListTaskSpecs())
	if err != nil {
		return nil, err
	}
	current, _ := checkout.Find(ctx, input.Directory) // outside a repository, each task must specify its repo
	checkouts := client.FindCheckouts(ctx, m, current)
	if err := resolveTaskRepos(m, checkouts.IndexOf(current), addition.Tasks); err != nil {
		return nil, err
	}
	tasks, err := expandAdditionalTasks(ctx, m, checkouts, addition.Tasks)
	if err != nil {
		return nil, NewInputError(err)
	}
	// The input's agent and model apply to its own tasks, so they do not conflict with those of m.
	for i := range tasks {
		if tasks[i].UsesModel() {
			tasks[i].Agent = cmp.Or(tasks[i].Agent, addition.Agent)
			tasks[i].Model = cmp.Or(tasks[i].Model, addition.Model)
		}
	}
	addition.Agent = ""
	addition.Model = ""
	if key := findConflictingKey(*addition, m); key != "" {
		return nil, job.Refusef("--to adds only tasks, and cannot change the mission's %s: remove that key, or start a new mission", key)
	}
	return tasks, nil
}

// resolveTaskRepos normalizes the case of each task's Repo to the name in m. A task without one gets the
// mission's only repository, or the one at currentIndex.
func resolveTaskRepos(m *mission.Mission, currentIndex int, tasks []spec.Task) error {
	if m.Name == "" {
		return nil
	}
	defaultRepo := ""
	for index, repo := range m.Repos {
		if len(m.Repos) == 1 || index == currentIndex {
			defaultRepo = repo.Name
		}
		for i := range tasks {
			if strings.EqualFold(tasks[i].Repo, repo.Name) {
				tasks[i].Repo = repo.Name
			}
		}
	}
	return assignDefaultRepo(tasks, defaultRepo)
}

// findConflictingKey returns a key that addition sets to another value than m has, or "" if there is none.
func findConflictingKey(addition spec.Mission, m *mission.Mission) string {
	repoEntries := addition.Repos
	addition.Repos = nil
	findInRepo := func(requested spec.Mission, repo *mission.Repo) string {
		repoEntries[repo.Name].ApplyTo(&requested)
		return loader.FindConflictingKey(&requested, &spec.Mission{Goal: m.Goal, Branch: repo.Branch, Settings: repo.Settings})
	}
	for _, name := range slices.Sorted(maps.Keys(repoEntries)) {
		repo := m.RepoByName(name)
		if repo == nil {
			return "repos"
		}
		if key := findInRepo(spec.Mission{}, repo); key != "" {
			return key + " of " + name
		}
	}
	return findInRepo(addition, m.Repos[0])
}
