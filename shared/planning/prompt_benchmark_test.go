package planning

import (
	"fmt"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

// BenchmarkPromptOfALargeRepository renders the prompt for 100,000 files, from a store with empty caches.
func BenchmarkPromptOfALargeRepository(b *testing.B) {
	const fileCount = 100_000
	for _, directoryCount := range []int{1, 2500} {
		b.Run(fmt.Sprint("directories=", directoryCount), func(b *testing.B) {
			directory, base := gittest.NewRepository(b, "sha1")
			openStore := func() *store.Store {
				gitStore, err := store.Open(directory+"/.git", base)
				gittest.RequireNoError(b, err)
				return gitStore
			}
			edits := make([]git.Edit, fileCount)
			for i := range edits {
				edits[i] = git.Edit{Path: fmt.Sprintf("m%d/p%d/file%d.go", i%directoryCount/50, i%directoryCount, i), Mode: git.ModeRegular}
			}
			gitStore := openStore()
			tree, err := gitStore.ApplyEdits(base, edits)
			gittest.RequireNoError(b, err)
			gitStore.Close()
			commit := gittest.RunShell(b, directory, "git commit-tree -m large -p HEAD "+tree)
			for b.Loop() {
				gitStore := openStore()
				files, err := gitStore.OpenFS(commit)
				gittest.RequireNoError(b, err)
				prompt, err := RenderPrompt(b.Context(), Input{Files: files, CommitLog: gitStore.OpenCommitLog(nil, base, commit)})
				gittest.RequireNoError(b, err)
				b.ReportMetric(float64(len(prompt.System)), "bytes")
				gitStore.Close()
			}
		})
	}
}
