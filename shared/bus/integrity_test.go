package bus

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const recordsPerMission = 20

func openTestDirectory(t *testing.T, dir string) *Bus {
	t.Helper()
	b, err := OpenEmbedded(t.Context(), dir)
	requireNoError(t, err)
	t.Cleanup(b.Close)
	requireNoError(t, b.CreateStreams(t.Context()))
	return b
}

func appendRecords(t *testing.T, b *Bus, missions ...string) {
	t.Helper()
	for _, mission := range missions {
		var position Position
		for i := range recordsPerMission {
			var err error
			position, err = b.Append(t.Context(), mission, position, bytes.Repeat([]byte{'x'}, 1000), fmt.Appendf(nil, `{"index":%d}`, i))
			requireNoError(t, err)
		}
	}
}

func countRecords(t *testing.T, b *Bus, mission string) (count int) {
	t.Helper()
	requireNoError(t, b.ReadLogs(t.Context(), []string{mission}, func(string, Position, []byte, error) { count++ }))
	return count
}

func streamFile(dir, stream, file string) string {
	return filepath.Join(dir, "jetstream/$G/streams", stream, file)
}

// corruptFile replaces a file's content in place, and returns the new content.
func corruptFile(t *testing.T, path string, corrupt func([]byte) []byte) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	content = corrupt(content)
	requireNoError(t, os.WriteFile(path, content, 0o600))
	return content
}

func zeroPage(content []byte) []byte {
	clear(content[8192 : 8192+4096])
	return content
}

func flipMiddleByte(content []byte) []byte {
	content[len(content)/2] ^= 0xff
	return content
}

func checkQuarantined(t *testing.T, b *Bus, name string, expected []byte) {
	t.Helper()
	reports := b.ListDamageReports()
	if len(reports) != 1 || reports[0].Acknowledged {
		t.Fatalf("expected one open report, got %+v", reports)
	}
	kept, err := os.ReadFile(filepath.Join(reports[0].Directory, name))
	requireNoError(t, err)
	if !bytes.Equal(kept, expected) {
		t.Errorf("the quarantined %s has %d bytes that differ from the original's %d", name, len(kept), len(expected))
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

func TestCorruptFileIsQuarantinedAndIntactRecordsSurvive(t *testing.T) {
	for name, test := range map[string]struct {
		file    string
		corrupt func([]byte) []byte
		// minFirstCount is the least number of the first mission's records that must survive.
		minFirstCount int
	}{
		"zeroed page":  {"msgs/1.blk", zeroPage, recordsPerMission - 5},
		"flipped byte": {"msgs/1.blk", func(content []byte) []byte { content[5000] ^= 0xff; return content }, recordsPerMission - 1},
		"metadata":     {"meta.inf", func(content []byte) []byte { return content[:len(content)/2] }, recordsPerMission},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := openTestDirectory(t, dir)
			appendRecords(t, b, "first", "later")
			b.Close()
			corrupted := corruptFile(t, streamFile(dir, logStream, test.file), test.corrupt)

			b = openTestDirectory(t, dir)
			checkQuarantined(t, b, filepath.Base(test.file), corrupted)
			if count := countRecords(t, b, "first"); count < test.minFirstCount {
				t.Errorf("the damaged mission has %d records, expected at least %d", count, test.minFirstCount)
			}
			if count := countRecords(t, b, "later"); count != recordsPerMission {
				t.Errorf("the intact mission has %d of %d records", count, recordsPerMission)
			}
			appendRecords(t, b, "new")
		})
	}
}

func TestTruncatedLogIsDetectedAlsoAfterRestore(t *testing.T) {
	dir := t.TempDir()
	block := streamFile(dir, logStream, "msgs/1.blk")
	b := openTestDirectory(t, dir)
	appendRecords(t, b, "intact")
	position, err := b.Append(t.Context(), "partial", 0, []byte("first"), []byte("{}"))
	requireNoError(t, err)
	boundary, err := os.Stat(block)
	requireNoError(t, err)
	_, err = b.Append(t.Context(), "partial", position, []byte("second"), []byte("{}"))
	requireNoError(t, err)
	appendRecords(t, b, "removed")
	b.Close()
	requireNoError(t, os.Truncate(block, boundary.Size())) // every remaining record is valid

	b = openTestDirectory(t, dir)
	restored := openTestDirectory(t, t.TempDir())
	requireNoError(t, restored.BeginImport(t.Context()))
	requireNoError(t, b.Export(t.Context(), func(entry Entry) error { return restored.Import(t.Context(), entry) }))
	requireNoError(t, restored.FinishImport(t.Context()))
	for _, b := range []*Bus{b, restored} {
		marks, err := b.ListTruncations(t.Context())
		requireNoError(t, err)
		if len(marks) != 2 || marks[0].Mission != "partial" || marks[1].Mission != "removed" {
			t.Errorf("the truncated missions are %+v", marks)
		}
		err = b.ReadLog(t.Context(), "partial", 0, func(Position, []byte) (bool, error) { return true, nil })
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("reading a truncated log returned %v", err)
		}
		_, err = b.Append(t.Context(), "removed", 0, []byte("again"), []byte("{}"))
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("starting a lost log again returned %v", err)
		}
	}
}

