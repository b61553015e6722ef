package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBus(t *testing.T, directory string) *bus.Bus {
	b, err := bus.OpenEmbedded(t.Context(), directory)
	checkError(t, err)
	checkError(t, b.CreateStreams(t.Context()))
	return b
}

func newBus(t *testing.T) *bus.Bus {
	b := openBus(t, t.TempDir())
	t.Cleanup(b.Close)
	return b
}

// eventList is a Projection that lists the sequence number and type of every event.
type eventList struct{ entries []string }

func (*eventList) SectionName() string { return "events" }

func (l *eventList) ApplyEvents(_ *mission.Mission, _ bus.Position, events []mission.Event) {
	for _, e := range events {
		l.entries = append(l.entries, fmt.Sprint(e.Seq, e.Type()))
	}
}

func (l *eventList) MarshalSnapshot() ([]byte, error) { return json.Marshal(l.entries) }

func (l *eventList) UnmarshalSnapshot(data []byte) error { return json.Unmarshal(data, &l.entries) }

func (l *eventList) Reset() { l.entries = nil }

// missionWriter appends the records of a mission whose jobs start, fail and succeed at random.
type missionWriter struct {
	t         *testing.T
	ctx       context.Context
	bus       *bus.Bus
	id        string
	random    *rand.Rand
	machine   *mission.StateMachine
	now       time.Time
	offers    []job.Offer
	running   []job.ID
	positions []bus.Position
}

// newMissionWriter appends the first record, whose size grows with that of goal.
func newMissionWriter(t *testing.T, b *bus.Bus, id, goal string, seed uint64) *missionWriter {
	w := &missionWriter{t: t, ctx: t.Context(), bus: b, id: id, random: rand.New(rand.NewPCG(seed, 0)), now: time.Now()}
	var tasks []spec.Task
	for i := range 30 {
		tasks = append(tasks, spec.Task{ID: fmt.Sprint("T", i), Title: "Title", Run: "true", AffectedFiles: []string{fmt.Sprint("file", i%20)}})
	}
	target := mission.Target{Repo: "repo", Base: "base", Branch: "result", Settings: spec.Settings{Gate: "gate"}.WithDefaults()}
	var err error
	w.machine, err = mission.Create(w.now, mission.Config{ID: id, Goal: goal, Target: target}, nil, tasks, "pool")
	checkError(t, err)
	w.flushRecord()
	return w
}

func (w *missionWriter) getEnd() bus.Position {
	if len(w.positions) == 0 {
		return 0
	}
	return w.positions[len(w.positions)-1]
}

// runSteps starts or finishes up to count jobs.
func (w *missionWriter) runSteps(count int) {
	for range count {
		w.now = w.now.Add(time.Second)
		switch {
		case len(w.offers) > 0 && (len(w.running) == 0 || w.random.IntN(2) == 0):
			w.startJob()
		case len(w.running) > 0:
			w.finishJob()
		}
		w.flushRecord()
	}
}

func (w *missionWriter) startJob() {
	index := w.random.IntN(len(w.offers))
	offer := w.offers[index]
	w.offers = slices.Delete(w.offers, index, index+1)
	claim := job.Claim{ID: fmt.Sprint(w.random.Int()), Number: offer.Number, Worker: "worker"}
	if offer.Task != nil {
		claim.Task = offer.Task.ID
	}
	w.machine.PrepareClaim(w.now, claim)
	w.buildMerges()
	assignment := w.machine.ClaimJob(w.now, claim, mission.ModelSelection{})
	if assignment != nil {
		w.running = append(w.running, assignment.JobID)
	}
}

func (w *missionWriter) finishJob() {
	index := w.random.IntN(len(w.running))
	j := w.machine.Jobs[w.running[index]]
	w.running = slices.Delete(w.running, index, index+1)
	if j == nil { // the state machine has stopped it
		return
	}
	result := job.Result{JobID: j.ID}
	var change *mission.Change
	if j.Purpose != mission.PurposeBase && w.random.IntN(4) == 0 {
		result.Failure = job.Failf(job.CauseTaskFailed, "the command failed")
	} else if j.Kind == job.KindAttempt {
		change = &mission.Change{Start: j.Commit, Commit: fmt.Sprint("change", j.ID), Time: w.now.UTC(), Files: j.Task.Spec.AffectedFiles}
	}
	w.machine.FinishJob(w.now, j, result, change)
}

func (w *missionWriter) buildMerges() {
	for request := w.machine.NextMerge(); request != nil; request = w.machine.NextMerge() {
		w.machine.CompleteMerge(request, mission.MergeResult{Commit: fmt.Sprint("merge", w.machine.Seq)})
	}
}

func (w *missionWriter) flushRecord() {
	w.buildMerges()
	output := w.machine.Flush()
	w.offers = append(w.offers, output.Offers...)
	if len(output.Events) == 0 {
		return
	}
	record, err := mission.EncodeRecord(output.Events)
	checkError(w.t, err)
	summary, err := json.Marshal(w.machine.Summary())
	checkError(w.t, err)
	position, err := w.bus.Append(w.ctx, w.id, w.getEnd(), record, summary)
	checkError(w.t, err)
	w.positions = append(w.positions, position)
}

func (w *missionWriter) writeSnapshot() int64 {
	w.t.Helper()
	seq, err := WriteSnapshot(w.ctx, w.bus, w.id, &eventList{})
	checkError(w.t, err)
	return seq
}

// checkOpen checks that Open and LoadProjection equal a full replay, and that Open used the snapshot at expectedSnapshotSeq.
func (w *missionWriter) checkOpen(expectedSnapshotSeq int64) {
	w.t.Helper()
	var expectedEvents, actualEvents, eventsOnly eventList
	expected := NewReader(w.bus, w.id, &expectedEvents)
	checkError(w.t, expected.CatchUp(w.ctx))
	actual, err := Open(w.ctx, w.bus, w.id, &actualEvents)
	checkError(w.t, err)
	checkError(w.t, LoadProjection(w.ctx, w.bus, w.id, &eventsOnly))
	if actual.SnapshotSeq != expectedSnapshotSeq {
		w.t.Errorf("SnapshotSeq = %d, expected %d", actual.SnapshotSeq, expectedSnapshotSeq)
	}
	if actual.Position != expected.Position || !reflect.DeepEqual(actual.progress, expected.progress) || !reflect.DeepEqual(actual.Mission, expected.Mission) {
		w.t.Errorf("the reader at event %d differs from a full replay to event %d", actual.Mission.Seq, expected.Mission.Seq)
	}
	if !slices.Equal(actualEvents.entries, expectedEvents.entries) || !slices.Equal(eventsOnly.entries, expectedEvents.entries) {
		w.t.Errorf("the projections have %d and %d events, expected %d", len(actualEvents.entries), len(eventsOnly.entries), len(expectedEvents.entries))
	}
}
