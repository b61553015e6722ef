package backup

import (
	"bytes"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/muster/muster/shared/bus"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTestBus(t *testing.T) *bus.Bus {
	t.Helper()
	b, err := bus.OpenEmbedded(t.Context(), t.TempDir())
	requireNoError(t, err)
	t.Cleanup(b.Close)
	requireNoError(t, b.CreateStreams(t.Context()))
	return b
}

func writeArchive(t *testing.T, source *bus.Bus) *bytes.Reader {
	t.Helper()
	var archive bytes.Buffer
	_, err := Write(t.Context(), source, &archive, 1)
	requireNoError(t, err)
	return bytes.NewReader(archive.Bytes())
}

// failingArchive is truncated on its second read, as when a disk or a connection fails during a restore.
type failingArchive struct {
	*bytes.Reader
	seekCount int
}

func (f *failingArchive) Seek(offset int64, whence int) (int64, error) {
	f.seekCount++
	if f.seekCount == 2 {
		half := make([]byte, f.Size()/2)
		_, _ = f.ReadAt(half, 0)
		f.Reset(half)
	}
	return f.Reader.Seek(offset, whence)
}

func TestInterruptedRestoreIsMarkedAndCanBeRepeated(t *testing.T) {
	source := openTestBus(t)
	ctx := t.Context()
	largeRecord := make([]byte, 2<<20)
	_, _ = rand.Read(largeRecord)
	first, err := source.Append(ctx, "m", 0, []byte("small"), []byte("{}"))
	requireNoError(t, err)
	_, err = source.Append(ctx, "m", first, largeRecord, []byte("{}"))
	requireNoError(t, err)

	target := openTestBus(t)
	_, err = Restore(ctx, target, &failingArchive{Reader: writeArchive(t, source)}, 1)
	if err == nil || !errors.Is(target.CheckRestoreComplete(ctx), bus.ErrRestoreIncomplete) {
		t.Fatalf("an interrupted restore is not marked as incomplete (error: %v)", err)
	}
	_, err = Restore(ctx, target, writeArchive(t, source), 1)
	requireNoError(t, errors.Join(err, target.CheckRestoreComplete(ctx)))
	end, _, err := target.GetLogEnd(ctx, "m")
	requireNoError(t, err)
	var records [][]byte
	requireNoError(t, target.ReadLog(ctx, "m", 0, func(position bus.Position, record []byte) (bool, error) {
		records = append(records, record)
		return position == end, nil
	}))
	if len(records) != 2 || string(records[0]) != "small" || !bytes.Equal(records[1], largeRecord) {
		t.Errorf("the %d restored records differ from the 2 originals", len(records))
	}
}

func TestTruncatedLogStaysTruncatedAfterRestore(t *testing.T) {
	source := openTestBus(t)
	ctx := t.Context()
	for _, mission := range []string{"intact", "truncated"} {
		_, err := source.Append(ctx, mission, 0, []byte("first"), []byte("{}"))
		requireNoError(t, err)
	}
	requireNoError(t, source.InvalidateLog(ctx, "truncated", []byte("{}")))

	target := openTestBus(t)
	contents, err := Restore(ctx, target, writeArchive(t, source), 1)
	requireNoError(t, errors.Join(err, target.CheckTruncation(ctx, "intact")))
	if expected := (Contents{Records: 2}); contents != expected {
		t.Errorf("Restore returned %+v, expected %+v", contents, expected)
	}
	if err := target.CheckTruncation(ctx, "truncated"); !errors.Is(err, bus.ErrDamaged) {
		t.Errorf("CheckTruncation returned %v, expected ErrDamaged", err)
	}
}
