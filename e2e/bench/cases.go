package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// The names of the systems.
const (
	systemMuster      = "muster"
	systemAllFeatures = "all"
	systemFourSlots   = "four"
	systemSerial      = "a"
	systemBatched     = "b"
	systemSpeculative = "c"
	systemManual      = "hand"
	systemWatched     = "watched"
	systemStalled     = "stalled"
)

// benchCase is a set of workloads, the systems that run them, and the performance targets.
type benchCase struct {
	name string
	// workloads has one entry, or a small and a large one where growth is measured.
	workloads []workload
	systems   []string
	// repeats is the number of runs. The median is reported.
	repeats int
	targets []target
}

// results has each system's result for each of a case's workloads.
type results map[string][]result

// target is a bound on a metric. The metric is NaN if a result that it needs is missing.
type target struct {
	description   string
	isLowerBound  bool
	bound         float64
	computeMetric func(results) float64
}

func newCase(name string, w workload, systems []string, targets ...target) benchCase {
	return benchCase{name: name, workloads: []workload{w}, systems: systems, repeats: 1, targets: targets}
}

func listCases(g generator) []benchCase { return append(listQueueCases(g), listOverheadCases(g)...) }

// listQueueCases returns the cases that run by default. Their sizes are for 200 tasks, and scale with g.tasks.
func listQueueCases(g generator) []benchCase {
	resize := func(taskCount int, brokenFraction float64) generator {
		return g.resize(max(1, taskCount*g.tasks/200), brokenFraction)
	}
	queues := []string{systemMuster, systemAllFeatures, systemSerial, systemBatched, systemSpeculative}
	speculativeOnly := []string{systemMuster, systemSpeculative}
	batchedOnly := []string{systemMuster, systemBatched}
	countGateRuns := func(r results, system string) float64 { return r.getMetric(system, 0, result.getGateRunCount) }
	instantTasks := resize(10, 0.1)
	instantTasks.unit = 0
	independentCases := []benchCase{
		newCase("independent", g.newIndependentWorkload(), queues, newSpeedupTarget(systemSpeculative, 1.4), newRunCountTarget(1.1),
			target{"gate runs, as a share of (c)'s", false, 0.5, func(r results) float64 { return countGateRuns(r, systemMuster) / countGateRuns(r, systemSpeculative) }}),
		newCase("failing", resize(200, 0.2).newIndependentWorkload(), speculativeOnly, newSpeedupTarget(systemSpeculative, 2)),
		newCase("wide", resize(300, 0.1).newWideWorkload(), speculativeOnly, newSpeedupTarget(systemSpeculative, 2.5)),
	}
	var disjointCases []benchCase
	for _, c := range independentCases {
		disjointCases = append(disjointCases, newCase(c.name+"-disjoint", c.workloads[0].withDisjointFiles(), speculativeOnly, c.targets...))
	}
	return slices.Concat(independentCases, disjointCases, []benchCase{
		newCase("layered", g.newLayeredWorkload(), queues, newSpeedupTarget(systemSpeculative, 1.4), newRunCountTarget(1.06)),
		newCase("hot", g.newHotFileWorkload(), queues, newSpeedupTarget(systemSpeculative, 1.1), newRunCountTarget(1.11)),
		newCase("go-packages", resize(40, 0.2).newGoModuleWorkload("go test ./..."), batchedOnly, newSpeedupTarget(systemBatched, 2)),
		newCase("go-uncached", instantTasks.newGoModuleWorkload("go test -count=1 ./..."), batchedOnly,
			target{"gate runs", false, 4, func(r results) float64 { return countGateRuns(r, systemMuster) }}),
		newCase("agents", resize(32, 0).newAgentWorkload(), []string{systemMuster, systemFourSlots}, newSpeedupTarget(systemFourSlots, 3)),
	})
}

func listOverheadCases(g generator) []benchCase {
	batchesOnly := []string{systemMuster, systemAllFeatures, systemBatched}
	single := newCase("single", g.newInstantWorkload(generatedProject, 1), []string{systemMuster, systemAllFeatures, systemManual},
		target{"time, as a multiple of doing it by hand", false, 5, func(r results) float64 { return 1 / r.computeSpeedup(systemManual) }})
	single.repeats = 9
	newDashboardCase := func(name string, w workload, repeats int) benchCase {
		c := newCase(name, w, []string{systemMuster, systemWatched, systemStalled}, newSlowdownTarget(systemWatched, 1.05), newSlowdownTarget(systemStalled, 1.05))
		c.repeats = repeats
		return c
	}
	return []benchCase{
		newCase("instant", g.newInstantWorkload(generatedProject, g.tasks), batchesOnly, newSpeedupTarget(systemBatched, 3)),
		newCase("instant-large", g.newInstantWorkload(goSourceProject, g.tasks), batchesOnly, newSpeedupTarget(systemBatched, 8)),
		single,
		newDashboardCase("dashboard", g.newIndependentWorkload(), 3),
		newDashboardCase("dashboard-instant", g.newInstantWorkload(generatedProject, 5*g.tasks), 7),
		{
			name: "scale", systems: []string{systemMuster, systemAllFeatures}, repeats: 1,
			workloads: []workload{g.newInstantWorkload(generatedProject, 5*g.tasks), g.newInstantWorkload(generatedProject, 50*g.tasks)},
			targets: []target{
				{"time for each task, at 10 times the tasks", false, 1.3, newGrowthMetric(result.getSecondsPerTask)},
				{"peak memory in MB", false, 300, func(r results) float64 { return r.getMetric(systemMuster, 1, result.getMegabytes) }},
				{"time of `status`, at 10 times the tasks", false, 10, newGrowthMetric(result.statusSeconds)},
			},
		},
	}
}

func newSpeedupTarget(baseline string, factor float64) target {
	return target{fmt.Sprintf("times faster than (%s)", baseline), true, factor, func(r results) float64 { return r.computeSpeedup(baseline) }}
}

func newSlowdownTarget(system string, factor float64) target {
	return target{fmt.Sprintf("time when %s, as a multiple", system), false, factor, func(r results) float64 { return r.computeSpeedup(system) }}
}

func newRunCountTarget(bound float64) target {
	return target{"agent runs a task", false, bound, func(r results) float64 { return r.getMetric(systemMuster, 0, result.runsPerTask) }}
}

func newGrowthMetric(getValue func(result) float64) func(results) float64 {
	return func(r results) float64 {
		return r.getMetric(systemMuster, 1, getValue) / r.getMetric(systemMuster, 0, getValue)
	}
}

// withSubject returns a copy of the results in which system replaces systemMuster.
func (r results) withSubject(system string) results {
	other := maps.Clone(r)
	other[systemMuster] = r[system]
	return other
}

func (r results) computeSpeedup(baseline string) float64 {
	return r.getMetric(baseline, 0, result.getSeconds) / r.getMetric(systemMuster, 0, result.getSeconds)
}

// getMetric returns a metric of system's result for one workload, or NaN. Every measured metric is positive.
func (r results) getMetric(system string, workload int, getValue func(result) float64) float64 {
	if workload >= len(r[system]) || getValue(r[system][workload]) <= 0 {
		return math.NaN()
	}
	return getValue(r[system][workload])
}
