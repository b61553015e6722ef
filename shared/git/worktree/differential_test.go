package worktree

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/git/store"
)

var seed = flag.Uint64("seed", 1, "the seed of the differential tests")

// After any command, CollectEdits must produce the tree that git add would, and Reset a directory that git reports as
// clean. Edits that keep a file's size are detectable only by timestamp.
func TestWorktreeAgreesWithGit(t *testing.T) {
	common := []string{"echo %[2]d > %[1]s", "echo %[2]d > %[1]s", "echo %[2]d >> %[1]s", "true %[1]s %[2]d"}
	rare := []string{
		"rm -rf %[1]s # %[2]d", "chmod +x %[1]s # %[2]d", "rm -rf %[1]s; ln -s target%[2]d %[1]s", "rm -rf %[1]s; mkdir %[1]s; echo %[2]d > %[1]s/a",
		"rm -rf %[1]s; echo %[2]d > %[1]s", "mkdir -p empty/%[1]s%[2]d", "ln -f c %[1]s # %[2]d", "touch ignored # %[1]s %[2]d",
		"rm -rf d; mv d.x d; ln -s d d.x # %[1]s %[2]d", "git checkout -qb x%[2]d; git add %[1]s",
	}
	names := []string{"a", "b", "c", "d/a", "d/b", "d.x/a", "d-", "new", "d"}
	for _, format := range []string{"sha1", "sha256"} {
		objects, base := newStore(t, format)
		dir := t.TempDir()
		w := New(objects, dir, filepath.Join(t.TempDir(), "index"))
		random := rand.New(rand.NewPCG(*seed, uint64(len(format))))
		commits := []string{base}
		inPlaceResetCount := 0
		for step := range 120 {
			start := commits[max(0, len(commits)-1-random.IntN(3))]
			if step%15 == 0 {
				start = base
				commits = commits[:1]
			}
			gittest.RequireNoError(t, w.Reset(t.Context(), start))
			gittest.RequireNoError(t, w.WriteDotGit(base))
			if index, _ := os.ReadFile(w.indexPath); !strings.Contains(string(index), "TREE") { // only git writes this extension
				inPlaceResetCount++
			}
			script := common[random.IntN(len(common))]
			files := names[:7]
			if random.IntN(4) == 0 {
				script = rare[random.IntN(len(rare))]
				files = names
			}
			script = fmt.Sprintf(script, files[random.IntN(len(files))], random.IntN(10))
			// The expected tree comes from a copy of .git, with an initially empty index.
			expected := gittest.RunShell(t, dir, `cp -r .git ../reference; reference() { git --git-dir=../reference --work-tree=. "$@"; }
				reference status --porcelain; find . -type d -empty ! -path './.git/*'; reference read-tree HEAD; reference status --porcelain
				(`+script+"\n) 2>/dev/null; rm ../reference/index; reference add -A; reference write-tree; rm -rf ../reference")
			w.InvalidateStatus()
			if step%7 == 0 {
				continue // a gate run does not collect edits either
			}
			edits, err := w.CollectEdits(t.Context())
			gittest.RequireNoError(t, err)
			actual, err := objects.ApplyEdits(start, edits)
			gittest.RequireNoError(t, err)
			if actual != expected {
				t.Fatalf("%s, step %d: after %q the tree is %s, and git computes %s", format, step, script, actual, expected)
			}
			commit, err := objects.WriteCommit(store.Commit{Tree: actual, Parent: start}, store.Signature{Name: "T", Email: "t@example.com", Time: time.Unix(0, 0)}, "m\n")
			gittest.RequireNoError(t, err)
			commits = append(commits, commit)
		}
		if inPlaceResetCount < 30 {
			t.Errorf("only %d resets were in place", inPlaceResetCount)
		}
	}
}

// generateFiles returns files whose path lengths cover every amount of padding in an index entry.
func generateFiles(random *rand.Rand) []git.Edit {
	directories := []string{"", "d/", "d.x/", "d/é f/", strings.Repeat("long", 50) + "/"}
	var files []git.Edit
	for length := range 24 {
		path := directories[random.IntN(len(directories))] + strings.Repeat("n", length+1)
		mode := []git.Mode{git.ModeRegular, git.ModeExecutable}[random.IntN(2)]
		files = append(files, git.Edit{Path: path, Mode: mode, Content: []byte("0")})
	}
	return files
}

