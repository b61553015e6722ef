package mission

import (
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// The limits on what an agent is told about its dependencies.
const (
	maxDescribedDependencies = 20
	maxDependencyFiles       = 10
)

// describeDependencies returns what the direct dependencies of t have done.
func describeDependencies(t *Task) (results []job.DependencyResult) {
	for _, dep := range t.Deps[:min(len(t.Deps), maxDescribedDependencies)] {
		files := dep.Spec.ListFiles()
		if dep.Change != nil {
			files = dep.Change.Files
		}
		result := job.DependencyResult{TaskID: dep.ID(), Title: dep.Spec.Title, Summary: dep.Summary}
		if dep.Repo == t.Repo {
			result.Files = files[:min(len(files), maxDependencyFiles)]
		}
		results = append(results, result)
	}
	return results
}

// addAgentContext tells the agent of t, if it has one, the gate and the results of its dependencies.
func addAgentContext(input *job.TaskInput, t *Task) {
	if !t.Spec.UsesModel() || t.IsPlanner {
		return
	}
	input.Dependencies = describeDependencies(t)
	if gate := t.Repo.Settings.Gate; gate != spec.NoGate {
		input.Gate = gate
	}
}
