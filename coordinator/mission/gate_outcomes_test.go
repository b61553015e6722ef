package mission

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

var errGateFailed = job.Failf(job.CauseTaskFailed, "the gate failed")

// newHarnessWithTasks returns a mission with the tasks t0, t1 and so on, of which each changes a file of its own.
func newHarnessWithTasks(t *testing.T, settings spec.Settings, taskCount int) *testHarness {
	tasks := make([]spec.Task, taskCount)
	for i := range tasks {
		tasks[i] = newCommandTask(fmt.Sprint("t", i), fmt.Sprintf("p%d/file.go", i))
	}
	return newHarness(t, settings, nil, tasks...)
}

// claimGateRun returns nil if no gate offer leads to a run.
func (h *testHarness) claimGateRun() *job.Assignment {
	for {
		index := slices.IndexFunc(h.offers, func(offer job.Offer) bool { return offer.WorkerClass == job.GateClass })
		if index < 0 {
			return nil
		}
		if assignment := h.claimOffer(index); assignment != nil {
			return assignment
		}
	}
}

func TestOneBadChangeOfTenCostsThreeGateRuns(t *testing.T) {
	for _, slotCount := range []int{1, 2, 16} {
		h := newHarnessWithTasks(t, gatedSettings, 10)
		h.gateSlotCount = slotCount
		for i := range 10 {
			h.produceChange(fmt.Sprint("t", i), i == 6)
		}
		for h.machine.Repos[0].Queue.Len() > 0 {
			h.fillGateSlots(slotCount)
			j := h.machine.listJobs()[0]
			failure := h.computeGateFailure(j.Commit)
			if failure != nil {
				failure.Detail = "ok  \texample.com/m/p5\t0.1s\n--- FAIL: TestIt\nFAIL\texample.com/m/p6\t0.1s\n"
			}
			h.finishJob(j.ID, failure, nil)
		}
		h.expectStates("t6", "ready")
		if landedCount := h.machine.CountTasks(TaskLanded); landedCount != 9 || h.machine.GateRunCount != 3 {
			t.Errorf("with %d slots, %d tasks landed in %d gate runs, expected 9 in 3", slotCount, landedCount, h.machine.GateRunCount)
		}
	}
}

func TestSameFailingTreeIsNotGatedAgainUntilAUserRetries(t *testing.T) {
	h := newHarnessWithTasks(t, gatedSettings, 1)
	produceSameChange := func() {
		jobID := h.startJob("t0").JobID
		change := h.createChange(jobID, true)
		h.setContent(change.Commit, 1)
		h.finishJob(jobID, nil, change)
		h.runAllGates()
	}
	for range 3 {
		produceSameChange()
	}
	h.expectStates("t0", "failed")
	if h.machine.GateRunCount != 3 {
		t.Errorf("there were %d gate runs, expected two on the change and one on the base", h.machine.GateRunCount)
	}
	h.requireSuccess(h.machine.RetryTasks(h.now, "t0", "", "user"))
	produceSameChange()
	if h.machine.GateRunCount != 5 {
		t.Errorf("there were %d gate runs after the retry, expected 5", h.machine.GateRunCount)
	}
}

func TestRunLandsAfterAPartOfItHasLandedInAnotherOrder(t *testing.T) {
	h := newHarnessWithTasks(t, gatedSettings, 2)
	h.gateSlotCount = 4
	h.produceChange("t0", false)
	h.finishJob(h.startGateRun().JobID, errGateFailed, nil)
	h.finishJob(h.startGateRun().JobID, nil, nil) // the base
	h.produceChange("t1", false)
	isolation := h.startGateRun()
	alone := h.startGateRun()
	h.finishJob(isolation.JobID, nil, nil)
	both := h.startGateRun()
	h.finishJob(alone.JobID, nil, nil)
	h.finishJob(both.JobID, nil, nil)
	tested := h.listTasksInCommit(both.StartCommit)
	landed := h.listTasksInCommit(h.machine.Repos[0].Head)
	if !slices.Equal(tested, []string{"t0", "t1"}) || !slices.Equal(landed, []string{"t1", "t0"}) {
		t.Errorf("the last run tested %v, and the branch has %v", tested, landed)
	}
}

func TestFlakyBaseDoesNotStopTheMission(t *testing.T) {
	h := newHarnessWithTasks(t, gatedSettings, 1)
	h.produceChange("t0", false)
	for range maxBaseFailures { // the change, and the base one time less than its limit
		h.finishJob(h.startGateRun().JobID, errGateFailed, nil)
	}
	h.runAllGates()
	flakyRuns := h.replayLog().Repos[0].FlakyRuns
	if h.machine.State != StateSucceeded || len(flakyRuns) != 2 || flakyRuns[0].TaskIDs != nil || flakyRuns[1].TaskIDs[0] != "t0" {
		t.Errorf("the mission is %s, with the flaky runs %+v", h.machine.State, flakyRuns)
	}
}

