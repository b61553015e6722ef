package coordinator_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/redact"
)

func (f *fixture) waitForQuarantine(id string) {
	f.t.Helper()
	m, err := f.FollowMission(f.ctx, id, func(u eventlog.Update) (bool, error) { return u.CaughtUp && u.Mission.IsQuiescent(), nil })
	checkError(f.t, err)
	if !m.HasFatalFailure() || !strings.Contains(m.Failure.Reason, "injected fault") || !strings.Contains(m.Failure.Detail, "quarantine_test.go") {
		f.t.Fatalf("the mission is %s with the failure %+v, expected the panic and its stack", m.State, m.Failure)
	}
}

// faultyObserver panics on one type of event, when it is stored and when it is replayed.
type faultyObserver struct {
	eventType mission.EventType
	fixed     atomic.Bool
}

func (o *faultyObserver) Observe(_ *mission.Mission, events []mission.Event) {
	for i := range events {
		o.ObserveReplayedEvent(&events[i])
	}
}

func (*faultyObserver) NeedsReplay() bool { return true }

func (o *faultyObserver) ObserveReplayedEvent(e *mission.Event) {
	if e.Type() == o.eventType && !o.fixed.Load() {
		panic("injected fault")
	}
}

func TestPanicQuarantinesOneMission(t *testing.T) {
	f := newFixture(t)
	observer := &faultyObserver{eventType: mission.EventJobStarted}
	f.startCoordinator(observer).SuperviseAllMissions()
	faulty := f.submitMission("faulty")
	healthy := f.submitMission("healthy")
	request := job.Claim{ID: "claim", Task: "A"}
	_, _ = bus.CallOwner(f.ctx, f.bus, faulty, job.ClaimJob, request) // its reply races with the panic
	f.waitForQuarantine(faulty)

	if err := f.resumeMission(faulty); err == nil || !strings.Contains(err.Error(), "injected fault") {
		t.Errorf("resuming with the fault still there returned %v", err)
	}
	checkError(t, f.Cancel(f.ctx, client.CancelRequest{MissionID: healthy}))
	f.checkTaskState(healthy, mission.TaskCancelled)

	observer.fixed.Store(true)
	checkError(t, f.resumeMission(faulty))
	f.checkTaskState(faulty, mission.TaskReady)
}

func TestPanicDuringTakeoverQuarantinesTheMission(t *testing.T) {
	f := newFixture(t)
	first := f.startCoordinator()
	id := f.submitMission("faulty")
	first.Stop()
	f.startCoordinator(&faultyObserver{eventType: mission.EventTaskAdded}).SuperviseAllMissions()
	f.waitForQuarantine(id)
}

func TestPanicInAJobStopsItsMission(t *testing.T) {
	f := newFixture(t)
	f.startCoordinator()
	worker := &jobrunner.Server{
		Bus: f.bus, Classes: []job.WorkerClass{job.CommandClass}, Slots: 1, Redactor: redact.New(),
		Run: func(context.Context, *jobrunner.Job) ([]byte, error) { panic("injected fault") },
	}
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	served := make(chan error, 1)
	go func() { served <- worker.Serve(ctx) }()
	f.waitForQuarantine(f.submitMission("faulty"))
	stop()
	checkError(t, <-served)
}

func TestPanicDuringReplayQuarantinesTheMission(t *testing.T) {
	f := newFixture(t)
	first := f.startCoordinator()
	id := f.submitMission("faulty")
	first.Stop()
	// Applying the end of a job that never started dereferences nil.
	events := f.listEvents(id)
	faulty := mission.Event{FormatVersion: mission.FormatVersion, Seq: int64(len(events)) + 1, MissionID: id, JobID: 99, Payload: &mission.JobEnded{}}
	f.appendRecord(id, faulty)

	f.startCoordinator()
	for range 2 { // the second request must not append another event
		_, err := bus.Call(f.ctx, f.bus, f.bus.CoordinatorAddress(), bus.OpenMission, id)
		if _, refused := errors.AsType[*job.RefusedError](err); !refused {
			t.Fatalf("opening the mission returned %v, expected a refusal", err)
		}
	}
	appended := f.listEvents(id)[faulty.Seq:]
	if len(appended) != 1 || appended[0].Type() != mission.EventMissionQuarantined {
		t.Errorf("appended events = %+v, expected one %s", appended, mission.EventMissionQuarantined)
	}
	summaries, err := f.ListMissions(f.ctx)
	checkError(t, err)
	if summaries[0].State != mission.StateFailed || !summaries[0].IsQuiescent {
		t.Errorf("summary = %+v, expected a failed and quiescent mission", summaries[0])
	}
}
