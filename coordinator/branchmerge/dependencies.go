package branchmerge

import (
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
)

// listCrossRepoDependencies lists a task's dependencies in other repositories. An unchanged dependency has
// no commit, so its own dependencies are included too.
func listCrossRepoDependencies(t *mission.Task) (dependencies []*mission.Task) {
	seen := map[*mission.Task]bool{}
	for next := slices.Clone(t.Deps); len(next) > 0; next = next[1:] {
		dep := next[0]
		if seen[dep] {
			continue
		}
		seen[dep] = true
		if dep.Repo != t.Repo {
			dependencies = append(dependencies, dep)
		}
		if dep.State == mission.TaskUnchanged {
			next = append(next, dep.Deps...)
		}
	}
	return dependencies
}

// addCrossRepoDependencies copies the dependencies between repositories to the verification mission, since a gate can
// read only the repositories that its own depends on. An empty task represents a repository without a matching task.
func (v *verification) addCrossRepoDependencies() {
	if len(v.Updates) == 1 {
		return
	}
	indexByID := map[string]int{}
	firstTaskByRepo := map[string]int{}
	for i, task := range slices.Backward(v.request.Tasks) {
		indexByID[task.ID] = i
		firstTaskByRepo[task.Repo] = i
	}
	for _, t := range v.mission.Tasks {
		for _, dep := range listCrossRepoDependencies(t) {
			taskIndex, replayed := indexByID[t.ID()]
			dependencyID := dep.ID()
			if _, hasDependencyTask := indexByID[dependencyID]; !hasDependencyTask || !replayed {
				dependencyID = "repo." + dep.Repo.Name
			}
			if _, known := indexByID[dependencyID]; !known {
				indexByID[dependencyID] = len(v.request.Tasks)
				v.request.Tasks = append(v.request.Tasks, spec.Task{ID: dependencyID, Title: "no change", Run: ":", Repo: dep.Repo.Name})
			}
			if start, gated := firstTaskByRepo[t.Repo.Name]; !replayed && gated {
				taskIndex = start
				replayed = true
			}
			if replayed && !slices.Contains(v.request.Tasks[taskIndex].DependsOn, dependencyID) {
				v.request.Tasks[taskIndex].DependsOn = append(v.request.Tasks[taskIndex].DependsOn, dependencyID)
			}
		}
	}
}
