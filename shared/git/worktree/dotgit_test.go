package worktree

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

// fixedHistory is an Exchange that has a history and no LFS objects.
type fixedHistory struct {
	git.Exchange
	history *git.History
}

func (f fixedHistory) GetHistory(string) *git.History { return f.history }

func BenchmarkWriteDotGit(b *testing.B) {
	dir := b.TempDir()
	base := gittest.RunShell(b, dir, "git init -q && git -c user.name=T -c user.email=t@example.com commit -qm base --allow-empty && git rev-parse HEAD")
	objects, err := store.Open(filepath.Join(dir, ".git"), base)
	gittest.RequireNoError(b, err)
	defer objects.Close()
	for _, tagCount := range []int{0, 5000} {
		history := &git.History{Base: base}
		for i := range tagCount {
			history.PackedRefs = fmt.Appendf(history.PackedRefs, "%s refs/tags/v1.%04d\n", base, i)
		}
		w := New(objects, b.TempDir(), filepath.Join(b.TempDir(), "index"))
		w.Exchange = fixedHistory{history: history}
		gittest.RequireNoError(b, w.Reset(b.Context(), base))
		for _, modified := range []bool{false, true} {
			b.Run(fmt.Sprintf("tags=%d/modified=%t", tagCount, modified), func(b *testing.B) {
				for b.Loop() {
					if modified {
						w.dotGit.stamps = nil
					}
					gittest.RequireNoError(b, w.WriteDotGit(base))
				}
			})
		}
	}
}
