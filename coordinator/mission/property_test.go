package mission

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

var (
	seedFlag   = flag.Uint64("seed", 1, "seed of the property test; 0 picks a random one")
	checksFlag = flag.Int("checks", 400, "number of missions that the property test generates")
)

func TestMain(m *testing.M) {
	flag.Parse()
	configured := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { configured[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": fmt.Sprint(*seedFlag), "rapid.checks": fmt.Sprint(*checksFlag), "rapid.nofailfile": "true"} {
		if configured[name] {
			continue
		}
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var filePatterns = []string{"a/x.go", "a/y.go", "a", "b/x.go", "b/*.go", "c.md", "**/*.md", "d", "go.sum"}

func drawTasks(t *rapid.T, repos []string) []spec.Task {
	tasks := make([]spec.Task, rapid.IntRange(1, 14).Draw(t, "tasks"))
	for i := range tasks {
		task := newCommandTask(fmt.Sprint("t", i), rapid.SliceOfNDistinct(rapid.SampledFrom(filePatterns), 0, 2, rapid.ID).Draw(t, "files")...)
		if len(task.AffectedFiles) == 0 {
			task.AffectedFiles = nil // as after decoding
		}
		task.Priority = rapid.SampledFrom(spec.Priorities[:]).Draw(t, "priority")
		task.Repo = rapid.SampledFrom(repos).Draw(t, "repo")
		task.MaxAttempts = rapid.IntRange(1, 3).Draw(t, "attempts")
		if drawOneIn(t, 3) {
			task.Run = ""
			task.Instructions = []string{"do it"}
			task.Budget.Tokens = rapid.Int64Range(0, 3).Draw(t, "cap") * 10000
			task.Budget.USD = rapid.SampledFrom([]float64{0, 0, 0.05}).Draw(t, "dollar cap")
		}
		if drawOneIn(t, 4) {
			task.Validation.TestCommand = "test " + task.ID
		}
		for dep := range i {
			if drawOneIn(t, 5) {
				task.DependsOn = append(task.DependsOn, tasks[dep].ID)
			}
		}
		tasks[i] = task
	}
	return rapid.Permutation(tasks).Draw(t, "order")
}

func drawOneIn(t *rapid.T, oneIn int) bool {
	return rapid.IntRange(1, oneIn).Draw(t, "one in") == oneIn
}

// randomDriver sends random inputs through a testHarness, and checks the invariants after every step.
type randomDriver struct {
	*testHarness
	rt *rapid.T
	// passedTrees holds the trees that a gate has passed.
	passedTrees map[uint64]bool
	// metHeads has the heads on which a reviewer has last found the goal met.
	metHeads []string
	// approvedPatches holds the edits that a reviewer or a user has approved.
	approvedPatches map[reviewedPatch]bool
	heads           map[string]string
	calls           []job.Usage
	idCounter       int
	// billed is what the provider charged for all calls.
	billed job.Cost
	// assignments has the assignment of each job, and requests has every request that may be delivered again.
	assignments map[job.ID]*job.Assignment
	requests    []sentRequest
	// repairableJobs holds the attempts whose conversation ended and was saved.
	repairableJobs map[job.ID]bool
	// lastJobIDBeforeInterrupt is the last job ID that was issued while the mission was not interrupted.
	lastJobIDBeforeInterrupt job.ID
}

// The invariants hold for any task graph and any order of inputs. A transition outside taskTransitions or
// missionTransitions panics, which fails the test too.
func TestInvariantsHoldForRandomInputs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawMission(t)
		d.runRandomSteps()
		d.runToEnd()
		d.checkSnapshots()
		if !reflect.DeepEqual(d.replayLog(), d.machine.Mission) {
			t.Fatalf("the replayed state differs from the live state")
		}
	})
}

// drawMission creates a mission with random settings, repositories, planners and tasks.
func drawMission(t *rapid.T) *randomDriver {
	settings := spec.Settings{
		Gate: rapid.SampledFrom([]string{"gate", "gate", "", spec.NoGate}).Draw(t, "gate"), Atomic: drawOneIn(t, 5),
		Budget:     rapid.SampledFrom([]spec.Budget{{Tokens: 60000}, {USD: 0.2}, {Tokens: 60000, USD: 0.2}}).Draw(t, "budget"),
		Regenerate: []spec.Regenerate{{Files: []string{"go.sum"}, Run: "tidy"}},
	}
	if drawOneIn(t, 4) {
		settings.Until = "until"
	}
	if drawOneIn(t, 4) {
		settings.RequireApproval = []spec.Approval{spec.ApprovePlan}
	}
	if !drawOneIn(t, 3) {
		settings.Review = spec.AutoModel
	}
	if settings.Gate == "gate" && drawOneIn(t, 2) {
		settings.GateReport = "junit.xml"
	}
	repos := rapid.SampledFrom([][]string{{""}, {""}, {"x", "y"}, {"x", "y", "z"}}).Draw(t, "repos")
	planners := make([]string, rapid.IntRange(0, 2).Draw(t, "planners"))
	config := newConfig(settings, repos...)
	if len(planners) > 0 || drawOneIn(t, 3) {
		config.Goal = "goal"
	}
	d := &randomDriver{testHarness: newHarnessWithConfig(t, config, planners, drawTasks(t, repos)...), rt: t, passedTrees: map[uint64]bool{}, heads: map[string]string{}}
	d.assignments = map[job.ID]*job.Assignment{}
	d.approvedPatches = map[reviewedPatch]bool{}
	d.repairableJobs = map[job.ID]bool{}
	d.editResult = d.drawConclusion
	d.findConflicts = func(m *MergeRequest) []string {
		switch {
		case !drawOneIn(t, 8):
			return nil
		case m.Task == nil || len(m.Task.Change.Files) == 0:
			return []string{"e"}
		}
		return m.Task.Change.Files[:1]
	}
	d.gateSlotCount = rapid.SampledFrom([]int{0, 16}).Draw(t, "gate slots")
	return d
}

func (d *randomDriver) runRandomSteps() {
	steps := []func(){
		d.claimRandomOffer, d.claimRandomOffer, d.claimRandomOffer, d.claimRandomOffer,
		d.finishRandomJob, d.finishRandomJob, d.finishRandomJob,
		d.runBudgetStep, d.proposeTask, d.correctPlan, d.runControlStep, d.redeliverRequest,
	}
	for range rapid.IntRange(0, 300).Draw(d.rt, "steps") {
		steps[rapid.IntRange(0, len(steps)-1).Draw(d.rt, "step")]()
		d.flushOutput()
		d.checkInvariants()
	}
}

// runToEnd claims every offer and resolves every pending action. The mission must then end, although jobs
// still fail at random.
func (d *randomDriver) runToEnd() {
	for steps := 0; !d.machine.State.IsTerminal(); steps++ {
		switch m := d.machine; {
		case steps > 20000:
			d.rt.Fatalf("the mission does not end")
		case len(d.offers) > 0:
			d.claimRandomOffer()
		case len(m.Jobs) > 0:
			d.finishRandomJob()
		case m.State == StatePaused || m.Interrupted:
			m.Resume(d.now, "user")
		case m.State == StateWaiting:
			d.resolveFirstAction()
		default:
			d.rt.Fatalf("the mission makes no progress: %v", maps.Clone(m.taskCounts))
		}
		d.flushOutput()
		d.checkInvariants()
	}
	if len(d.machine.Jobs)+d.machine.Budget.ReservationCount()+d.machine.dispatcher.scheduler.TaskCount() > 0 {
		d.rt.Fatalf("the mission has ended with jobs, calls or locks left")
	}
}
