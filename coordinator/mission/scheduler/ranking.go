package scheduler

import "slices"

// Node is a task in the dependency graph.
type Node struct {
	// Weight is the task's share in the length of a chain.
	Weight int
	Repo   string
	Locks  []string
	// Dependencies has the Task.Index of each dependency.
	Dependencies []int
}

// Ranking has the rank of every task, by Task.Index. The zero value is empty.
//
// It is updated incrementally, in a time that depends only on the added tasks. So the ranks are estimates: new
// tasks lengthen the chains of their direct dependencies, but not those of earlier ancestors.
type Ranking struct {
	weights, ranks []int
}

// GetRank returns the length of the longest chain that the task at index starts.
func (r *Ranking) GetRank(index int) int { return r.ranks[index] }

// AddNodes ranks the tasks that take the next indexes. Those among them that share a lock run in their order, so each
// counts as a dependency of the next. The result is exact if dependencies precede their dependents.
func (r *Ranking) AddNodes(nodes []Node) {
	type lockKey struct{ repo, pattern string }
	firstIndex := len(r.ranks)
	nextRankByLock := make(map[lockKey]int, len(nodes))
	for _, node := range nodes {
		r.weights = append(r.weights, node.Weight)
		r.ranks = append(r.ranks, node.Weight)
	}
	for i, node := range slices.Backward(nodes) {
		index := firstIndex + i
		for _, pattern := range node.Locks {
			r.ranks[index] = max(r.ranks[index], node.Weight+nextRankByLock[lockKey{node.Repo, pattern}])
		}
		for _, pattern := range node.Locks {
			nextRankByLock[lockKey{node.Repo, pattern}] = r.ranks[index]
		}
		for _, dependency := range node.Dependencies {
			r.ranks[dependency] = max(r.ranks[dependency], r.ranks[index]+r.weights[dependency])
		}
	}
}
