package status

import (
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestJobHistoryCombinesStartAndEnd(t *testing.T) {
	log := newTestLog(t, spec.Task{ID: "A"})
	log.startAttempt("A", 1)
	record := log.history.Records()[0]
	expectEqual(t, "IsRunning before the end", record.IsRunning(), true)

	log.advanceClock(5)
	log.appendEvent("A", 1, &mission.JobEnded{
		Worker: "worker", Change: &mission.Change{Commit: "change"}, Output: job.Blob{Object: "output"}, TestDuration: time.Second,
	})
	expectEqual(t, "the number of records", len(log.history.Records()), 1)
	expectEqual(t, "IsRunning after the end", record.IsRunning(), false)
	expectEqual(t, "Duration", record.Duration(), 5*time.Second)
	expectEqual(t, "StartCommit", record.StartCommit, "base")
	expectEqual(t, "ChangeCommit", record.ChangeCommit, "change")
	expectEqual(t, "Output", record.Output.Object, "output")
	expectEqual(t, "TestDuration", record.TestDuration, time.Second)
}

func TestJobTrackerNumbersAttemptsByTask(t *testing.T) {
	var tracker JobTracker
	for i, testCase := range []struct {
		taskID          string
		kind            job.Kind
		expectedAttempt int
	}{
		{"A", job.KindAttempt, 1}, {"B", job.KindPlan, 1}, {"A", job.KindGate, 1}, {"A", job.KindRegenerate, 1}, {"A", job.KindAttempt, 2}, {"", job.KindGate, 0},
	} {
		started := &mission.JobStarted{JobStart: &mission.JobStart{Kind: testCase.kind}}
		record := tracker.Apply(&mission.Event{TaskID: testCase.taskID, JobID: job.ID(i + 1), Payload: started})
		expectEqual(t, "the attempt of a job of kind "+string(testCase.kind), record.Attempt, testCase.expectedAttempt)
	}
}

func TestJobTrackerRetainsOnlyRunningJobs(t *testing.T) {
	var tracker JobTracker
	end := &mission.Event{JobID: 1, Time: time.Unix(1, 0), Payload: &mission.JobEnded{}}
	expectEqual(t, "the record of an end without a start", tracker.Apply(end), nil)

	record := tracker.Apply(&mission.Event{JobID: 1, Payload: &mission.JobStarted{JobStart: &mission.JobStart{}}})
	expectEqual(t, "the record of another event", tracker.Apply(&mission.Event{JobID: 1, Payload: &mission.JobSaved{}}), nil)
	expectEqual(t, "the record of the end", tracker.Apply(end), record)
	expectEqual(t, "the number of running jobs", len(tracker.Running), 0)
}
