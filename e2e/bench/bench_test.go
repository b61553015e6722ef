package main

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func newBench(t *testing.T) bench {
	return bench{dir: t.TempDir(), systems: newSystems(""), timeout: 5 * time.Minute, progress: io.Discard}
}

// newConflictingWorkload has two tasks that conflict, two that share a file and do not, one that breaks the gate, and its dependent.
func newConflictingWorkload() workload {
	w := generator{}.newIndependentWorkload()
	w.slots = 6
	w.gateSlots = 3
	w.tasks = []task{
		{id: "A", edits: []edit{{formatSourcePath(0), 1}}},
		{id: "B", edits: []edit{{formatSourcePath(0), 1}}},
		{id: "C", edits: []edit{{formatSourcePath(1), 1}}},
		{id: "D", edits: []edit{{formatSourcePath(1), 2}, {"go.sum", 0}}},
		{id: "E", edits: []edit{{formatSourcePath(2), 0}}, breaksGate: true},
		{id: "F", edits: []edit{{formatSourcePath(2), 0}}, dependsOn: []int{4}},
	}
	return w
}

func TestBaselinesRerunOnlyTheConflictAndTheBrokenTask(t *testing.T) {
	b := newBench(t)
	w := newConflictingWorkload()
	for _, name := range []string{systemSerial, systemBatched, systemSpeculative} {
		if r, err := b.runOnce(t.Context(), b.systems[name], w); err != nil || r.runCount != len(w.tasks)+2 {
			t.Errorf("(%s): %d runs, %v", name, r.runCount, err)
		}
	}
}

func TestBaselineStopsAtAGateThatNeverPasses(t *testing.T) {
	b := newBench(t)
	w := newConflictingWorkload()
	w.tasks = w.tasks[:1]
	w.gate = "false"
	if _, err := b.runOnce(t.Context(), b.systems[systemBatched], w); err == nil || !strings.Contains(err.Error(), "A has not landed") {
		t.Errorf("error %v, expected A not to land", err)
	}
}

func TestCheckFindsEveryKindOfWrongBranch(t *testing.T) {
	b := newBench(t)
	w := newConflictingWorkload()
	w.tasks = w.tasks[:4]
	directories, err := b.createRunDirectories(t.Context(), generatedProject)
	if err == nil {
		_, err = runManualWorkflow(t.Context(), directories, w)
	}
	if err == nil {
		err = runGitCommands(t.Context(), directories.repo, "tag good")
	}
	if err == nil {
		err = verifyBranch(t.Context(), directories.repo, w)
	}
	if err != nil {
		t.Fatal(err)
	}
	for damage, expected := range map[string]string{
		"sed -i '/edit D/d' go.sum":                                         "go.sum has the edit of D 0 times",
		"echo '// edit A' >>src/f000.go":                                    "src/f000.go has the edit of A 2 times",
		"echo '// edit A' >>src/f009.go":                                    "no task edits",
		"sed -i '/part 3/d' src/f000.go":                                    "no task edits",
		"echo 'BROKEN A' >>src/f000.go":                                     "a broken edit",
		"echo BROKEN >>go.mod; git commit -am bad; sed -i /BROKEN/d go.mod": "a broken edit",
	} {
		script := "git reset --hard good; " + damage + "; git commit -am damage"
		if _, err := runCommand(newCommand(t.Context(), directories.repo, "sh", "-ec", script)); err != nil {
			t.Fatal(err)
		}
		if err := verifyBranch(t.Context(), directories.repo, w); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("after %s: error %v, expected %q", damage, err, expected)
		}
	}
}

// measureConflictProbability returns the fraction of task pairs with a common file that edit the same section.
func measureConflictProbability(w workload) float64 {
	var sharing, conflicting float64
	for i, t := range w.tasks {
		for _, other := range w.tasks[:i] {
			if slices.ContainsFunc(t.edits, func(e edit) bool { return slices.Contains(other.edits, e) }) {
				conflicting++
			}
			if slices.ContainsFunc(t.edits, func(e edit) bool { return other.editsFile(e.file) }) {
				sharing++
			}
		}
	}
	return conflicting / sharing
}

func (t task) editsFile(file string) bool {
	return slices.ContainsFunc(t.edits, func(e edit) bool { return e.file == file })
}

