package mission

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// timeUnit is the duration of a simulated gate run, and of a median task.
const timeUnit = time.Minute

// gateOutput is what a simulated gate prints when it fails. The zero value is nothing.
type gateOutput int

const (
	// outputFileNames names a file of each bad change, as a compiler or grep does.
	outputFileNames gateOutput = iota + 1
	// outputPackages has a line for each package, as `go test` does. It names no file of a change.
	outputPackages
)

// workload describes the tasks and the fleet of a simulation.
type workload struct {
	tasks, files, layers int
	slots, gateSlots     int
	// failureRate is the share of tasks whose first attempt breaks the gate.
	failureRate float64
	output      gateOutput
	// hasHotFiles makes many tasks edit the same few files, one of which is in merge_files.
	hasHotFiles bool
	// packages, if not zero, gives each task a file of its own in one of this many directories, and makes it instant.
	packages int
	// review, if not empty, makes the tasks agents' tasks, and is the value of that key. A review takes one timeUnit, and approves.
	review string
}

// simulatedTask is a task of a workload. Every system gets the same ones.
type simulatedTask struct {
	spec.Task
	dependencies []int
	duration     time.Duration
	isBad        bool
}

type simulationResult struct {
	units                   float64
	attempts, gates, events int
	merges                  int
}

const hotMergeFile = "go.mod"

func (w workload) generateTasks(seed uint64) []simulatedTask {
	random := rand.New(rand.NewPCG(seed, 0))
	tasks := make([]simulatedTask, w.tasks)
	width := w.tasks / max(1, w.layers)
	for i := range tasks {
		task := &tasks[i]
		task.Task = newCommandTask(fmt.Sprint("t", i))
		task.duration = time.Duration(float64(timeUnit) * math.Exp(random.NormFloat64()/2))
		if w.packages > 0 {
			task.duration /= 1000
			task.AffectedFiles = []string{fmt.Sprintf("p%d/f%d.go", random.IntN(w.packages), i)}
			continue
		}
		for range 3 {
			task.AffectedFiles = appendUnique(task.AffectedFiles, fmt.Sprintf("src/f%d.go", random.IntN(w.files)))
		}
		for file, share := range []float64{0.16, 0.09, 0.07, 0.05} {
			if w.hasHotFiles && random.Float64() < share {
				task.AffectedFiles = append(task.AffectedFiles, []string{hotMergeFile, "src/a.go", "src/b.go", "src/c.go"}[file])
			}
		}
		if layer := i / width; layer > 0 {
			for _, k := range random.Perm(width)[:2] {
				task.dependencies = append(task.dependencies, (layer-1)*width+k)
				task.DependsOn = append(task.DependsOn, tasks[(layer-1)*width+k].ID)
			}
		}
	}
	for _, i := range random.Perm(w.tasks)[:int(math.Round(w.failureRate*float64(w.tasks)))] {
		tasks[i].isBad = true
	}
	return tasks
}

// formatOutput returns the output of a gate run whose bad changes are in badFiles.
func (w workload) formatOutput(badFiles []string) string {
	var output strings.Builder
	for _, file := range badFiles {
		if w.output == outputFileNames {
			fmt.Fprintf(&output, "./%s:3:1: syntax error\n", file)
		}
	}
	for i := 0; w.output == outputPackages && i < w.packages; i++ {
		if slices.ContainsFunc(badFiles, func(file string) bool { return strings.HasPrefix(file, fmt.Sprintf("p%d/", i)) }) {
			fmt.Fprintf(&output, "--- FAIL: TestAll (0.00s)\n    all_test.go:9: unexpected value\nFAIL\nFAIL\texample.com/m/p%d\t0.2s\n", i)
		} else {
			fmt.Fprintf(&output, "ok  \texample.com/m/p%d\t(cached)\n", i)
		}
	}
	return output.String()
}

// fleetSimulation runs the real state machine against simulated workers, on a simulated clock.
type fleetSimulation struct {
	workload
	*testHarness
	tasksByID map[string]simulatedTask
	// running is sorted by endsAt.
	running []simulatedJob
	result  simulationResult
}

type simulatedJob struct {
	*job.Assignment
	endsAt time.Time
}

// simulateMuster is a simulatedSystem.
func simulateMuster(t testing.TB, w workload, tasks []simulatedTask) simulationResult {
	s := &fleetSimulation{workload: w, tasksByID: map[string]simulatedTask{}}
	var specs []spec.Task
	for _, task := range tasks {
		s.tasksByID[task.ID] = task
		if w.review != "" {
			task.Run = ""
			task.Instructions = []string{"work"}
		}
		specs = append(specs, task.Task)
	}
	s.testHarness = newHarness(t, spec.Settings{Gate: "gate", Review: w.review, MergeFiles: []string{hotMergeFile}}, nil, specs...)
	s.keepLog = false
	s.gateSlotCount = w.gateSlots
	s.findConflicts = func(*MergeRequest) []string {
		s.result.merges++
		return nil
	}
	startedAt := s.now
	for !s.machine.State.IsTerminal() {
		if s.claimCount > 10*w.tasks {
			t.Fatalf("the mission does not end: %v", s.machine.taskCounts)
		}
		if len(s.stoppedJobs) > 0 {
			s.running = slices.DeleteFunc(s.running, func(j simulatedJob) bool { return s.machine.Jobs[j.JobID] == nil })
			s.stoppedJobs = nil
		}
		if i := s.selectOffer(); i >= 0 {
			s.startOfferedJob(i)
		} else {
			s.advanceToNextEvent()
		}
	}
	if s.machine.CountTasks(TaskLanded) != w.tasks || s.commits[s.machine.Repos[0].Head].badChangeCount > 0 {
		t.Fatalf("%d of %d tasks landed", s.machine.CountTasks(TaskLanded), w.tasks)
	}
	s.result.units = float64(s.now.Sub(startedAt)) / float64(timeUnit)
	s.result.gates = s.machine.GateRunCount
	s.result.events = int(s.machine.Seq)
	return s.result
}

