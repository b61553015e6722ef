package mission

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// queueModel is a project whose gate has a known result for every set of changes. Each task has one attempt.
type queueModel struct {
	*testHarness
	rt      *rapid.T
	taskIDs []string
	isBad   map[string]bool
	// incompatiblePairs pass alone and fail together.
	incompatiblePairs [][2]string
	// usedTasks has, for some changes, a queued change that they started from and fail without, but do not declare.
	usedTasks map[string]string
	// flakyFailureCount is how many runs that should pass may still fail.
	flakyFailureCount int
	isFlaky           bool

	// passCounts and failureCounts count the runs that each change was in.
	passCounts, failureCounts map[string]int
	passedTrees               map[uint64]bool
}

func drawQueueModel(t *rapid.T, isFlaky bool) *queueModel {
	q := &queueModel{
		rt: t, isFlaky: isFlaky, isBad: map[string]bool{}, usedTasks: map[string]string{},
		passCounts: map[string]int{}, failureCounts: map[string]int{}, passedTrees: map[uint64]bool{},
	}
	var tasks []spec.Task
	for i := range rapid.IntRange(1, 30).Draw(t, "tasks") {
		task := newCommandTask(fmt.Sprint("t", i), fmt.Sprintf("p%d/f%d.go", i%4, rapid.IntRange(0, 5).Draw(t, "file")))
		task.MaxAttempts = 1
		if i > 0 && drawOneIn(t, 5) {
			task.DependsOn = []string{rapid.SampledFrom(q.taskIDs).Draw(t, "dependency")}
		}
		if i > 0 && !isFlaky && drawOneIn(t, 8) {
			q.incompatiblePairs = append(q.incompatiblePairs, [2]string{rapid.SampledFrom(q.taskIDs).Draw(t, "incompatible"), task.ID})
		}
		q.isBad[task.ID] = !isFlaky && drawOneIn(t, 8)
		q.taskIDs = append(q.taskIDs, task.ID)
		tasks = append(tasks, task)
	}
	q.testHarness = newHarness(t, gatedSettings, nil, tasks...)
	q.keepLog = false
	q.gateSlotCount = rapid.SampledFrom([]int{1, 2, 4, 16}).Draw(t, "gate slots")
	return q
}

// passesGate reports whether a tree with these changes passes a gate that is not flaky.
func (q *queueModel) passesGate(taskIDs []string) bool {
	for _, id := range taskIDs {
		if used := q.usedTasks[id]; q.isBad[id] || used != "" && !slices.Contains(taskIDs, used) {
			return false
		}
	}
	return !slices.ContainsFunc(q.incompatiblePairs, func(pair [2]string) bool {
		return slices.Contains(taskIDs, pair[0]) && slices.Contains(taskIDs, pair[1])
	})
}

// runToEnd starts and ends jobs in a random order, and checks the branch after each step.
func (q *queueModel) runToEnd() {
	m := q.machine
	for stepCount := 0; !m.State.IsTerminal(); stepCount++ {
		offerIndex := slices.IndexFunc(q.offers, func(offer job.Offer) bool { return offer.Task != nil || len(m.tracker.gateRuns) < q.gateSlotCount })
		switch jobs := m.listJobs(); {
		case stepCount > 2000:
			q.rt.Fatalf("the mission does not end: %v", m.Repos[0].Queue.GetStages())
		case offerIndex >= 0 && (len(jobs) == 0 || !drawOneIn(q.rt, 3)):
			q.claimOffer(offerIndex)
		case len(jobs) == 0:
			q.rt.Fatalf("the mission makes no progress: %v", m.Repos[0].Queue.GetStages())
		default:
			q.now = q.now.Add(time.Second)
			q.finishAnyJob(jobs[rapid.IntRange(0, len(jobs)-1).Draw(q.rt, "job")])
		}
		if head := m.Repos[0].Head; head != baseCommit && !q.passedTrees[q.commits[head].tree] {
			q.rt.Fatalf("the branch has %v, which no run passed", q.listTasksInCommit(head))
		}
	}
}

