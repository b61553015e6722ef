package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (h *testHarness) getFirstBlockPath(stream string) string {
	return h.getStatePath("jetstream/$G/streams", stream, "msgs/1.blk")
}

func rewriteFile(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	requireNoError(t, os.Chmod(path, 0o600))
	requireNoError(t, os.WriteFile(path, change(content), 0o600))
}

// listMirrorObjects returns the paths of the loose objects and packs in the user's mirrors.
func (h *testHarness) listMirrorObjects() []string {
	var paths []string
	_ = filepath.WalkDir(h.getStatePath("mirrors"), func(path string, entry fs.DirEntry, err error) error { // there may be no mirror yet
		if err == nil && entry.Type().IsRegular() && strings.Contains(path, "/objects/") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
