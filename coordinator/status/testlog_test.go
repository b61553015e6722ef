package status

import (
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// testLog applies events to a mission and to the projections. The events pass through the stored format.
type testLog struct {
	t       *testing.T
	now     time.Time
	mission *mission.Mission
	builder *ReportBuilder
	history JobHistory
}

func newTestLog(t *testing.T, tasks ...spec.Task) *testLog {
	log := &testLog{t: t, now: time.Unix(100, 0), mission: &mission.Mission{}, builder: NewReportBuilder()}
	target := mission.Target{Repo: "repo", Base: "base", Branch: "muster/m", Settings: spec.Settings{}.WithDefaults()}
	log.appendEvent("", 0, &mission.Created{Config: &mission.Config{ID: "m", Goal: "Goal", Target: target}})
	for _, task := range tasks {
		log.appendEvent(task.ID, 0, &mission.TaskAdded{Spec: &task, DependencyIDs: task.DependsOn})
	}
	return log
}

func (log *testLog) appendEvent(taskID string, jobID job.ID, payload mission.Payload) {
	log.t.Helper()
	event := mission.Event{Seq: log.mission.Seq + 1, Time: log.now, TaskID: taskID, JobID: jobID, Payload: payload}
	record, err := mission.EncodeRecord([]mission.Event{event})
	if err != nil {
		log.t.Fatal(err)
	}
	events, err := log.mission.Replay(record, nil)
	if err != nil {
		log.t.Fatal(err)
	}
	log.builder.Apply(log.mission, &events[0])
	log.history.Apply(&events[0])
}

func (log *testLog) advanceClock(seconds time.Duration) { log.now = log.now.Add(seconds * time.Second) }

func (log *testLog) transitionTask(taskID string, state mission.TaskState, failure *job.Failure) {
	log.t.Helper()
	log.appendEvent(taskID, 0, &mission.TaskStateChanged{State: state, Failure: failure})
}

func (log *testLog) startJob(taskID string, jobID job.ID, kind job.Kind) {
	log.t.Helper()
	log.appendEvent(taskID, jobID, &mission.JobStarted{JobStart: &mission.JobStart{Kind: kind, Worker: "worker"}, StartCommit: "base"})
}

func (log *testLog) startAttempt(taskID string, jobID job.ID) {
	log.t.Helper()
	log.transitionTask(taskID, mission.TaskReady, nil)
	log.startJob(taskID, jobID, job.KindAttempt)
	log.transitionTask(taskID, mission.TaskRunning, nil)
}

func (log *testLog) buildReport(ownership Ownership) *Report {
	return log.builder.Build(log.mission, Describe(log.mission), ownership, log.now)
}

func expectEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s is %+v, expected %+v", name, actual, expected)
	}
}
