package loader

import "go.yaml.in/yaml/v4"

// sizeCounter computes the size that a node tree would have with its aliases expanded, without expanding them.
type sizeCounter struct {
	total    int
	anchored map[*yaml.Node]int // the sizes of the anchored nodes that have been fully counted
}

// findOversizeNode returns the node at which the size exceeds maxFileBytes, or nil.
func (m *sizeCounter) findOversizeNode(n *yaml.Node) *yaml.Node {
	const minNodeBytes = 4 // as in "- a" and a line break
	start := m.total
	size, finished := m.anchored[n.Alias]
	if n.Kind == yaml.AliasNode && !finished { // the alias is recursive
		return n
	}
	m.total += max(size, len(n.Value), minNodeBytes)
	if m.total > maxFileBytes {
		return n
	}
	for _, child := range n.Content {
		if excess := m.findOversizeNode(child); excess != nil {
			return excess
		}
	}
	if n.Anchor != "" {
		m.anchored[n] = m.total - start
	}
	return nil
}
