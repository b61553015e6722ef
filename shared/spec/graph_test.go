package spec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/spec/spectest"
)

func newTaskWithDependencies(id string, deps ...string) Task { return Task{ID: id, DependsOn: deps} }

func TestDependencies(t *testing.T) {
	spectest.AssertEqual(t, BuildDependencyGraph([]Task{
		{ID: "a", Creates: []string{"x"}, Uses: []string{"nothing makes this"}},
		{ID: "b", Uses: []string{"x"}, DependsOn: []string{"c", "unknown", "c"}},
		{ID: "c", Creates: []string{"x", "y"}, Uses: []string{"y"}},
	}), [][]int{nil, {0, 2}, nil})
}

func TestCheckAddedTasks(t *testing.T) {
	existing := []Task{newTaskWithDependencies("a"), {ID: "b", Uses: []string{"x"}}}
	spectest.AssertEqual(t, CheckAddedTasks(existing, []Task{newTaskWithDependencies("c", "a", "d"), newTaskWithDependencies("d")}), nil)
	spectest.AssertErrors(t,
		CheckAddedTasks(existing, []Task{newTaskWithDependencies("a"), newTaskWithDependencies("B"), newTaskWithDependencies("c", "z"), {ID: "d", DependsOn: []string{"b"}, Creates: []string{"x"}}}),
		`"a" is repeated: the mission has`, `"B" differs from "b"`, `"c" depends on "z"`, "cycle: d -> b -> d")
	spectest.AssertErrors(t, CheckAddedTasks(make([]Task, MaxTaskCount), []Task{newTaskWithDependencies("a")}), "50001 tasks are over the limit")
}

func TestLargeGraphsGetShortReports(t *testing.T) {
	var ring, dense []Task
	for i := range 3000 {
		ring = append(ring, newTaskWithDependencies(fmt.Sprint(i), fmt.Sprint((i+1)%3000)))
		dense = append(dense, Task{ID: fmt.Sprint(i), Creates: []string{"x"}, Uses: []string{"x"}})
	}
	spectest.AssertErrors(t, CheckAddedTasks(nil, ring), "2999 -> 0 -> 1 … 18 -> (2979 more) -> 2998 -> 2999")
	spectest.AssertErrors(t, CheckAddedTasks(nil, dense), `add an intermediate task between "x" and the tasks that use it`)
}

func TestTraverseGraphFindsCycleExactlyWhenOneExists(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		graph := make([][]int, 8)
		for range r.IntN(10) {
			from := r.IntN(len(graph))
			graph[from] = append(graph[from], r.IntN(len(graph)))
		}
		depths, cycles := TraverseGraph(graph)
		for _, cycle := range cycles {
			for i, task := range cycle {
				if !slices.Contains(graph[task], cycle[(i+1)%len(cycle)]) {
					t.Fatalf("%v is not a cycle of %v", cycle, graph)
				}
			}
		}
		// Depths that decrease along every edge prove that there is no cycle.
		for task, deps := range graph {
			if cycles == nil && slices.ContainsFunc(deps, func(dep int) bool { return depths[dep] >= depths[task] }) {
				t.Fatalf("no cycle in %v, with depths %v", graph, depths)
			}
		}
	}
}

func TestLocksExcludeMergeFiles(t *testing.T) {
	settings := Settings{}.WithDefaults()
	task := newTaskWithFiles("go.mod", "web/package.json", "web", "**/go.sum", "a.go")
	task.Operations = []Operation{{Type: Rename, File: "a.go", To: "b.go"}}
	spectest.AssertEqual(t, settings.ListLocks(&task), strings.Fields("**/go.sum a.go b.go web"))
}

func newTaskWithFiles(files ...string) Task { return Task{AffectedFiles: files} }
