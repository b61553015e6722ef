package coordinator_test

import (
	"fmt"
	"testing"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/shared/spec"
)

func (f *fixture) getSnapshotSeq(id string) int64 {
	f.t.Helper()
	reader, err := eventlog.Open(f.ctx, f.bus, id)
	checkError(f.t, err)
	return reader.SnapshotSeq
}

// submitLargeMission submits a mission whose first record has enough events for a snapshot.
func (f *fixture) submitLargeMission() string {
	var tasks []spec.Task
	for i := range 1000 {
		tasks = append(tasks, spec.Task{ID: fmt.Sprint("T", i), Title: "Title", Run: "true"})
	}
	return f.submitTasks("large", tasks)
}

func TestOwnerWritesSnapshotWhileServing(t *testing.T) {
	f := newFixture(t)
	f.startCoordinator()
	id := f.submitLargeMission()
	f.waitUntil("a snapshot is written", func() bool { return f.getSnapshotSeq(id) > 0 })
}

func TestSnapshotLifecycle(t *testing.T) {
	f := newFixture(t)
	first := f.startCoordinator()
	small := f.submitMission("small")
	large := f.submitLargeMission()
	first.Stop()
	if seq := f.getSnapshotSeq(small); seq != 0 {
		t.Errorf("the small mission has a snapshot at event %d, expected none", seq)
	}
	expected := int64(len(f.listEvents(large)))
	if actual := f.getSnapshotSeq(large); actual != expected {
		t.Errorf("snapshot seq after Stop = %d, expected %d", actual, expected)
	}

	// An owner that could not use the snapshot would replace it.
	second := f.startCoordinator()
	checkError(t, <-f.raiseBudget(large, "request"))
	second.Stop()
	if actual := f.getSnapshotSeq(large); actual != expected {
		t.Errorf("snapshot seq after one request = %d, expected %d", actual, expected)
	}

	end, _, err := f.bus.GetLogEnd(f.ctx, large)
	checkError(t, err)
	checkError(t, f.bus.DeleteLog(f.ctx, large, end))
	checkError(t, (&maintenance.GarbageCollection{}).Run(f.ctx, f.bus))
	if snapshots, err := f.bus.ListSnapshots(f.ctx); err != nil || len(snapshots) > 0 {
		t.Errorf("after gc, ListSnapshots returned %v and %v, expected no snapshot", snapshots, err)
	}
}