func TestWorkloadsHaveTheStatedShape(t *testing.T) {
	g := generator{seed: 7, tasks: 2000, unit: time.Second, brokenFraction: 0.05}
	hot := g.newHotFileWorkload()
	computeMean := func(w workload, getValue func(task) bool) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(w.tasks), func(t task) bool { return !getValue(t) }))) / float64(g.tasks)
	}
	for name, c := range map[string]struct{ actual, expected float64 }{
		"conflicts":        {measureConflictProbability(g.newIndependentWorkload()), 0.25},
		"hot conflicts":    {measureConflictProbability(hot), 0.15},
		"broken":           {computeMean(hot, func(t task) bool { return t.breaksGate }), 0.05},
		"go.sum":           {computeMean(hot, func(t task) bool { return t.editsFile("go.sum") }), 0.16},
		"hottest":          {computeMean(hot, func(t task) bool { return t.editsFile(formatSourcePath(0)) }), 0.09},
		"under the median": {computeMean(hot, func(t task) bool { return t.sleep < time.Second }), 0.5},
		"dependent":        {computeMean(g.newLayeredWorkload(), func(t task) bool { return len(t.dependsOn) == 2 }), 0.9},
	} {
		if math.Abs(c.actual/c.expected-1) > 0.06 {
			t.Errorf("%s: %.3f, expected %.2f", name, c.actual, c.expected)
		}
	}
	if other := (generator{seed: 8, tasks: g.tasks, unit: g.unit, brokenFraction: g.brokenFraction}); !reflect.DeepEqual(hot.tasks, g.newHotFileWorkload().tasks) || reflect.DeepEqual(hot.tasks, other.newHotFileWorkload().tasks) {
		t.Error("the workload is not determined by the seed")
	}
}

func TestLowerBound(t *testing.T) {
	tasks := []task{{sleep: 3}, {sleep: 4}, {sleep: 2, dependsOn: []int{0, 1}}, {sleep: 5}}
	for slots, expected := range map[int]time.Duration{2: 7, 7: 6} {
		if actual := (workload{tasks: tasks, slots: slots}).computeLowerBound(); actual != expected {
			t.Errorf("%d slots: lower bound %d, expected %d", slots, actual, expected)
		}
	}
}

func TestOrderedBoundChainsTheTasksOfALockedFile(t *testing.T) {
	w := workload{slots: 9, mergeFiles: []string{"go.sum"}, tasks: []task{
		{sleep: 1, edits: []edit{{file: "x"}}}, {sleep: 2, edits: []edit{{file: "x"}, {file: "y"}}},
		{sleep: 4, edits: []edit{{file: "y"}, {file: "go.sum"}}}, {sleep: 5, edits: []edit{{file: "go.sum"}}},
	}}
	if ordered := w.computeOrderedBound(); ordered != 7 || w.computeLowerBound() != 5 {
		t.Errorf("the bounds are %d in file order and %d without, expected 7 and 5", ordered, w.computeLowerBound())
	}
}

// The run of A ends only once C has been gated without B, so the queue must act on a failure that is not at its front.
func TestSpeculativeQueueRestartsSuccessorsBeforeEarlierRunsEnd(t *testing.T) {
	b := newBench(t)
	w := newConflictingWorkload()
	w.slots = 3
	w.tasks = []task{
		{id: "A", edits: []edit{{formatSourcePath(0), 0}}},
		{id: "B", edits: []edit{{formatSourcePath(1), 0}}, breaksGate: true},
		{id: "C", edits: []edit{{formatSourcePath(2), 0}}},
	}
	w.gate = fmt.Sprintf(`if grep -rq BROKEN src; then exit 1; fi
		if grep -rq 'edit C' src; then touch %[1]s; fi
		until test -e %[1]s; do sleep 0.02; done`, filepath.Join(t.TempDir(), "restarted"))
	if r, err := b.runOnce(t.Context(), b.systems[systemSpeculative], w); err != nil || r.runCount != 4 {
		t.Errorf("%d runs, %v", r.runCount, err)
	}
}

func TestBaselineReusesItsWarmWorktree(t *testing.T) {
	b := newBench(t)
	w := newConflictingWorkload()
	w.tasks = w.tasks[:2]
	w.hasRealTests = true
	w.gateSlots = 1
	w.setup = "touch installed"
	w.gate = "test -e installed"
	if r, err := b.runOnce(t.Context(), b.systems[systemBatched], w); err != nil || r.gateRunCount != 2 {
		t.Errorf("%d gate runs, %v", r.gateRunCount, err)
	}
}

func TestReportEvaluatesEachTarget(t *testing.T) {
	var out strings.Builder
	writeReport(&out, []outcome{{listCases(generator{tasks: 10})[0], results{
		systemMuster:      {{taskCount: 10, runCount: 12, gateRunCount: 5, elapsed: 2 * time.Second}},
		systemAllFeatures: {{taskCount: 10, runCount: 10, elapsed: 3500 * time.Millisecond}},
		systemBatched:     {{taskCount: 10, runCount: 15, elapsed: 7 * time.Second}},
		systemSpeculative: {{taskCount: 10, runCount: 15, gateRunCount: 20, elapsed: 3500 * time.Millisecond}},
	}}})
	for _, expected := range []string{
		"(c)'s | at most 0.5 | 0.25 | met |  | not measured", "(c) | at least 1.4 | 1.75 | met | 1.00 | **missed**",
		"at most 1.1 | 1.20 | **missed**", "| independent | 10 | b | 7.000 s | 3.50x |",
	} {
		if !strings.Contains(out.String(), expected) {
			t.Errorf("%q is missing from\n%s", expected, &out)
		}
	}
}
