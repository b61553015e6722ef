package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// faultyStorage is the bus, with faults that a test injects into the next call.
type faultyStorage struct {
	*bus.Bus
	appendCount     atomic.Int32
	loseNextReply   atomic.Bool
	failNextGetBlob atomic.Bool
	nextDelay       atomic.Pointer[appendDelay]
}

// appendDelay blocks one append until release is called.
type appendDelay struct {
	hasStarted atomic.Bool
	released   chan struct{}
	release    func()
}

func (s *faultyStorage) delayNextAppend(t *testing.T) *appendDelay {
	delay := &appendDelay{released: make(chan struct{})}
	delay.release = sync.OnceFunc(func() { close(delay.released) })
	t.Cleanup(delay.release)
	s.nextDelay.Store(delay)
	return delay
}

func (s *faultyStorage) Append(ctx context.Context, missionID string, after bus.Position, record, summary []byte) (bus.Position, error) {
	delay := s.nextDelay.Swap(nil)
	if delay != nil {
		delay.hasStarted.Store(true)
		<-delay.released
	}
	s.appendCount.Add(1)
	position, err := s.Bus.Append(ctx, missionID, after, record, summary)
	loseReply := s.loseNextReply.Swap(false)
	if loseReply {
		return 0, bus.ErrUnavailable
	}
	return position, err
}

func (s *faultyStorage) GetBlob(ctx context.Context, blob job.Blob) ([]byte, error) {
	fail := s.failNextGetBlob.Swap(false)
	if fail {
		return nil, bus.ErrUnavailable
	}
	return s.Bus.GetBlob(ctx, blob)
}

func (f *fixture) startWithFaultyStorage(observers ...coordinator.Observer) (*coordinator.Coordinator, *faultyStorage) {
	storage := &faultyStorage{Bus: f.bus}
	c, err := coordinator.StartWithStorage(f.ctx, f.bus, storage, storage, f.mirrors, observers...)
	checkError(f.t, err)
	f.t.Cleanup(c.Stop)
	return c, storage
}

func newRaiseRequest(requestID string) coordinator.ControlRequest {
	return coordinator.ControlRequest{ID: requestID, Budget: spec.Budget{Tokens: 1}}
}

// raiseBudget sends a request that stores one event, and delivers the request's error on the channel.
func (f *fixture) raiseBudget(id, requestID string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := bus.CallOwner(f.ctx, f.bus, id, coordinator.RaiseBudget, newRaiseRequest(requestID))
		result <- err
	}()
	return result
}

func (f *fixture) countEvents(id string, eventType mission.EventType) int {
	count := 0
	for _, e := range f.listEvents(id) {
		if e.Type() == eventType {
			count++
		}
	}
	return count
}

func (f *fixture) checkEventCount(id string, eventType mission.EventType, expected int) {
	f.t.Helper()
	if actual := f.countEvents(id, eventType); actual != expected {
		f.t.Errorf("the log has %d %s events, expected %d", actual, eventType, expected)
	}
}

// getSeqInMemory returns the sequence number of the last event that c has applied, or 0 if it owns no mission.
func getSeqInMemory(c *coordinator.Coordinator) int64 {
	var seq int64
	c.VisitMissions(func(m *mission.Mission) { seq = m.Seq })
	return seq
}

// raiseCounter counts the BudgetRaised events that it observes.
type raiseCounter struct{ count atomic.Int32 }

func (o *raiseCounter) Observe(_ *mission.Mission, events []mission.Event) {
	for i := range events {
		if events[i].Type() == mission.EventBudgetRaised {
			o.count.Add(1)
		}
	}
}

