package loader

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func newGlobMission(format string, taskCount int) *spec.Mission {
	m := &spec.Mission{}
	for i := range taskCount {
		m.Tasks = append(m.Tasks, newTaskWithFiles(fmt.Sprintf(format, i)))
	}
	return m
}

// Each comparison of two patterns allocates, so allocations count the work without a clock.
func TestParallelismIsNotQuadraticInGlobs(t *testing.T) {
	const taskCount = 600
	const growth = 4
	for format, overlapping := range map[string]bool{
		"**/file%d.go": false, "src/**/*_%d.go": false, "**/pkg%d/*.go": false, "**/pkg%d/index.ts": false, "*/pkg%d/**": false,
		"**/dir%d/**": true,
	} {
		var parallelism Parallelism
		measureCost := func(taskCount int) float64 {
			m := newGlobMission(format, taskCount)
			return testing.AllocsPerRun(1, func() { parallelism = EstimateParallelism(m) })
		}
		small := measureCost(taskCount)
		large := measureCost(growth * taskCount)
		if large > 1.5*growth*small {
			t.Errorf("%s: %d times the tasks take %.1f times the work", format, growth, large/small)
		}
		if overlapping {
			spectest.AssertEqual(t, parallelism.LongestChain, parallelism.Tasks)
			spectest.AssertEqual(t, parallelism.Contended[0].Tasks, parallelism.Tasks)
		} else {
			spectest.AssertEqual(t, parallelism, Parallelism{Tasks: parallelism.Tasks, LongestChain: 1, Widest: parallelism.Tasks})
		}
	}
}

func TestParallelismIsNotQuadraticInGlobsAmongFiles(t *testing.T) {
	const taskCount = 600
	const growth = 4
	measureCost := func(taskCount int) float64 {
		m := newGlobMission("**/dir%d/**", taskCount)
		m.Tasks = append(m.Tasks, newGlobMission("src/pkg%d/main.go", taskCount).Tasks...)
		return testing.AllocsPerRun(1, func() { EstimateParallelism(m) })
	}
	if ratio := measureCost(growth*taskCount) / measureCost(taskCount); ratio > 1.5*growth {
		t.Errorf("%d times the tasks take %.1f times the work", growth, ratio)
	}
}

func TestLargeForEachDependsOnAnotherThroughABarrier(t *testing.T) {
	const fileCount = 3000
	files := make([]string, fileCount)
	for i := range files {
		files[i] = fmt.Sprintf("src/%d.js", i)
	}
	tasks, err := expandText(t, `
- {task_id: TYPES, for_each: src, run: "types {file}"}
- {task_id: DOCS, for_each: src, run: "docs {file}", depends_on: TYPES}`, files...)
	if err != nil {
		t.Fatal(err)
	}
	barrier := slices.IndexFunc(tasks, func(task spec.Task) bool { return task.ID == "TYPES/all" })
	graph := spec.BuildDependencyGraph(tasks)
	spectest.AssertEqual(t, len(tasks), 2*fileCount+1)
	spectest.AssertEqual(t, len(graph[barrier]), fileCount)
	for _, dependencies := range graph[fileCount:barrier] {
		spectest.AssertEqual(t, dependencies, []int{barrier})
	}
}
