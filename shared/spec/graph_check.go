package spec

import (
	"fmt"
	"slices"
	"strings"
)

// CheckAddedTasks validates the IDs, dependencies and count of tasks that are added to a mission. Its run time is
// linear in the total number of tasks.
func CheckAddedTasks(existing, added []Task) error {
	r := &ErrorList{}
	if i := slices.IndexFunc(added, Task.HasForEach); i >= 0 {
		r.Add(ValidationError{Message: fmt.Sprintf("task %s has for_each, which only muster run and muster submit expand", QuoteText(added[i].ID))})
	}
	CheckTaskGraph(existing, added, func(f GraphError) { r.Add(ValidationError{Message: f.Message}) })
	return r.Err()
}

// GraphError is an error in one value of one key of an added task. Task is an index into the added tasks.
type GraphError struct {
	Task       int
	Key, Value string
	Message    string
}

// graphChecker holds the existing tasks followed by the added tasks. It reports errors only for added tasks.
type graphChecker struct {
	tasks      []Task
	firstAdded int
	report     func(GraphError)
}

// CheckTaskGraph calls report for each duplicate ID, unknown dependency, cycle or exceeded limit that added introduces.
func CheckTaskGraph(existing, added []Task, report func(GraphError)) {
	if len(added) == 0 {
		return
	}
	j := graphChecker{added, len(existing), report}
	if len(existing) > 0 {
		j.tasks = slices.Concat(existing, added)
	}
	if len(j.tasks) > MaxTaskCount {
		j.reportErrorf(max(MaxTaskCount, j.firstAdded), "task_id", "", TooManyTasksFormat, len(j.tasks))
		return
	}
	j.checkIDs()
	if j.checkNamedDependencyCount() {
		j.checkCycles()
	}
}

func (j graphChecker) reportErrorf(task int, key, value, format string, args ...any) {
	if task >= j.firstAdded {
		j.report(GraphError{task - j.firstAdded, key, value, fmt.Sprintf(format, args...)})
	}
}

// checkIDs also rejects IDs that differ only in letter case, because their refs would be the same file on macOS.
func (j graphChecker) checkIDs() {
	first := make(map[string]int, len(j.tasks)) // by lower-case ID
	exact := make(map[string]bool, len(j.tasks))
	for i := range j.tasks {
		id := j.tasks[i].ID
		switch other, taken := first[strings.ToLower(id)]; {
		case id == "": // the decoder reports it
		case !taken:
			first[strings.ToLower(id)] = i
		case !exact[id]:
			j.reportErrorf(i, "task_id", id, "task id %s differs from %s only in letter case", QuoteText(id), QuoteText(j.tasks[other].ID))
		case other < j.firstAdded:
			j.reportErrorf(i, "task_id", id, "task id %s is repeated: the mission has a task of that id already", QuoteText(id))
		default:
			j.reportErrorf(i, "task_id", id, "task id %s is repeated", QuoteText(id))
		}
		exact[id] = true
	}
	for i := j.firstAdded; i < len(j.tasks); i++ {
		for _, dep := range j.tasks[i].DependsOn {
			if exact[dep] {
				continue
			}
			hint := ""
			if other, near := first[strings.ToLower(dep)]; near {
				hint = "; did you mean " + QuoteText(j.tasks[other].ID) + "?"
			}
			j.reportErrorf(i, "depends_on", dep, "task %s depends on %s, but no task has that id%s", QuoteText(j.tasks[i].ID), QuoteText(dep), hint)
		}
	}
}

// checkNamedDependencyCount reports whether creates and uses produce at most maxNamedDependencies edges.
func (j graphChecker) checkNamedDependencyCount() bool {
	creators := IndexCreators(j.tasks)
	dependencyCount := 0
	for i := range j.tasks {
		for _, name := range j.tasks[i].Uses {
			dependencyCount += len(creators[name])
			if dependencyCount > maxNamedDependencies {
				j.reportErrorf(max(i, j.firstAdded), "uses", name,
					"the tasks have over %d dependencies, through for_each or creates and uses; add an intermediate task between %s and the tasks that use it",
					maxNamedDependencies, QuoteText(name))
				return false
			}
		}
	}
	return true
}

func (j graphChecker) checkCycles() {
	_, cycles := TraverseGraph(BuildDependencyGraph(j.tasks))
	for _, cycle := range cycles {
		// Start at the last task, which closed the cycle.
		last := slices.Index(cycle, slices.Max(cycle))
		path := slices.Concat(cycle[last:], cycle[:last+1])
		key := "depends_on"
		next := j.tasks[path[1]].ID
		if !slices.Contains(j.tasks[path[0]].DependsOn, next) {
			key = "uses"
		}
		j.reportErrorf(path[0], key, next, "dependency cycle: %s", j.formatCycle(path))
	}
}

func (j graphChecker) formatCycle(path []int) string {
	const maxShownIDs = 20
	var ids []string
	for i, task := range path {
		if i < maxShownIDs || i >= len(path)-2 {
			ids = append(ids, j.tasks[task].ID)
		} else if i == maxShownIDs {
			ids = append(ids, fmt.Sprintf("(%d more)", len(path)-2-maxShownIDs))
		}
	}
	return strings.Join(ids, " -> ")
}