func TestRequestsDuringAnAppendShareTheNextRecord(t *testing.T) {
	const requestCount = 10
	f := newFixture(t)
	observer := &raiseCounter{}
	c, storage := f.startWithFaultyStorage(observer)
	id := f.submitMission("result")
	storage.appendCount.Store(0)
	delay := storage.delayNextAppend(t)
	results := []<-chan error{f.raiseBudget(id, "first")}
	f.waitUntil("the append starts", delay.hasStarted.Load)
	seq := getSeqInMemory(c)
	for i := range requestCount {
		results = append(results, f.raiseBudget(id, fmt.Sprint("later-", i)))
	}
	f.waitUntil("every request is applied", func() bool { return getSeqInMemory(c) == seq+requestCount })

	for i, result := range results {
		if len(result) > 0 {
			t.Errorf("request %d was answered before its event was stored", i)
		}
	}
	if count := observer.count.Load(); count > 0 {
		t.Errorf("the observer received %d events before they were stored", count)
	}
	delay.release()
	for _, result := range results {
		checkError(t, <-result)
	}
	if actual := storage.appendCount.Load(); actual != 2 {
		t.Errorf("append count = %d, expected 2", actual)
	}
	f.checkEventCount(id, mission.EventBudgetRaised, 1+requestCount)
}

func TestLostAppendReplyStoresTheRequestOnce(t *testing.T) {
	f := newFixture(t)
	_, storage := f.startWithFaultyStorage()
	id := f.submitMission("result")
	storage.loseNextReply.Store(true)
	checkError(t, <-f.raiseBudget(id, "request"))
	f.checkEventCount(id, mission.EventBudgetRaised, 1)
	f.checkEventCount(id, mission.EventOwnerChanged, 2)
}

func TestClaimIsAnsweredAgainAfterALostAppendReply(t *testing.T) {
	f := newFixture(t)
	_, storage := f.startWithFaultyStorage()
	id := f.submitMission("result")
	storage.loseNextReply.Store(true)
	if jobID := f.claimTask(id, "claim"); jobID != 1 {
		t.Errorf("job id = %d, expected 1", jobID)
	}
	f.checkEventCount(id, mission.EventJobStarted, 1)
}

func TestDelayedAppendIsFencedByAnotherWriter(t *testing.T) {
	f := newFixture(t)
	observer := &raiseCounter{}
	c, storage := f.startWithFaultyStorage(observer)
	id := f.submitMission("result")
	delay := storage.delayNextAppend(t)
	bus.Publish(f.bus, bus.OwnerAddress(id), coordinator.RaiseBudget, newRaiseRequest("request"))
	f.waitUntil("the append starts", delay.hasStarted.Load)
	f.appendRecord(id)
	delay.release()
	f.waitUntil("the owner releases the mission", func() bool { return getSeqInMemory(c) == 0 })
	f.checkEventCount(id, mission.EventBudgetRaised, 0)
	if count := observer.count.Load(); count > 0 {
		t.Errorf("the observer received %d events that were never stored", count)
	}

	checkError(t, <-f.raiseBudget(id, "request"))
	f.checkEventCount(id, mission.EventBudgetRaised, 1)
}

func TestStopWaitsForAnAppendInProgress(t *testing.T) {
	f := newFixture(t)
	c, storage := f.startWithFaultyStorage()
	id := f.submitMission("result")
	delay := storage.delayNextAppend(t)
	bus.Publish(f.bus, bus.OwnerAddress(id), coordinator.RaiseBudget, newRaiseRequest("request"))
	f.waitUntil("the append starts", delay.hasStarted.Load)
	var stopping sync.WaitGroup
	stopping.Go(c.Stop)
	f.waitUntil("the ownership ends", func() bool { return getSeqInMemory(c) == 0 })
	delay.release()
	stopping.Wait()
	f.checkEventCount(id, mission.EventBudgetRaised, 1)
}

func TestResultSurvivesAnUnavailableBlobStore(t *testing.T) {
	f := newFixture(t)
	_, storage := f.startWithFaultyStorage()
	id := f.submitMission("result")
	result := f.newResult(id, f.claimTask(id, "claim"), git.Edit{Path: "file", Mode: git.ModeRegular, Content: []byte("text\n")})
	storage.failNextGetBlob.Store(true)
	_, err := bus.CallOwner(f.ctx, f.bus, id, job.FinishJob, result)
	if !errors.Is(err, bus.ErrUnavailable) {
		t.Fatalf("FinishJob returned %v, expected %v", err, bus.ErrUnavailable)
	}
	f.checkTaskState(id, mission.TaskRunning)

	_, err = bus.CallOwner(f.ctx, f.bus, id, job.FinishJob, result)
	checkError(t, err)
	f.checkTaskState(id, mission.TaskLanded)
}