// selectOffer returns the index of the offer that a worker would claim, gate runs first, or -1 if there is none or no free slot.
func (s *fleetSimulation) selectOffer() int {
	reviewCount := 0
	for _, j := range s.running {
		reviewCount += boolToInt(j.Kind == job.KindReview)
	}
	if i := slices.IndexFunc(s.offers, func(o job.Offer) bool { return o.WorkerClass.IsReview() }); i >= 0 && reviewCount < max(simulatedReviewSlots, s.slots) {
		return i
	}
	if len(s.machine.Jobs)-reviewCount >= s.slots {
		return -1
	}
	if i := slices.IndexFunc(s.offers, func(o job.Offer) bool { return o.WorkerClass == job.GateClass }); i >= 0 && len(s.machine.tracker.gateRuns) < s.gateSlots {
		return i
	}
	return slices.IndexFunc(s.offers, func(o job.Offer) bool { return o.Task != nil })
}

func (s *fleetSimulation) startOfferedJob(offerIndex int) {
	assignment := s.claimOffer(offerIndex)
	if assignment == nil {
		return
	}
	j := simulatedJob{assignment, s.now.Add(timeUnit)}
	if assignment.Kind == job.KindAttempt {
		j.endsAt = s.now.Add(s.tasksByID[assignment.TaskInput().Task.ID].duration)
		s.result.attempts++
	}
	index, _ := slices.BinarySearchFunc(s.running, j.endsAt.Add(1), func(j simulatedJob, at time.Time) int { return j.endsAt.Compare(at) })
	s.running = slices.Insert(s.running, index, j)
}

// advanceToNextEvent ends the next job, or lets a group's delay pass if no job ends soon.
func (s *fleetSimulation) advanceToNextEvent() {
	if len(s.running) == 0 {
		s.t.Fatalf("the mission makes no progress: %v", s.machine.taskCounts)
	}
	j := s.running[0]
	if next := s.now.Add(timeUnit / 8); next.Before(j.endsAt) {
		s.now = next
		s.machine.writer.now = next
		s.flushOutput()
		return
	}
	s.running = s.running[1:]
	s.now = j.endsAt
	if j.Kind == job.KindReview {
		s.finishReview(j.JobID, approval)
		return
	}
	if j.Kind == job.KindAttempt {
		input := j.TaskInput()
		s.finishJob(j.JobID, nil, s.createChange(j.JobID, input.AttemptNumber == 1 && s.tasksByID[input.Task.ID].isBad))
		return
	}
	var badFiles []string
	for commit := s.commits[j.StartCommit]; commit.badChangeCount > 0; commit = s.commits[commit.parent] {
		if commit.breaksGate {
			badFiles = append(badFiles, s.tasksByID[commit.task].AffectedFiles[0])
		}
	}
	failure := s.computeGateFailure(j.StartCommit)
	if failure != nil {
		failure.Detail = s.formatOutput(badFiles)
	}
	s.finishJob(j.JobID, failure, nil)
}

// simulatedSystem lands the tasks of a workload.
type simulatedSystem func(t testing.TB, w workload, tasks []simulatedTask) simulationResult

// meanResult has the means over several seeds. attempts is for one task.
type meanResult struct{ units, attempts, gates, merges float64 }

func (w workload) computeMeans(t testing.TB, system simulatedSystem, seedCount int) meanResult {
	var mean meanResult
	for seed := range seedCount {
		result := system(t, w, w.generateTasks(uint64(seed)))
		mean.units += result.units / float64(seedCount)
		mean.attempts += float64(result.attempts) / float64(seedCount*w.tasks)
		mean.gates += float64(result.gates) / float64(seedCount)
		mean.merges += float64(result.merges) / float64(seedCount*w.tasks)
	}
	return mean
}

// BenchmarkFleet shows the state machine's cost for each task, and how much of a large fleet one mission can use.
func BenchmarkFleet(b *testing.B) {
	for _, w := range []workload{
		{tasks: 5000, files: 50000, slots: 32, gateSlots: 16, failureRate: 0.05},
		{tasks: 5000, files: 50000, slots: 100, gateSlots: 50, failureRate: 0.05},
		{tasks: 5000, files: 50000, slots: 1000, gateSlots: 250, failureRate: 0.05},
		{tasks: 5000, files: 50000, slots: 1000, gateSlots: 250, failureRate: 0.01},
		{tasks: 5000, files: 50000, slots: 1000, gateSlots: 250},
	} {
		b.Run(fmt.Sprintf("tasks=%d/files=%d/slots=%d/bad=%g", w.tasks, w.files, w.slots, w.failureRate), func(b *testing.B) {
			var result simulationResult
			for b.Loop() {
				result = simulateMuster(b, w, w.generateTasks(1))
			}
			tasks := float64(w.tasks)
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N)/tasks, "µs/task")
			b.ReportMetric(tasks/result.units, "tasks/unit")
			b.ReportMetric(float64(result.gates)/tasks, "gates/task")
			b.ReportMetric(float64(result.merges)/tasks, "merges/task")
			b.ReportMetric(float64(result.events)/tasks, "events/task")
		})
	}
}
