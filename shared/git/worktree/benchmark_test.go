package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

// measureCPUTime returns the CPU time of the process and of its terminated children.
func measureCPUTime(b *testing.B) time.Duration {
	var total int64
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		gittest.RequireNoError(b, syscall.Getrusage(who, &usage))
		total += usage.Utime.Nano() + usage.Stime.Nano()
	}
	return time.Duration(total)
}

// BenchmarkEditAndReset measures a job that edits one file: collecting the edit, and resetting the worktree. The case
// "git" runs the fewest git commands that do the same, to show what the in-process index and scan save.
func BenchmarkEditAndReset(b *testing.B) {
	for _, fileCount := range []int{500, 10_000} {
		dir := b.TempDir()
		base := gittest.RunShell(b, dir, fmt.Sprintf(`git init -q && for d in $(seq %d); do mkdir $d; for f in $(seq 100); do echo $d $f > $d/$f; done; done &&
			git add -A && git -c gc.auto=0 commit -qm base && git rev-parse HEAD`, fileCount/100))
		objects, err := store.Open(filepath.Join(dir, ".git"), base)
		gittest.RequireNoError(b, err)
		b.Cleanup(objects.Close)
		w := newWorktree(b, objects, base)
		// Git hashes every file that has the same mtime, in seconds, as the index. Old mtimes exclude that startup cost.
		gittest.RunShell(b, w.dir, "find . -type f -exec touch -t 200001010000 {} +")
		_, err = w.runner.ReadOutput(b.Context(), "update-index", "--refresh")
		gittest.RequireNoError(b, err)
		gittest.RequireNoError(b, w.loadIndex())

		b.Run(fmt.Sprintf("files=%d/in-process", fileCount), func(b *testing.B) {
			benchmarkJob(b, w, func() {
				w.InvalidateStatus()
				_, err := w.CollectEdits(b.Context())
				gittest.RequireNoError(b, err)
				gittest.RequireNoError(b, w.Reset(b.Context(), base))
			})
		})
		b.Run(fmt.Sprintf("files=%d/git", fileCount), func(b *testing.B) {
			benchmarkJob(b, w, func() {
				_, err := w.runner.ReadList(b.Context(), "ls-files", "-z", "--modified", "--others", "--exclude-standard")
				gittest.RequireNoError(b, err)
				_, err = w.runner.ReadOutput(b.Context(), "read-tree", "--reset", "-u", base)
				gittest.RequireNoError(b, err)
			})
		})
	}
}

func benchmarkJob(b *testing.B, w *Worktree, collectAndReset func()) {
	start := measureCPUTime(b)
	for b.Loop() {
		gittest.RequireNoError(b, os.WriteFile(filepath.Join(w.dir, "1", "1"), []byte("edited"), 0o644))
		collectAndReset()
	}
	b.ReportMetric((measureCPUTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
}