func (q *queueModel) finishAnyJob(j *Job) {
	taskIDs := q.listTasksInCommit(j.Commit)
	if j.Kind == job.KindAttempt {
		if origin := j.ListTestedTaskIDs(); len(origin) > 0 && !q.isFlaky && drawOneIn(q.rt, 4) {
			q.usedTasks[j.Task.ID()] = rapid.SampledFrom(origin).Draw(q.rt, "used task")
		}
		q.finishJob(j.ID, nil, q.createChange(j.ID, false))
		return
	}
	hasPassed := q.passesGate(taskIDs)
	if hasPassed && q.flakyFailureCount > 0 && drawOneIn(q.rt, 3) {
		q.flakyFailureCount--
		hasPassed = false
	}
	counts := q.failureCounts
	// The output names any change, so its hints are as often wrong as right.
	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the gate failed", Detail: q.drawOutput()}
	if hasPassed {
		counts = q.passCounts
		failure = nil
		q.passedTrees[q.commits[j.Commit].tree] = true
	}
	for _, id := range j.ListTestedTaskIDs() {
		counts[id]++
	}
	q.finishJob(j.ID, failure, nil)
}

func (q *queueModel) drawOutput() string {
	var paths []string
	for _, id := range rapid.SliceOfN(rapid.SampledFrom(q.taskIDs), 0, 2).Draw(q.rt, "named tasks") {
		paths = append(paths, q.machine.Task(id).Spec.AffectedFiles[0][:rapid.SampledFrom([]int{2, 8}).Draw(q.rt, "path length")])
	}
	return strings.Join(paths, "\n")
}

// hasReasonToFail reports whether a change is bad, lacks one that it uses, or is incompatible with another that was made.
func (q *queueModel) hasReasonToFail(id string) bool {
	used := q.machine.Task(q.usedTasks[id])
	return q.isBad[id] || used != nil && used.State != TaskLanded || slices.ContainsFunc(q.incompatiblePairs, func(pair [2]string) bool {
		return slices.Contains(pair[:], id) && q.machine.Task(pair[0]).AttemptCount > 0 && q.machine.Task(pair[1]).AttemptCount > 0
	})
}

// Whatever the outputs suggest, and in whichever order runs end, only changes with a fault of their own fail.
func TestQueueBlamesOnlyFaultyChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := drawQueueModel(t, false)
		q.runToEnd()
		if landed := q.listTasksInCommit(q.machine.Repos[0].Head); !q.passesGate(landed) {
			t.Fatalf("the branch has %v, which fails the gate", landed)
		}
		for _, task := range q.machine.Tasks {
			if task.State == TaskFailed && (!q.hasReasonToFail(task.ID()) || q.failureCounts[task.ID()] < 2) {
				t.Fatalf("%s failed after %d failed runs; its fault: %t", task.ID(), q.failureCounts[task.ID()], q.hasReasonToFail(task.ID()))
			}
			if task.State != TaskLanded && task.State != TaskFailed && task.State != TaskSkipped {
				t.Fatalf("%s is %s", task.ID(), task.State)
			}
		}
	})
}

// One flaky run costs no task its only attempt, is reported, and makes its changes pass twice.
func TestQueueReportsAFlakyRunAndLandsEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := drawQueueModel(t, true)
		q.flakyFailureCount = 1
		q.runToEnd()
		if q.machine.State != StateSucceeded {
			t.Fatalf("the mission is %s: %v", q.machine.State, q.machine.taskCounts)
		}
		for id := range q.failureCounts {
			if q.passCounts[id] < 2 {
				t.Fatalf("%s failed the gate, and landed after %d passes", id, q.passCounts[id])
			}
		}
		if flakyRuns := q.machine.Repos[0].FlakyRuns; len(q.failureCounts) > 0 && len(flakyRuns) != 1 {
			t.Fatalf("the flaky runs are %v, expected one with %v", flakyRuns, q.failureCounts)
		}
	})
}

// However often runs fail, the mission ends, and the branch has only trees that passed.
func TestQueueEndsUnderAVeryFlakyGate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := drawQueueModel(t, true)
		q.flakyFailureCount = 100
		q.runToEnd()
	})
}
