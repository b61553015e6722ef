package loader

import (
	"slices"
	"testing"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func TestParallelism(t *testing.T) {
	for _, c := range []struct {
		tasks    []spec.Task
		expected Parallelism
	}{
		{nil, Parallelism{}},
		{slices.Repeat([]spec.Task{newTaskWithFiles("a"), newTaskWithFiles("a/b"), newTaskWithFiles("c")}, 50), Parallelism{150, 100, 2, []Contention{{"a", 100}, {"a/b", 50}, {"c", 50}}}},
		{[]spec.Task{newTaskWithFiles("a", "go.mod"), newTaskWithFiles("b", "go.mod"), newTaskWithFiles()}, Parallelism{3, 1, 3, nil}},
		{[]spec.Task{newTaskWithDependencies("d", "b", "c"), newTaskWithDependencies("b", "a"), newTaskWithDependencies("c", "a"), newTaskWithDependencies("a")}, Parallelism{4, 3, 2, nil}},
		{
			[]spec.Task{newTaskWithFiles("a", "b"), newTaskWithFiles("b", "c"), newTaskWithFiles("c", "d"), newTaskWithFiles("d", "e")},
			Parallelism{4, 2, 2, []Contention{{"b", 2}, {"c", 2}, {"d", 2}}},
		},
		{
			[]spec.Task{newTaskWithFiles("api/a.go", "api/b.go"), newTaskWithFiles("api/c.go"), newTaskWithFiles("api/c.go"), newTaskWithFiles("api"), newTaskWithFiles("web")},
			Parallelism{5, 3, 3, []Contention{{"api", 4}, {"api/c.go", 2}}},
		},
	} {
		spectest.AssertEqual(t, EstimateParallelism(&spec.Mission{Tasks: c.tasks}), c.expected)
	}
}

func newTaskWithFiles(files ...string) spec.Task { return spec.Task{AffectedFiles: files} }

func newTaskWithDependencies(id string, deps ...string) spec.Task {
	return spec.Task{ID: id, DependsOn: deps}
}
