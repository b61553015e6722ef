package eventlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/shared/bus"
)

func TestSnapshotPlusTailEqualsFullReplay(t *testing.T) {
	b := newBus(t)
	var writers []*missionWriter
	for seed := range uint64(3) {
		writers = append(writers, newMissionWriter(t, b, fmt.Sprint("m", seed), "", seed))
		writers[seed].checkOpen(0)
	}
	// The missions alternate, so that their records are interleaved in the stream.
	for range 10 {
		for _, w := range writers {
			seq := w.writeSnapshot()
			w.checkOpen(seq)
			w.runSteps(w.random.IntN(25))
			w.checkOpen(seq)
		}
	}
}

// rewriteSection replaces the stored section with what change makes of its header and payload.
func (w *missionWriter) rewriteSection(name string, change func(*sectionHeader, []byte) []byte) {
	data, err := w.bus.GetSnapshot(w.ctx, w.id, name)
	checkError(w.t, err)
	header, payload, err := decodeSection(data)
	checkError(w.t, err)
	payload = change(&header, payload)
	data, err = encodeSection(header, payload)
	checkError(w.t, err)
	checkError(w.t, w.bus.PutSnapshot(w.ctx, w.id, name, data))
}

func TestUnusableSnapshotCausesFullReplay(t *testing.T) {
	b := newBus(t)
	other := newMissionWriter(t, b, "other", "", 2)
	other.writeSnapshot()
	for name, invalidate := range map[string]func(*missionWriter){
		"lost": func(w *missionWriter) {
			objects, err := b.ListSnapshots(w.ctx)
			checkError(w.t, err)
			for _, object := range objects {
				if object.Name == w.id+"/state" {
					checkError(w.t, b.DeleteObject(w.ctx, object))
				}
			}
		},
		"empty": func(w *missionWriter) { checkError(w.t, b.PutSnapshot(w.ctx, w.id, "events", nil)) },
		"bit-flip": func(w *missionWriter) {
			data, err := b.GetSnapshot(w.ctx, w.id, "events")
			checkError(w.t, err)
			data[len(data)-4] ^= 1
			checkError(w.t, b.PutSnapshot(w.ctx, w.id, "events", data))
		},
		"undecodable": func(w *missionWriter) {
			w.rewriteSection("state", func(_ *sectionHeader, payload []byte) []byte { return payload[:len(payload)/2] })
		},
		"other-version": func(w *missionWriter) {
			w.rewriteSection("state", func(header *sectionHeader, payload []byte) []byte {
				header.Version = "0"
				return payload
			})
		},
		"other-mission": func(w *missionWriter) {
			data, err := b.GetSnapshot(w.ctx, other.id, "state")
			checkError(w.t, err)
			checkError(w.t, b.PutSnapshot(w.ctx, w.id, "state", data))
		},
		"partly-replaced": func(w *missionWriter) {
			_, err := WriteSnapshot(w.ctx, b, w.id)
			checkError(w.t, err)
		},
		"other-record": func(w *missionWriter) {
			for _, name := range []string{"state", "events"} {
				w.rewriteSection(name, func(header *sectionHeader, payload []byte) []byte {
					header.Checkpoint.RecordChecksum++
					return payload
				})
			}
		},
		"log-cut-back": func(w *missionWriter) {
			checkError(w.t, b.DeleteRecords(w.ctx, w.positions[2:]))
			checkError(w.t, b.RevalidateLog(w.ctx, w.id, w.positions[1], []byte("{}")))
		},
		"log-recreated": func(w *missionWriter) {
			checkError(w.t, b.DeleteLog(w.ctx, w.id, w.getEnd()))
			newMissionWriter(w.t, b, w.id, "", 3).runSteps(20)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newMissionWriter(t, b, name, "", 1)
			w.runSteps(10)
			w.writeSnapshot()
			w.runSteps(5)
			invalidate(w)
			w.checkOpen(0)
			w.checkOpen(w.writeSnapshot())
		})
	}
}

func TestSnapshotDoesNotHideLogDamage(t *testing.T) {
	b := newBus(t)
	isDiscontinuous := func(err error) bool { return errors.As(err, new(*DiscontinuityError)) }
	for name, test := range map[string]struct {
		damage     func(*missionWriter) error
		isExpected func(error) bool
	}{
		"record-before-snapshot": {func(w *missionWriter) error { return b.DeleteRecords(w.ctx, w.positions[2:3]) }, isDiscontinuous},
		"record-in-tail": {
			func(w *missionWriter) error {
				return b.DeleteRecords(w.ctx, []bus.Position{w.positions[len(w.positions)-2]})
			},
			isDiscontinuous,
		},
		"last-record": {
			func(w *missionWriter) error {
				return errors.Join(b.RevalidateLog(w.ctx, w.id, w.getEnd(), []byte("{}")), b.DeleteRecords(w.ctx, []bus.Position{w.getEnd()}))
			},
			func(err error) bool { return errors.Is(err, bus.ErrDamaged) },
		},
		"record-object": {
			func(w *missionWriter) error {
				objects, err := b.ListObjects(w.ctx)
				for _, object := range objects {
					if object.Mission == w.id {
						err = errors.Join(err, b.DeleteObject(w.ctx, object))
					}
				}
				return err
			},
			func(err error) bool { return errors.Is(err, bus.ErrNotFound) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newMissionWriter(t, b, name, strings.Repeat("x", 1<<20), 1)
			w.runSteps(10)
			seq := w.writeSnapshot()
			w.runSteps(10)
			w.checkOpen(seq)
			checkError(t, test.damage(w))
			if _, err := Open(w.ctx, b, w.id); !test.isExpected(err) {
				t.Errorf("Open returned %v", err)
			}
			if err := LoadProjection(w.ctx, b, w.id, &eventList{}); !test.isExpected(err) {
				t.Errorf("LoadProjection returned %v", err)
			}
		})
	}
}

func TestCorruptSnapshotFileIsNotReportedAsDamage(t *testing.T) {
	directory := t.TempDir()
	w := newMissionWriter(t, openBus(t, directory), "m", "", 1)
	w.runSteps(10)
	w.writeSnapshot()
	w.bus.Close()
	path := filepath.Join(directory, "jetstream/$G/streams/OBJ_MUSTER_SNAPSHOTS/msgs/1.blk")
	block, err := os.ReadFile(path)
	checkError(t, err)
	block[200] ^= 0xff
	checkError(t, os.Chmod(path, 0o600))
	checkError(t, os.WriteFile(path, block, 0o600))

	w.bus = openBus(t, directory)
	defer w.bus.Close()
	checkError(t, w.bus.VerifyFiles(w.ctx))
	w.checkOpen(0)
	if reports := w.bus.ListDamageReports(); len(reports) > 0 {
		t.Errorf("damage reports = %v, expected none", reports)
	}
	// Backups and `muster doctor` cover only the objects that ListObjects returns.
	w.checkOpen(w.writeSnapshot())
	if objects, err := w.bus.ListObjects(w.ctx); err != nil || len(objects) > 0 {
		t.Errorf("ListObjects returned %v and %v, expected no object", objects, err)
	}
}
