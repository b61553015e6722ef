package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	sourceFileCount = 500
	filesPerTask    = 3
	layerCount      = 10
	// brokenMarker is in the line that fails the gate.
	brokenMarker = "BROKEN"
)

// workload is a set of tasks, the same for every system, and the settings to run them with.
type workload struct {
	project    project
	tasks      []task
	gate       string // empty for none
	mergeFiles []string
	// slots and gateSlots limit the baselines, and also Muster unless usesDefaultFlags is set.
	slots, gateSlots int
	usesDefaultFlags bool
	// hasRealTests is true if setup and gate run once before the measurement, to warm the toolchain's caches.
	hasRealTests bool
	setup        string
	// callDuration is the time of a model call if agents run the tasks, and otherwise zero.
	callDuration time.Duration
	// disablesReviews sets review: none.
	disablesReviews bool
	// patchDirectory and expectedTree are set for a replay.
	patchDirectory, expectedTree string
}

type task struct {
	id    string
	sleep time.Duration
	// A task has either edits or a patch.
	edits      []edit
	patch      commitPatch
	dependsOn  []int // earlier tasks only
	breaksGate bool
}

// edit adds a line at the top of a section of a file. Two concurrent edits of one section conflict.
type edit struct {
	file    string
	section int
}

func formatSourcePath(i int) string { return fmt.Sprintf("src/f%03d.go", i) }

func formatTaskID(i int) string { return fmt.Sprintf("T%05d", i) }

func (w workload) formatEditLine(t task) string {
	return fmt.Sprintf(w.project.lineFormat, "edit "+t.id)
}

// buildScript returns the task as a shell command. It fails unless the edits of its dependencies are present.
func (w workload) buildScript(t task) string {
	var steps []string
	for _, i := range t.dependsOn {
		if dependency := w.tasks[i]; len(dependency.edits) > 0 {
			steps = append(steps, fmt.Sprintf("grep -qxF '%s' %s", w.formatEditLine(dependency), dependency.edits[0].file))
		}
	}
	if t.sleep > 0 {
		steps = append(steps, fmt.Sprintf("sleep %.3f", t.sleep.Seconds()))
	}
	for _, e := range t.edits {
		steps = append(steps, e.buildCommand(w.formatEditLine(t)))
	}
	if t.patch.file != "" {
		steps = append(steps, "git apply --whitespace=nowarn "+quoteForShell(t.patch.file))
	}
	if t.breaksGate {
		steps = append(steps, fmt.Sprintf(`if [ "$MUSTER_ATTEMPT" = 1 ]; then %s; fi`, w.buildBreakingCommand(t)))
	}
	return strings.Join(steps, " && ")
}

func (w workload) buildBreakingCommand(t task) string {
	text := brokenMarker + " " + t.id
	if t.patch.file != "" {
		return fmt.Sprintf(`printf '\n%s\n' >> %s`, text, quoteForShell(t.patch.breakableFile))
	}
	return t.edits[0].buildCommand(fmt.Sprintf(w.project.lineFormat, text))
}

// withDefaultFlags runs Muster without flags. The baselines get its default gate slots, and a slot for each task that
// sleeps, up to its default limit.
func (w workload) withDefaultFlags() workload {
	w.usesDefaultFlags = true
	w.gateSlots = max(1, runtime.GOMAXPROCS(0)/2)
	w.slots = max(4, runtime.GOMAXPROCS(0))
	if slices.ContainsFunc(w.tasks, func(t task) bool { return t.sleep > 0 }) {
		w.slots = 64 + w.gateSlots
	}
	return w
}

// computeBatchSize returns the number of changes among which one is broken. That is close to the best size for
// bisection, which a real queue would have to estimate.
func (w workload) computeBatchSize() int {
	brokenCount := 0
	for _, t := range w.tasks {
		if t.breaksGate {
			brokenCount++
		}
	}
	return len(w.tasks) / max(1, brokenCount)
}

func (e edit) buildCommand(line string) string {
	return fmt.Sprintf("sed -i '/ section %d$/a %s' %s", e.section, line, e.file)
}

// computeLowerBound returns the larger of the critical path and the work per slot. It counts only the tasks' sleep.
func (w workload) computeLowerBound() time.Duration {
	var work time.Duration
	finishTimes := make([]time.Duration, len(w.tasks))
	for i, t := range w.tasks {
		for _, dependency := range t.dependsOn {
			finishTimes[i] = max(finishTimes[i], finishTimes[dependency])
		}
		finishTimes[i] += t.sleep
		work += t.sleep
	}
	return max(slices.Max(finishTimes), work/time.Duration(w.slots))
}

// computeOrderedBound is computeLowerBound for a system that, as Muster does, runs the tasks of one file in their order.
func (w workload) computeOrderedBound() time.Duration {
	w.tasks = slices.Clone(w.tasks)
	lastTaskByFile := map[string]int{}
	for i := range w.tasks {
		t := &w.tasks[i]
		for _, e := range t.edits {
			if previous, found := lastTaskByFile[e.file]; found && !slices.Contains(w.mergeFiles, e.file) {
				t.dependsOn = append(slices.Clip(t.dependsOn), previous)
			}
			lastTaskByFile[e.file] = i
		}
	}
	return w.computeLowerBound()
}

