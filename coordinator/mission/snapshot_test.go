package mission

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/spec"
)

// restoreMission takes a snapshot after the first recordCount records of the log, restores it, and replays the rest.
func (h *testHarness) restoreMission(recordCount int) *Mission {
	original := &Mission{}
	h.replayRecords(original, h.log[:recordCount])
	data, err := original.MarshalSnapshot()
	if err != nil {
		h.t.Fatalf("MarshalSnapshot at event %d: %v", original.Seq, err)
	}
	restored, err := UnmarshalSnapshot(data)
	if err != nil {
		h.t.Fatalf("UnmarshalSnapshot at event %d: %v", original.Seq, err)
	}
	if !reflect.DeepEqual(restored, original) {
		h.t.Fatalf("the snapshot at event %d differs from the replayed state", original.Seq)
	}
	h.replayRecords(restored, h.log[recordCount:])
	return restored
}

// checkSnapshots checks, at a few random points of the log, that a snapshot plus the later records equals the live state.
func (d *randomDriver) checkSnapshots() {
	for range 3 {
		recordCount := rapid.IntRange(1, len(d.log)).Draw(d.rt, "records in the snapshot")
		if !reflect.DeepEqual(d.restoreMission(recordCount), d.machine.Mission) {
			d.rt.Fatalf("the snapshot after record %d, plus the later records, differs from the live state", recordCount)
		}
	}
}

// A new field of plain data is part of the snapshot without further work. This test fails for the two kinds of
// field that are not: one that is tagged as omitted, and a reference to a Task, a Repo or a Job, which the
// encoding would turn into a copy.
func TestSnapshotCoversEveryField(t *testing.T) {
	owningFields := []string{"Mission.Tasks", "Mission.Jobs", "Mission.Repos"}
	// These are the fields that snapshot.restoreLinks sets.
	expected := []string{
		"Job.Repo", "Job.Task", "Mission.tasksByID", "Repo.Landed", "Repo.dependencies", "Rollback.Tasks",
		"Task.BlockedOn", "Task.Deps", "Task.Job", "Task.Parent", "Task.Repo", "Task.dependents",
	}
	var omitted []string
	var visitType func(fieldName string, fieldType reflect.Type)
	visitType = func(fieldName string, fieldType reflect.Type) {
		switch fieldType.Kind() {
		case reflect.Map:
			visitType(fieldName, fieldType.Key())
			visitType(fieldName, fieldType.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			visitType(fieldName, fieldType.Elem())
		case reflect.Struct:
			isEntity := slices.Contains([]reflect.Type{reflect.TypeFor[Task](), reflect.TypeFor[Repo](), reflect.TypeFor[Job]()}, fieldType)
			if isEntity && !slices.Contains(owningFields, fieldName) {
				t.Fatalf("%s refers to a %s: store its ID, or tag the field `binary:\"-\"` and add it to snapshot.go", fieldName, fieldType.Name())
			}
			for field := range fieldType.Fields() {
				if name := fieldType.Name() + "." + field.Name; field.Tag.Get("binary") == "-" {
					omitted = append(omitted, name)
				} else {
					visitType(name, field.Type)
				}
			}
		}
	}
	visitType("", reflect.TypeFor[Mission]())
	slices.Sort(omitted)
	if !slices.Equal(omitted, expected) {
		t.Errorf("the encoding omits %v, but snapshot.restoreLinks restores %v", omitted, expected)
	}
}

func TestInvalidSnapshotIsRefused(t *testing.T) {
	m := newHarness(t, gatedSettings, nil, newCommandTask("A")).machine.Mission
	valid, err := m.MarshalSnapshot()
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string][]byte{"no data": nil, "truncated data": valid[:len(valid)/2]}
	for name, s := range map[string]*snapshot{
		"another version": {version: SnapshotVersion + 1, mission: &Mission{}},
		"missing links":   {version: SnapshotVersion, mission: m},
	} {
		inputs[name], err = binarycodec.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, data := range inputs {
		if _, err := UnmarshalSnapshot(data); err == nil {
			t.Errorf("a snapshot with %s was accepted", name)
		}
	}
}

// BenchmarkSnapshot measures the time that a command takes to open a mission of 10,000 landed tasks.
func BenchmarkSnapshot(b *testing.B) {
	tasks := make([]spec.Task, 10_000)
	for i := range tasks {
		tasks[i] = newCommandTask(fmt.Sprint("task-", i), fmt.Sprintf("src/file%d.go", i))
	}
	h := newHarness(b, spec.Settings{}, nil, tasks...)
	h.keepLog = false
	runOnOneSlot(h, time.Second)
	data, err := h.machine.MarshalSnapshot()
	b.Run("marshal", func(b *testing.B) {
		for b.Loop() {
			_, err = h.machine.MarshalSnapshot()
		}
		b.ReportMetric(float64(len(data)), "bytes")
	})
	b.Run("unmarshal", func(b *testing.B) {
		for b.Loop() {
			_, err = UnmarshalSnapshot(data)
		}
	})
	b.Run("adopt", func(b *testing.B) {
		for b.Loop() {
			Adopt(h.now, h.machine.Mission, "pool")
		}
	})
	b.Run("adopt and rank", func(b *testing.B) {
		for b.Loop() {
			Adopt(h.now, h.machine.Mission, "pool").dispatcher.rankDeferredTasks()
		}
	})
	if err != nil {
		b.Fatal(err)
	}
}
