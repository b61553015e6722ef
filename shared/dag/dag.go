// Package dag computes longest paths in a directed acyclic graph whose nodes have weights.
package dag

// Weight is the type of a node's weight. Weights must not be negative.
type Weight interface {
	~int | ~int64 | ~float64
}

// LongestPaths computes, on demand, the heaviest path that ends at each node. It visits each node once.
type LongestPaths[N comparable, W Weight] struct {
	listPredecessors func(N) []N
	getWeight        func(N) W
	paths            map[N]path[N, W]
}

// path is the heaviest path that ends at one node.
type path[N comparable, W Weight] struct {
	length W
	// previous is the node before the last. It is valid only if hasPrevious is true.
	previous    N
	hasPrevious bool
}

// NewLongestPaths describes a graph by its edges and weights. Each function is called at most once for each node.
func NewLongestPaths[N comparable, W Weight](listPredecessors func(N) []N, getWeight func(N) W) *LongestPaths[N, W] {
	return &LongestPaths[N, W]{listPredecessors: listPredecessors, getWeight: getWeight, paths: map[N]path[N, W]{}}
}

// GetLength returns the total weight of the heaviest path that ends at node, including node's own weight.
func (p *LongestPaths[N, W]) GetLength(node N) W {
	if cached, found := p.paths[node]; found {
		return cached.length
	}
	p.paths[node] = path[N, W]{} // ends the recursion if the graph has a cycle
	longest := p.findLongest(p.listPredecessors(node))
	longest.length += p.getWeight(node)
	p.paths[node] = longest
	return longest.length
}

// GetMaxLength returns the largest GetLength of nodes, or zero if nodes is empty.
func (p *LongestPaths[N, W]) GetMaxLength(nodes []N) W {
	return p.findLongest(nodes).length
}

// FindCriticalPath returns the heaviest path that ends at one of nodes, from its last node to its first.
// Of two paths with equal weight, it takes the one through the node that is listed first.
func (p *LongestPaths[N, W]) FindCriticalPath(nodes []N) []N {
	var critical []N
	for step := p.findLongest(nodes); step.hasPrevious; step = p.paths[step.previous] {
		critical = append(critical, step.previous)
	}
	return critical
}

// findLongest returns the heaviest path that ends at one of nodes, with that node as previous.
func (p *LongestPaths[N, W]) findLongest(nodes []N) path[N, W] {
	var longest path[N, W]
	for _, node := range nodes {
		length := p.GetLength(node)
		if length > longest.length {
			longest = path[N, W]{length: length, previous: node, hasPrevious: true}
		}
	}
	return longest
}
