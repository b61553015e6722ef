package store

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

// Git applies the same edits to an index. The paths make files and directories replace each other.
func TestPatchAndDiffAgreeWithGit(t *testing.T) {
	paths := []string{"a", "a/b", "a/b/c", "d", "d/a", "d-", "d.x", "d.x/a", "d0", "é"}
	for _, format := range []string{"sha1", "sha256"} {
		objects, parent := newStore(t, format)
		random := rand.New(rand.NewPCG(1, 1))
		for step := range 30 {
			edit := git.Edit{Path: paths[random.IntN(len(paths))], Mode: git.ModeRegular, Content: fmt.Append(nil, step)}
			script := fmt.Sprintf("git update-index --add --replace --cacheinfo 100644,$(printf %d | git hash-object --stdin),%s", step, edit.Path)
			if random.IntN(3) == 0 {
				edit = git.Edit{Path: edit.Path}
				script = "git rm -qrf --cached --ignore-unmatch " + edit.Path
			}
			tree, err := objects.ApplyEdits(parent, []git.Edit{edit})
			gittest.RequireNoError(t, err)
			gittest.AssertEqual(t, tree, gittest.RunShell(t, filepath.Dir(objects.dir), script+" && git write-tree"))

			commit, err := objects.WriteCommit(Commit{Tree: tree, Parent: parent}, Signature{Name: "T", Time: time.Unix(0, 0)}, "m\n")
			gittest.RequireNoError(t, err)
			deltas, err := objects.DiffCommits(parent, commit)
			gittest.RequireNoError(t, err)
			var changed []string
			for _, delta := range deltas {
				changed = append(changed, delta.Path)
			}
			gittest.AssertEqual(t, strings.Join(changed, "\n"), gittest.RunShell(t, objects.dir, "git -c core.quotePath=false diff-tree -r --name-only "+parent+" "+commit))
			parent = commit
		}
		gittest.RequireNoError(t, Check(t.Context(), objects.dir))
	}
}
