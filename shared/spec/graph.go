package spec

import "slices"

// BuildDependencyGraph returns the sorted indexes of each task's dependencies: the tasks in its depends_on, and every
// other task that creates a name that it uses. Unknown IDs are omitted.
func BuildDependencyGraph(tasks []Task) [][]int {
	byID := make(map[string]int, len(tasks))
	for i := range slices.Backward(tasks) {
		byID[tasks[i].ID] = i
	}
	creators := IndexCreators(tasks)
	graph := make([][]int, len(tasks))
	for i := range tasks {
		var deps []int
		for _, name := range tasks[i].Uses {
			for _, creator := range creators[name] {
				if creator != i {
					deps = append(deps, creator)
				}
			}
		}
		for _, id := range tasks[i].DependsOn {
			if dep, known := byID[id]; known {
				deps = append(deps, dep)
			}
		}
		slices.Sort(deps)
		graph[i] = slices.Compact(deps)
	}
	return graph
}

// IndexCreators maps each name in creates to the indexes of the tasks that create it.
func IndexCreators(tasks []Task) map[string][]int {
	creators := map[string][]int{}
	for i := range tasks {
		for _, name := range tasks[i].Creates {
			creators[name] = append(creators[name], i)
		}
	}
	return creators
}

// TraverseGraph returns each task's depth, which is 1 without dependencies, and a set of disjoint cycles. If the graph
// has a cycle, the set is not empty.
func TraverseGraph(graph [][]int) (depths []int, cycles [][]int) {
	depths = make([]int, len(graph))
	position := make([]int, len(graph)) // 1-based index in path; 0 if the task is not on it
	var path []int
	cycleEnd := 0 // length of the prefix of path that ends with the last reported cycle
	var visit func(task int)
	visit = func(task int) {
		path = append(path, task)
		position[task] = len(path)
		deepest := 0
		for _, dep := range graph[task] {
			if position[dep] > cycleEnd {
				cycles = append(cycles, slices.Clone(path[position[dep]-1:]))
				cycleEnd = len(path)
			} else if position[dep] == 0 && depths[dep] == 0 {
				visit(dep)
			}
			deepest = max(deepest, depths[dep])
		}
		depths[task] = deepest + 1
		position[task] = 0
		path = path[:len(path)-1]
		cycleEnd = min(cycleEnd, len(path))
	}
	for task := range graph {
		if depths[task] == 0 {
			visit(task)
		}
	}
	return depths, cycles
}