// generator makes workloads. Each depends only on these fields, not on which others were made.
type generator struct {
	seed  uint64
	tasks int
	// unit is the time of a median task, and of a gate run.
	unit time.Duration
	// brokenFraction is the share of tasks that break the gate on their first attempt.
	brokenFraction float64
}

func (g generator) newRandom(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(g.seed, stream)) }

// resize returns a generator of taskCount tasks, of which brokenFraction break the gate.
func (g generator) resize(taskCount int, brokenFraction float64) generator {
	g.tasks = taskCount
	g.brokenFraction = brokenFraction
	return g
}

// sampleDuration returns a log-normal duration with the median unit.
func (g generator) sampleDuration(random *rand.Rand) time.Duration {
	return time.Duration(float64(g.unit) * math.Exp(0.5*random.NormFloat64()))
}

// newBaseWorkload gives each task filesPerTask source files with an index of at least first. Two edits of a file conflict
// with the given probability.
func (g generator) newBaseWorkload(first int, probability float64) workload {
	random := g.newRandom(0)
	w := workload{
		project: generatedProject, tasks: make([]task, g.tasks), slots: 32, gateSlots: 16,
		gate: fmt.Sprintf("sleep %g && ! grep -r %s src", g.unit.Seconds(), brokenMarker),
	}
	for i := range w.tasks {
		t := task{id: formatTaskID(i), sleep: g.sampleDuration(random)}
		for _, file := range random.Perm(sourceFileCount - first)[:filesPerTask] {
			t.edits = append(t.edits, edit{formatSourcePath(first + file), pickSection(random, probability)})
		}
		w.tasks[i] = t
	}
	for _, i := range g.sampleTasks(random, g.brokenFraction) {
		w.tasks[i].breaksGate = true
	}
	return w
}

// sampleTasks returns the indexes of a random fraction of the tasks.
func (g generator) sampleTasks(random *rand.Rand, fraction float64) []int {
	return random.Perm(g.tasks)[:int(math.Round(fraction*float64(g.tasks)))]
}

// pickSection picks a section so that two picks are equal with the given probability. If that is not 1/n for an
// integer n, the first of n sections gets the weight q that solves q² + (1-q)²/(n-1) = probability.
func pickSection(random *rand.Rand, probability float64) int {
	n := math.Ceil(1 / probability)
	if q := 1/n + math.Sqrt((n-1)/n*(probability-1/n)); random.Float64() < q {
		return 0
	}
	return 1 + random.IntN(int(n)-1)
}

func (g generator) newIndependentWorkload() workload { return g.newBaseWorkload(0, 0.25) }

func (g generator) newLayeredWorkload() workload {
	w := g.newIndependentWorkload()
	random := g.newRandom(1)
	width := (g.tasks + layerCount - 1) / layerCount
	for i := width; i < g.tasks; i++ {
		for _, pick := range random.Perm(width)[:min(2, width)] {
			w.tasks[i].dependsOn = append(w.tasks[i].dependsOn, (i/width-1)*width+pick)
		}
	}
	return w
}

func (g generator) newHotFileWorkload() workload {
	const probability = 0.15
	hottest := []float64{0.09, 0.07, 0.05}
	w := g.newBaseWorkload(len(hottest), probability)
	random := g.newRandom(1)
	w.mergeFiles = []string{"go.mod", "go.sum"}
	assignFiles := func(fraction float64, files ...string) {
		for _, i := range g.sampleTasks(random, fraction) {
			// Files that change together conflict together.
			sectionIndex := pickSection(random, probability)
			for _, file := range files {
				w.tasks[i].edits = append(w.tasks[i].edits, edit{file, sectionIndex})
			}
		}
	}
	assignFiles(0.16, w.mergeFiles...)
	for file, fraction := range hottest {
		assignFiles(fraction, formatSourcePath(file))
	}
	return w
}

// withDisjointFiles gives each task a file of its own, if the project has enough, so that no task waits for another.
func (w workload) withDisjointFiles() workload {
	w.tasks = slices.Clone(w.tasks)
	for i := range w.tasks {
		w.tasks[i].edits = []edit{{formatSourcePath(i % sourceFileCount), 0}}
	}
	return w
}

func (g generator) newWideWorkload() workload {
	w := g.newIndependentWorkload()
	w.slots *= 4
	w.gateSlots *= 4
	return w
}

func (g generator) newInstantWorkload(p project, taskCount int) workload {
	g.unit = 0
	w := g.resize(taskCount, 0).newIndependentWorkload()
	w.project = p
	w.gate = ""
	return w.withDefaultFlags()
}

// newGoModuleWorkload has each task change one of goPackages, with real tests as the gate.
func (g generator) newGoModuleWorkload(gate string) workload {
	w := g.newIndependentWorkload()
	random := g.newRandom(1)
	for i := range w.tasks {
		file := formatEditFilePath(goPackages[random.IntN(len(goPackages))], random.IntN(editFilesPerPackage))
		w.tasks[i].edits = []edit{{file, w.tasks[i].edits[0].section}}
	}
	w.project = goModuleProject
	w.gate = gate
	w.hasRealTests = true
	return w.withDefaultFlags()
}

// newAgentWorkload has an agent change one file for each task, with two model calls of 1.5 units each.
func (g generator) newAgentWorkload() workload {
	w := g.newIndependentWorkload().withDisjointFiles()
	for i := range w.tasks {
		w.tasks[i].sleep = 0
	}
	w.callDuration = g.unit * 3 / 2
	return w.withDefaultFlags()
}
