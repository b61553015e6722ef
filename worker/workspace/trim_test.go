package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTrimRemovesIdleWorkspacesThatAreTooManyOrTooOld(t *testing.T) {
	p := &Pool{stateDirectory: t.TempDir()}
	now := time.Now()
	var roots []string
	for i := range minRetainedWorkspaces + 3 {
		root := filepath.Join(p.stateDirectory, "work", "repo", fmt.Sprint("attempt-", i))
		requireNoError(t, os.MkdirAll(root, 0o700))
		requireNoError(t, os.WriteFile(root+".lock", nil, 0o600))
		requireNoError(t, os.Chtimes(root+".lock", time.Time{}, now.Add(-time.Duration(i)*time.Hour)))
		roots = append(roots, root)
	}
	busy := roots[len(roots)-1]
	lock := flock.New(busy + ".lock")
	requireNoError(t, lock.Lock())
	defer lock.Close()

	for _, step := range []struct {
		at                  time.Time
		minWorkspaces, kept int
	}{
		{now, initialRetainedWorkspaces, len(roots) - 1}, {now, minRetainedWorkspaces, minRetainedWorkspaces},
		{now.Add(retentionPeriod - 90*time.Minute), initialRetainedWorkspaces, 2},
	} {
		requireNoError(t, p.trimDirectories(step.at, step.minWorkspaces))
		var remaining []string
		for _, f := range ListDirectories(p.stateDirectory, Workspaces) {
			remaining = append(remaining, f.Path)
		}
		if expected := append(slices.Clone(roots[:step.kept]), busy); !slices.Equal(remaining, expected) {
			t.Errorf("left %v, expected %v", remaining, expected)
		}
	}
	if trash, _ := os.ReadDir(filepath.Join(p.stateDirectory, "trash")); len(trash) > 0 {
		t.Errorf("the trash still holds %v", trash)
	}
}

func TestDiskIsNearlyFull(t *testing.T) {
	for _, c := range []struct {
		free, total uint64
		full        bool
	}{{100 << 20, 100 << 30, true}, {1 << 30, 100 << 30, false}, {10 << 20, 64 << 20, false}, {1 << 20, 64 << 20, true}} {
		if err := checkFreeSpace("state", c.free, c.total); (err != nil) != c.full {
			t.Errorf("%d of %d bytes free: %v", c.free, c.total, err)
		}
	}
}