// runGatesWithHang runs gate jobs until no change is queued. A run takes one second, or hangs until its timeout if it has
// a bad change. It returns the time after which the last change landed, and the number of timeouts.
func (h *testHarness) runGatesWithHang(timeout time.Duration) (landedAfter time.Duration, timeoutCount int) {
	startedAt := h.now
	for h.machine.Repos[0].Queue.Len() > 0 {
		h.fillGateSlots(h.gateSlotCount)
		h.advanceClock(time.Second, matchAllJobs)
		landedCount := h.machine.CountTasks(TaskLanded)
		for _, j := range h.machine.listJobs() {
			switch {
			case h.machine.Jobs[j.ID] == nil:
			case h.commits[j.Commit].badChangeCount == 0:
				h.finishJob(j.ID, nil, nil)
			case h.now.Sub(j.StartedAt) >= timeout:
				timeoutCount++
				h.finishJob(j.ID, job.Failf(job.CauseTaskFailed, "it timed out"), nil)
			}
		}
		if h.machine.CountTasks(TaskLanded) > landedCount {
			landedAfter = h.now.Sub(startedAt)
		}
	}
	return landedAfter, timeoutCount
}

func TestHangingChangeIsCutOffAndConfirmedApart(t *testing.T) {
	const timeout = 30 * time.Minute
	for _, slotCount := range []int{1, 4} {
		for _, badIndex := range []int{1, 17, 32} {
			h := newHarnessWithTasks(t, gatedSettings, 33)
			h.gateSlotCount = slotCount
			h.produceChange("t0", false)
			h.runGatesWithHang(timeout)
			for i := 1; i <= 32; i++ {
				h.produceChange(fmt.Sprint("t", i), i == badIndex)
			}
			landedAfter, timeoutCount := h.runGatesWithHang(timeout)
			h.expectStates(fmt.Sprint("t", badIndex), "ready")
			if h.machine.CountTasks(TaskLanded) != 32 || landedAfter > timeout/4 || timeoutCount != 1 {
				t.Errorf("with %d slots and t%d bad, %d tasks landed after %s, with %d timeouts",
					slotCount, badIndex, h.machine.CountTasks(TaskLanded), landedAfter, timeoutCount)
			}
		}
	}
}

func TestSlowChangeLandsAfterItWasCutOff(t *testing.T) {
	h := newHarnessWithTasks(t, gatedSettings, 2)
	h.produceChange("t0", false)
	h.runAllGates()
	h.produceChange("t1", false)
	first := h.startGateRun()
	h.advanceClock(minCutOff+time.Second, matchAllJobs)
	if !slices.Contains(h.stoppedJobs, first.JobID) {
		t.Fatal("the first run was not cut off")
	}
	second := h.startGateRun()
	h.advanceClock(10*time.Minute, matchAllJobs)
	h.finishJob(second.JobID, nil, nil)
	if h.machine.State != StateSucceeded || len(h.machine.Repos[0].FlakyRuns) > 0 {
		t.Errorf("the mission is %s, with the flaky runs %v", h.machine.State, h.machine.Repos[0].FlakyRuns)
	}
}

// Formats 1 and 2 took suspects out of the queue, and inserted them again before newer changes.
func TestLogWithABisectionOfAnEarlierReleaseFinishes(t *testing.T) {
	h := newHarnessWithTasks(t, gatedSettings, 3)
	for _, id := range []string{"t0", "t1", "t2"} {
		h.produceChange(id, id == "t1")
	}
	m := h.replayLog()
	for _, fields := range []string{
		`"type":"job.started","task_id":"t1","attempt_id":4,"commit":"c4","on":"t1","job":{"kind":"gate","purpose":"queue","claim":"a","worker":"w"}`,
		`"type":"job.ended","task_id":"t1","attempt_id":4,"by":"w","failure":{"cause":"failed","reason":"no"}`,
		`"type":"queue.suspected","tasks":["t0","t1"]`,
		`"type":"task.verifying","task_id":"t1","task_state":"verifying"`,
		`"type":"task.verifying","task_id":"t0","task_state":"verifying"`,
		fmt.Sprintf(`"type":"queue.merged","task_id":"t2","onto":"base","commit":%q`, h.createCommit(baseCommit, "t2", false)),
		`"type":"job.started","task_id":"t0","attempt_id":5,"commit":"c2","job":{"kind":"gate","purpose":"blame","claim":"b","worker":"w"}`,
		`"type":"job.started","task_id":"t1","attempt_id":6,"commit":"c4","job":{"kind":"gate","purpose":"blame","claim":"c","worker":"w"}`,
		`"type":"job.ended","task_id":"t0","attempt_id":5,"by":"w"`,
		`"type":"task.held","task_id":"t0","task_state":"held"`,
		`"type":"task.queued","task_id":"t0","task_state":"queued","on":"t2"`,
		`"type":"queue.merged","task_id":"t0","onto":"base","commit":"c2"`,
		`"type":"queue.merged","task_id":"t2","onto":"c2","commit":"` + h.createCommit("c2", "t2", false) + `"`,
	} {
		h.replayRecords(m, [][]byte{fmt.Appendf(nil, `[{"v":2,"seq":%d,"time":"2001-09-09T01:46:40Z",%s}]`, m.Seq+1, fields)})
	}
	h.offers = nil
	h.machine = Adopt(h.now, m, "pool")
	h.flushOutput()
	if !slices.Contains(h.stoppedJobs, 6) {
		t.Errorf("the stopped jobs are %v, expected the bisection's run 6", h.stoppedJobs)
	}
	h.runAllGates()
	h.expectStates("t0", "landed", "t1", "ready", "t2", "landed")
}

// fillGateSlots claims gate runs until slotCount jobs are running or none is offered.
func (h *testHarness) fillGateSlots(slotCount int) {
	for len(h.machine.Jobs) < slotCount {
		if h.claimGateRun() == nil {
			return
		}
	}
}
