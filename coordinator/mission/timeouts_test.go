package mission

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestJobWithoutHeartbeatsIsReassignedAndFenced(t *testing.T) {
	task := newCommandTask("A", "f")
	task.MaxAttempts = 1
	h := newHarness(t, spec.Settings{}, nil, task)
	old := h.startJob("A")
	h.advanceClock(time.Minute, matchAllJobs)
	h.expectStates("A", "running")

	// The time for which the coordinator was suspended does not count toward the heartbeat timeout.
	h.now = h.now.Add(time.Hour)
	h.advanceClock(job.HeartbeatTimeout, func(*Job) bool { return false })
	h.expectStates("A", "running")

	h.advanceClock(2*time.Second, func(*Job) bool { return false })
	displacedJobs := h.startJob("A").Payload.(*job.AttemptPayload).DisplacedJobs
	if !slices.Equal(displacedJobs, []job.ID{old.JobID}) || !slices.Equal(h.stoppedJobs, displacedJobs) {
		t.Errorf("the next attempt displaces %v, and %v were stopped", displacedJobs, h.stoppedJobs)
	}
	if _, err := h.machine.FindJob(old.JobID); !errors.Is(err, job.ErrJobEnded) {
		t.Errorf("the ID of the ended job returned %v, expected ErrJobEnded", err)
	}
	if _, err := h.machine.FindJob(old.JobID + 9); !errors.Is(err, ErrSuperseded) {
		t.Errorf("an ID that was never issued returned %v, expected ErrSuperseded", err)
	}
}

func TestEveryWaitingTaskExpiresAtItsTTLButNotOneThatWaitsForFiles(t *testing.T) {
	tasks := []spec.Task{newCommandTask("holder", "f"), newCommandTask("blocked", "f")}
	for i := range 20 {
		tasks = append(tasks, newCommandTask(fmt.Sprint("t", i)))
	}
	for i := range tasks {
		tasks[i].TTL = spec.Duration(5 * time.Second)
	}
	h := newHarness(t, spec.Settings{}, nil, tasks...)
	h.startJob("holder")
	h.advanceClock(5*time.Second, matchAllJobs)
	h.expectStates("blocked", "ready")
	if h.machine.CountTasks(TaskExpired) != 20 {
		t.Errorf("%d of 20 tasks expired", h.machine.CountTasks(TaskExpired))
	}
}

func TestLostGateRunsFailTheMissionOnlyAfterTheTimeout(t *testing.T) {
	h := newHarness(t, gatedSettings, nil, newCommandTask("A"))
	h.produceChange("A", false)
	loseGateRun := func() { h.finishJob(h.startGateRun().JobID, job.Failf(job.CauseWorkerLost, "the disk is full"), nil) }
	for range 20 {
		loseGateRun()
	}
	h.expectStates("A", "queued")
	h.advanceClock(lostGateTimeout, matchAllJobs)
	loseGateRun()
	if !h.machine.HasFatalFailure() {
		t.Fatalf("the mission is %s", h.machine.State)
	}
	h.machine.Resume(h.now, "user")
	h.flushOutput()
	h.runAllGates()
	h.expectStates("A", "landed")
	if h.machine.Task("A").AttemptCount != 1 {
		t.Error("task A ran again, expected its change to be reused")
	}
}
