package worktree

import (
	"crypto/sha1"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git/gittest"
)

func TestParseIndexRejectsOtherVersionsAndTruncatedEntries(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, base)
	data := w.entries.encode(objects.Format())
	content := data[:len(data)-sha1.Size]
	for length := range len(content) {
		if _, err := parseIndex(content[:length], sha1.Size); err == nil {
			t.Fatalf("an index truncated to %d of %d bytes was accepted", length, len(content))
		}
	}
	runGit(t, w.runner, "update-index", "--index-version=4")
	if err := w.loadIndex(); !errors.Is(err, errIndexFormat) {
		t.Errorf("loadIndex returned %v for version 4, expected %v", err, errIndexFormat)
	}
}

// With a coarse file system clock, a file can change after it was indexed and keep all of its stat data.
func TestScanComparesContentOfRacyFile(t *testing.T) {
	objects, base := newStore(t, "sha1")
	w := newWorktree(t, objects, base)
	path := filepath.Join(w.dir, "a")
	gittest.RequireNoError(t, os.WriteFile(path, []byte("TEXT OF A\n"), 0))
	var stat unix.Stat_t
	gittest.RequireNoError(t, unix.Lstat(path, &stat))
	gittest.RequireNoError(t, w.entries.updateEntry("a", w.entries.findEntry("a").entry(), &stat))
	gittest.RequireNoError(t, os.Chtimes(w.indexPath, time.Time{}, time.Unix(stat.Ctim.Unix())))
	modified, _, err := w.scanTrackedFiles()
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, modified, []string{"a"})
}
