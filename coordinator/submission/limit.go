package submission

import "github.com/muster/muster/shared/spec"

// limitTasks keeps the first limit tasks in dependency order, and lets the planners add only the remainder. Zero is no limit.
func (d *Draft) limitTasks(limit int) {
	if limit == 0 || limit >= len(d.Tasks) && len(d.Planners) == 0 {
		return
	}
	if taskCount := len(d.Tasks); taskCount > limit {
		d.Tasks = sortByDependencies(d.Tasks)[:limit]
		d.addNotef("Trying the first %d of %d tasks.", limit, taskCount)
	}
	d.Config.IsSample = true
	settings := &d.Config.Settings
	if remaining := limit - len(d.Tasks); remaining == 0 {
		d.Planners = nil
	} else if len(d.Planners) > 0 {
		settings.MaxTasks = new(min(remaining, *settings.WithDefaults().MaxTasks))
	}
	if settings.Until != "" {
		settings.Until = ""
		d.addNotef("A subset of the tasks cannot be expected to meet the goal, so until is ignored.")
	}
}

// sortByDependencies returns tasks in their given order, except that each task follows its dependencies.
func sortByDependencies(tasks []spec.Task) []spec.Task {
	dependencies := spec.BuildDependencyGraph(tasks)
	visited := make([]bool, len(tasks))
	var sorted []spec.Task
	var visitTask func(index int)
	visitTask = func(index int) {
		if visited[index] {
			return
		}
		visited[index] = true
		for _, dependency := range dependencies[index] {
			visitTask(dependency)
		}
		sorted = append(sorted, tasks[index])
	}
	for index := range tasks {
		visitTask(index)
	}
	return sorted
}