func TestInterruptedWriteAndRemovedMissionAreNotDamage(t *testing.T) {
	dir := t.TempDir()
	b := openTestDirectory(t, dir)
	appendRecords(t, b, "removed", "kept")
	requireNoError(t, b.DeleteLog(t.Context(), "removed", recordsPerMission))
	b.Close()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "server.json"), nil, 0o600)) // as after a kill
	corruptFile(t, streamFile(dir, logStream, "msgs/1.blk"), func(content []byte) []byte { return append(content, content[:100]...) })

	b = openTestDirectory(t, dir)
	if reports := b.ListDamageReports(); len(reports) != 1 || !reports[0].Acknowledged {
		t.Errorf("expected one report that needs no action, got %+v", reports)
	}
	marks, err := b.ListTruncations(t.Context())
	if len(marks) > 0 || err != nil || countRecords(t, b, "removed") != 0 || countRecords(t, b, "kept") != recordsPerMission {
		t.Errorf("the missions changed: truncations %+v, error %v", marks, err)
	}
}

func TestCorruptionUnderRunningServerIsSalvaged(t *testing.T) {
	for name, detect := range map[string]func(*testing.T, *Bus){
		"by verification": func(t *testing.T, b *Bus) { requireNoError(t, b.VerifyFiles(t.Context())) },
		"by the server": func(t *testing.T, b *Bus) {
			_, _, _ = b.GetLogEnd(t.Context(), "first") // loads the block
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := openTestDirectory(t, dir)
			appendRecords(t, b, "first", "later")
			b.Close()
			b = openTestDirectory(t, dir) // with no block in the server's cache
			corrupted := corruptFile(t, streamFile(dir, logStream, "msgs/1.blk"), zeroPage)
			reconnected := b.Reconnected()
			detect(t, b)
			checkQuarantined(t, b, "1.blk", corrupted)
			<-reconnected
			if count := countRecords(t, b, "later"); count != recordsPerMission {
				t.Errorf("the intact mission has %d of %d records", count, recordsPerMission)
			}
		})
	}
}

func TestPackWithLostChunkCountsAsMissing(t *testing.T) {
	dir := t.TempDir()
	b := openTestDirectory(t, dir)
	content := make([]byte, 100<<10)
	rand.Read(content)
	base := Pack{Repo: "repo", Commit: "base"}
	requireNoError(t, b.PutPack(t.Context(), base, bytes.NewReader(content)))
	requireNoError(t, b.PutPack(t.Context(), Pack{Repo: "repo", Commit: "child", After: "base", Depth: 1}, bytes.NewReader([]byte("delta"))))
	b.Close()
	corruptFile(t, streamFile(dir, packsBucket.getStreamName(), "msgs/1.blk"), flipMiddleByte)

	b = openTestDirectory(t, dir)
	for _, commit := range []string{"base", "child"} {
		if _, err := b.FindPack(t.Context(), "repo", commit); !errors.Is(err, ErrNotFound) || !errors.Is(err, ErrDamaged) {
			t.Errorf("FindPack(%s) returned %v", commit, err)
		}
	}
	objects, err := b.ListObjects(t.Context())
	requireNoError(t, err)
	for _, o := range objects {
		if o.Incomplete != (o.Name == "repo/base") {
			t.Errorf("Incomplete is %v for %s", o.Incomplete, o.Name)
		}
	}
	requireNoError(t, b.PutPack(t.Context(), base, bytes.NewReader(content)))
	_, err = b.FindPack(t.Context(), "repo", "child")
	requireNoError(t, err)
}

func TestCorruptCopiedFilesAreNotQuarantined(t *testing.T) {
	dir := t.TempDir()
	b := openTestDirectory(t, dir)
	secret := make([]byte, 10<<10)
	rand.Read(secret)
	requireNoError(t, b.putCompressed(t.Context(), copiesBucket, "mission/repo", secret))
	b.Close()
	corruptFile(t, streamFile(dir, copiesBucket.getStreamName(), "msgs/1.blk"), flipMiddleByte)

	b = openTestDirectory(t, dir)
	if _, err := b.GetCopies(t.Context(), "mission", "repo"); !errors.Is(err, ErrNotFound) {
		t.Errorf("reading the corrupt copy returned %v", err)
	}
	if _, err := os.Lstat(filepath.Join(dir, "damaged")); err == nil {
		t.Error("secrets were quarantined")
	}
}

func TestQueuesOfEndedCommandsAreDeleted(t *testing.T) {
	dir := t.TempDir()
	host := openTestDirectory(t, dir)
	ended := openTestDirectory(t, dir)
	killed := openTestDirectory(t, dir)
	running := openTestDirectory(t, dir)
	hasQueue := func(b *Bus) bool {
		usage, err := host.GetUsage(context.Background())
		requireNoError(t, err)
		return slices.ContainsFunc(usage.Streams, func(s StreamUsage) bool { return s.Name == b.newQueueConfig().Name })
	}
	ended.Close()
	if hasQueue(ended) {
		t.Error("a closed connection left its queue")
	}
	killed.conn.Close()
	waitUntil(t, "the killed command's queue is deleted", func() bool { return !hasQueue(killed) })
	if !hasQueue(running) || !hasQueue(host) {
		t.Error("the queue of a running command was deleted")
	}
}

func TestLogsWithoutMarksGetThemBeforeTheFirstAppend(t *testing.T) {
	b := openTestDirectory(t, t.TempDir())
	appendRecords(t, b, "old")
	requireNoError(t, b.conn.Flush())
	requireNoError(t, b.js.DeleteStream(t.Context(), markStream)) // as formats 1 and 2 stored it
	requireNoError(t, b.CreateStreams(t.Context()))
	mark, err := b.FindMark(t.Context(), "old")
	requireNoError(t, err)
	if mark == nil || mark.Position != recordsPerMission {
		t.Errorf("the mark is %+v, expected position %d", mark, recordsPerMission)
	}
}
