package pathset

// trie maps string keys to values. Two keys are related if one is a prefix of the other. The zero value is empty.
type trie[V any] struct {
	label    byte
	values   []V
	children []*trie[V]
	// size counts the values here and in all descendants.
	size int
}

func (t *trie[V]) getChild(label byte) *trie[V] {
	for _, child := range t.children {
		if child.label == label {
			return child
		}
	}
	return nil
}

func (t *trie[V]) insert(key string, value V) {
	t.size++
	if key == "" {
		t.values = append(t.values, value)
		return
	}
	child := t.getChild(key[0])
	if child == nil {
		child = &trie[V]{label: key[0]}
		t.children = append(t.children, child)
	}
	child.insert(key[1:], value)
}

// countRelated counts the values whose keys are related to key.
func (t *trie[V]) countRelated(key string) int {
	switch {
	case t == nil:
		return 0
	case key == "":
		return t.size
	}
	return len(t.values) + t.getChild(key[0]).countRelated(key[1:])
}

// visitRelated calls visit for the values whose keys are related to key. It returns false as soon as visit does.
func (t *trie[V]) visitRelated(key string, visit func(V) bool) bool {
	if t == nil {
		return true
	}
	for _, value := range t.values {
		if !visit(value) {
			return false
		}
	}
	if key != "" {
		return t.getChild(key[0]).visitRelated(key[1:], visit)
	}
	for _, child := range t.children {
		if !child.visitRelated("", visit) {
			return false
		}
	}
	return true
}