// mutateFile changes the file at path in a random way. Most ways keep its size, and one also keeps its mtime.
func mutateFile(random *rand.Rand, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return os.WriteFile(path, []byte("0"), 0o644)
	}
	sameSizeContent := bytes.Repeat([]byte{byte('0' + random.IntN(3))}, int(info.Size()))
	switch random.IntN(16) {
	case 0:
		return os.Remove(path)
	case 1:
		return os.Chmod(path, info.Mode()^0o111)
	case 2:
		return os.Chmod(path, info.Mode()^0o044)
	case 3:
		return errors.Join(os.Remove(path), os.WriteFile(path, sameSizeContent, info.Mode()))
	case 4, 5:
		return os.WriteFile(path, make([]byte, random.IntN(3)), 0)
	case 6, 7:
		return errors.Join(os.WriteFile(path, sameSizeContent, 0), os.Chtimes(path, info.ModTime(), info.ModTime()))
	default:
		return os.WriteFile(path, sameSizeContent, 0)
	}
}

func runGit(t *testing.T, runner git.Runner, args ...string) string {
	t.Helper()
	output, err := runner.ReadOutput(t.Context(), args...)
	gittest.RequireNoError(t, err)
	return output
}

// hashDirectoryWithGit returns the ID of the tree that git computes from the files of w, starting with an empty index.
func hashDirectoryWithGit(t *testing.T, w *Worktree) string {
	t.Helper()
	runner := w.objects.NewWorktreeRunner(w.dir, filepath.Join(t.TempDir(), "index"))
	runGit(t, runner, "add", "--all")
	return runGit(t, runner, "write-tree")
}

// requireIndexMatchesCommit checks the parsed entries and the index file of w against the tree that git reads.
func requireIndexMatchesCommit(t *testing.T, w *Worktree) {
	t.Helper()
	const format = "--format=%(objectmode) %(objectname) %(path)"
	expected := runGit(t, w.runner, "-c", "core.quotePath=false", "ls-tree", "-r", format, w.commit)
	if actual := runGit(t, w.runner, "-c", "core.quotePath=false", "ls-files", format); actual != expected {
		t.Fatalf("git reads the index as\n%s\nexpected\n%s", actual, expected)
	}
	var parsed []string
	for _, e := range w.entries {
		parsed = append(parsed, fmt.Sprintf("%o %s %s", e.mode(), e.entry().ID, e.path))
	}
	if actual := strings.Join(parsed, "\n"); actual != expected {
		t.Fatalf("the parsed index is\n%s\nexpected\n%s", actual, expected)
	}
	// Git lists a file whose stat data differs from its entry, even if the content is equal.
	if stale := runGit(t, w.runner, "diff-files", "--name-only"); stale != "" {
		t.Fatalf("git reports stale stat data for %q", stale)
	}
}

// The files are changed in-process right after a reset, which is often within one clock tick of the index's mtime.
func TestIndexAndScanAgreeWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*seed, uint64(len(format))))
			objects, base := newStore(t, format)
			files := generateFiles(random)
			commits := []string{commitEdits(t, objects, base, files...)}
			w := newWorktree(t, objects, commits[0])
			for step := range 60 {
				start := commits[max(0, len(commits)-1-random.IntN(3))]
				gittest.RequireNoError(t, w.Reset(t.Context(), start))
				if step%2 == 0 {
					requireIndexMatchesCommit(t, w)
				}
				for range random.IntN(4) {
					gittest.RequireNoError(t, mutateFile(random, filepath.Join(w.dir, files[random.IntN(len(files))].Path)))
				}
				w.InvalidateStatus()
				edits, err := w.CollectEdits(t.Context())
				gittest.RequireNoError(t, err)
				commit := commitEdits(t, objects, start, edits...)
				actual, err := objects.ReadCommit(commit)
				gittest.RequireNoError(t, err)
				if expected := hashDirectoryWithGit(t, w); actual.Tree != expected {
					t.Fatalf("seed %d, step %d: the edits give tree %s, and git computes %s", *seed, step, actual.Tree, expected)
				}
				commits = append(commits, commit)
			}
		})
	}
}
