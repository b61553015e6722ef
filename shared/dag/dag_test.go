package dag

import (
	"slices"
	"testing"
)

func newPaths(edges map[string][]string, weights map[string]int) *LongestPaths[string, int] {
	return NewLongestPaths(func(node string) []string { return edges[node] }, func(node string) int { return weights[node] })
}

func TestCriticalPathIsTheHeaviestNotTheLongest(t *testing.T) {
	edges := map[string][]string{"end": {"second", "slow"}, "second": {"first"}, "first": {"start"}, "slow": {"start"}}
	paths := newPaths(edges, map[string]int{"start": 1, "first": 2, "second": 2, "slow": 10, "end": 1})
	nodes := []string{"end", "first", "second", "slow", "start"}
	expected := []string{"end", "slow", "start"}
	if actual := paths.FindCriticalPath(nodes); !slices.Equal(actual, expected) {
		t.Errorf("FindCriticalPath returned %v, expected %v", actual, expected)
	}
	if actual := paths.GetMaxLength(nodes); actual != 12 {
		t.Errorf("GetMaxLength returned %d, expected 12", actual)
	}
	if actual := paths.GetLength("second"); actual != 5 {
		t.Errorf("GetLength returned %d, expected 5", actual)
	}
}

func TestEachNodeIsWeighedOnce(t *testing.T) {
	const nodeCount = 200
	callCount := 0
	listPredecessors := func(node int) []int { return []int{node - 1, node - 2}[:min(node, 2)] }
	paths := NewLongestPaths(listPredecessors, func(int) int {
		callCount++
		return 1
	})
	length := paths.GetLength(nodeCount - 1)
	if length != nodeCount || callCount != nodeCount {
		t.Errorf("the length is %d after %d calls, expected %d for both", length, callCount, nodeCount)
	}
}

func TestEmptyGraphHasNoCriticalPath(t *testing.T) {
	if actual := newPaths(nil, nil).FindCriticalPath(nil); actual != nil {
		t.Errorf("FindCriticalPath returned %v, expected nil", actual)
	}
}

func TestCycleTerminates(t *testing.T) {
	paths := newPaths(map[string][]string{"a": {"b"}, "b": {"a"}}, map[string]int{"a": 1, "b": 1})
	if actual := paths.FindCriticalPath([]string{"a", "b"}); len(actual) != 2 {
		t.Errorf("FindCriticalPath returned %v, expected two nodes", actual)
	}
}
