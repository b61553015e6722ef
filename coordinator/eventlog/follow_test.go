package eventlog

import (
	"errors"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

func TestFollowContinuesFromTheSnapshot(t *testing.T) {
	w := newMissionWriter(t, newBus(t), "m", "", 1)
	w.runSteps(5)
	lastSeq := w.writeSnapshot()
	reader, err := Open(w.ctx, w.bus, w.id)
	checkError(t, err)
	isFirstUpdate := true
	checkError(t, reader.Follow(w.ctx, func(update Update) (bool, error) {
		if isFirstUpdate {
			if !update.CaughtUp || len(update.Events) > 0 {
				t.Errorf("first update = %+v, expected one that is caught up and has no events", update)
			}
			isFirstUpdate = false
			w.runSteps(5)
		}
		for _, e := range update.Events {
			lastSeq++
			if e.Seq != lastSeq {
				t.Errorf("Seq = %d, expected %d", e.Seq, lastSeq)
			}
		}
		return lastSeq >= w.machine.Seq, nil
	}))
}

func TestOpenReportsAMissingMission(t *testing.T) {
	if _, err := Open(t.Context(), newBus(t), "missing"); !errors.Is(err, bus.ErrNotFound) {
		t.Errorf("error = %v, expected %v", err, bus.ErrNotFound)
	}
}

func TestReplayAllContinuesAfterADamagedLog(t *testing.T) {
	b := newBus(t)
	damaged := newMissionWriter(t, b, "damaged", "", 1)
	intact := newMissionWriter(t, b, "intact", "", 2)
	damaged.runSteps(5)
	intact.runSteps(5)
	checkError(t, b.DeleteRecords(t.Context(), damaged.positions[1:2]))
	results := map[string]*Replayed[int]{}
	countEvents := func(replayed *Replayed[int], events []mission.Event) { replayed.Collected += len(events) }
	checkError(t, ReplayAll(t.Context(), b, []mission.Summary{{ID: "damaged"}, {ID: "deleted"}, {ID: "intact"}}, countEvents, func(replayed *Replayed[int]) error {
		results[replayed.Summary.ID] = replayed
		return nil
	}))
	if len(results) != 2 || results["damaged"].Err == nil || results["intact"].Err != nil {
		t.Fatalf("results = %+v, expected one damaged and one intact mission", results)
	}
	if actual := int64(results["intact"].Collected); actual != intact.machine.Seq {
		t.Errorf("event count = %d, expected %d", actual, intact.machine.Seq)
	}
}
