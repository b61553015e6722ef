package commitbuilder

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// testRepo is a builder on a real repository.
type testRepo struct {
	*Builder
	t         *testing.T
	dir, base string
}

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTestRepo(t *testing.T, settings spec.Settings, files map[string]string) *testRepo {
	dir := t.TempDir()
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	checkError(t, os.CopyFS(dir, content))
	checkError(t, checkout.CreateRepository(t.Context(), dir, "Test", "test@example.com", "base"))
	head, err := os.ReadFile(filepath.Join(dir, ".git", "refs", "heads", "main"))
	checkError(t, err)
	base := strings.TrimSpace(string(head))
	gitStore, err := store.Open(filepath.Join(dir, ".git"), base)
	checkError(t, err)
	t.Cleanup(gitStore.Close)
	config := mission.Config{ID: "m", Target: mission.Target{Base: base, Settings: settings.WithDefaults()}, Author: mission.Identity{Name: "Test", Email: "test@example.com"}}
	return &testRepo{New(gitStore, config), t, dir, base}
}

func newFileEdit(path, content string) git.Edit {
	return git.Edit{Path: path, Mode: git.ModeRegular, Content: []byte(content)}
}
func newSymlinkEdit(path, target string) git.Edit {
	return git.Edit{Path: path, Mode: git.ModeSymlink, Content: []byte(target)}
}

func (r *testRepo) tryImport(start string, edits ...git.Edit) (*mission.Task, error) {
	archive, err := git.EncodeEdits(edits)
	checkError(r.t, err)
	task := &mission.Task{Spec: spec.Task{ID: "T", Title: "Title"}}
	task.Change, err = r.ImportChange(r.t.Context(), &task.Spec, start, start, archive, time.Unix(1e9, 0))
	return task, err
}

func (r *testRepo) mustImport(start string, edits ...git.Edit) *mission.Task {
	r.t.Helper()
	task, err := r.tryImport(start, edits...)
	checkError(r.t, err)
	return task
}

func (r *testRepo) mustMerge(task *mission.Task, onto string) mission.MergeResult {
	r.t.Helper()
	result, err := r.Merge(r.t.Context(), &mission.MergeRequest{Onto: onto, Task: task, Time: task.Change.Time})
	checkError(r.t, err)
	return result
}

func (r *testRepo) readFile(commit, path string) string {
	files, err := r.store.OpenFS(commit)
	checkError(r.t, err)
	content, _ := fs.ReadFile(files, path) // a missing file is empty
	return string(content)
}

func TestPathsOutsideTheRepositoryOrInGitAreRefused(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"a/f": ""})
	for _, edits := range [][]git.Edit{
		{newFileEdit("../x", "")}, {newFileEdit("a/../../x", "")}, {newFileEdit("/etc/x", "")}, {newFileEdit(".git/config", "")}, {newFileEdit("a/.GiT/hooks/x", "")},
		{newFileEdit(".git", "")}, {newFileEdit("git~1/x", "")}, {newFileEdit("a//x", "")},
		{newSymlinkEdit("l", "/etc")}, {newSymlinkEdit("l", "..")}, {newSymlinkEdit("a/l", "../../x")}, {newSymlinkEdit("l", ".GIT/config")}, {newSymlinkEdit("l", "l")},
		{newSymlinkEdit(".gitmodules", "a/f")}, {newFileEdit(`a\.git\x`, "")}, {newSymlinkEdit("l", "a/..")}, {newSymlinkEdit("a/up", ".."), newSymlinkEdit("l", "a/up/.git")},
	} {
		if _, err := r.tryImport(r.base, edits...); err == nil || job.AsFailure(err).Cause != job.CauseTaskFailed {
			t.Errorf("%s to %q returned %v", edits[len(edits)-1].Path, edits[len(edits)-1].Content, err)
		}
	}
	r.mustImport(r.base, newSymlinkEdit("a/l", "../a/f"), newSymlinkEdit("dangling", "missing"), newFileEdit(".gitignore", ""))
}

func TestPolicyIsCheckedAgainAfterAMerge(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"f": ""})
	start, err := r.store.ApplyEdits(r.base, []git.Edit{newSymlinkEdit("etc", "/etc")}) // the user's base commit may have such a symlink
	checkError(t, err)
	onto, err := r.writeCommit(store.Commit{Tree: start, Parent: r.base}, time.Unix(0, 0), "x")
	checkError(t, err)
	if result := r.mustMerge(r.mustImport(r.base, newSymlinkEdit("l", "etc/hostname")), onto); result.PolicyViolation == nil {
		t.Errorf("result = %+v, expected a policy violation", result)
	}
}

func TestApprovalReasons(t *testing.T) {
	text := strings.Repeat("a line\n", 20)
	files := map[string]string{"old": text, "dir/f": "x"}
	r := newTestRepo(t, spec.Settings{}, files)
	for expected, edits := range map[string][]git.Edit{
		"":                                {{Path: "old"}, newFileEdit("new", text+"more\n")},
		"deletes old":                     {{Path: "old"}},
		"deletes dir/f":                   {newFileEdit("dir", "a file now")},
		"changes protected .GitHub/x.yml": {newFileEdit(".GitHub/x.yml", "")},
	} {
		if actual := strings.Join(r.mustImport(r.base, edits...).Change.ApprovalReasons, ","); actual != expected {
			t.Errorf("approval reasons = %q, expected %q", actual, expected)
		}
	}
	unattended := newTestRepo(t, spec.Settings{RequireApproval: []spec.Approval{}}, files)
	if _, err := unattended.tryImport(unattended.base, newFileEdit(".muster.yaml", "")); err == nil {
		t.Error("a protected file changed without approval")
	}
}

func TestMerges(t *testing.T) {
	r := newTestRepo(t, spec.Settings{Regenerate: []spec.Regenerate{{Files: []string{"lock.log"}, Run: "true"}}}, map[string]string{
		"f": "1\n2\n3\n4\n5\n", "d/x": "x\n", "bin": "\x00", "go.sum": "a\nz\n", "go.mod": "require (\n)\n",
		".gitattributes": "*.log merge=union\n", "logs/.gitattributes": "strict.log !merge\n", "logs/a.log": "start\n",
	})
	for _, test := range []struct {
		ours, theirs git.Edit
		// expected is the merged content, or "conflict".
		expected string
	}{
		{newFileEdit("f", "one\n2\n3\n4\n5\n"), newFileEdit("f", "1\n2\n3\n4\nfive\n"), "one\n2\n3\n4\nfive\n"},
		{newFileEdit("f", "one\n"), newFileEdit("f", "uno\n"), "conflict"},
		{git.Edit{Path: "f"}, newFileEdit("f", "1\n"), "conflict"},
		{newFileEdit("f", "1\n"), git.Edit{Path: "f"}, "conflict"},
		{newFileEdit("new", "a"), newFileEdit("new", "b"), "conflict"},
		{newFileEdit("new", "a"), newFileEdit("new/x", "b"), "conflict"},
		{newFileEdit("d/y", "y"), newFileEdit("d", "file"), "conflict"},
		{newFileEdit("bin", "\x001"), newFileEdit("bin", "\x002"), "conflict"},
		{git.Edit{Path: "f", Mode: git.ModeExecutable, Content: []byte("1\n2\n3\n4\n5\n")}, newFileEdit("f", "new\n"), "new\n"},
		{newFileEdit("go.sum", "a\nc\nd\nz\n"), newFileEdit("go.sum", "b\nc\nz\n"), "b\nc\nd\nz\n"},
		{newFileEdit("go.mod", "require (\n\ta v1\n)\n"), newFileEdit("go.mod", "require (\n\tb v1\n)\n"), "require (\n\ta v1\n\tb v1\n)\n"},
		{newFileEdit("go.mod", "require (\n\ta v1\n)\n"), newFileEdit("go.mod", "require (\n\ta v2\n)\n"), "conflict"},
		{newFileEdit("go.mod", "require (\n)\ntool (\n\ta\n)\n"), newFileEdit("go.mod", "require (\n)\ntool (\n\tb\n)\n"), "conflict"},
		{newFileEdit("CHANGELOG.md", "# Log\n- a\n"), newFileEdit("CHANGELOG.md", "# Log\n- b\n"), "# Log\n- a\n- b\n"},
		{newFileEdit("logs/a.log", "start\na\n"), newFileEdit("logs/a.log", "start\nb\n"), "start\na\nb\n"},
		{newFileEdit("new.log", "a\n"), newFileEdit("new.log", "b\n"), "a\nb\n"},
		{git.Edit{Path: "logs/a.log"}, newFileEdit("logs/a.log", "start\nb\n"), "conflict"},
		{newFileEdit("logs/strict.log", "a\n"), newFileEdit("logs/strict.log", "b\n"), "conflict"},
		{newFileEdit("lock.log", "a\n"), newFileEdit("lock.log", "b\n"), "conflict"},
		{newFileEdit("d/CHANGELOG.md", "- a\r\n"), newFileEdit("d/CHANGELOG.md", "- b\r\n"), "- a\r\n- b\r\n"},
	} {
		result := r.mustMerge(r.mustImport(r.base, test.theirs), r.mustImport(r.base, test.ours).Change.Commit)
		actual := "conflict"
		if len(result.Conflicts) == 0 {
			actual = r.readFile(result.Commit, test.theirs.Path)
		}
		if actual != test.expected {
			t.Errorf("%s: %q and %q give %q, expected %q", test.theirs.Path, test.ours.Content, test.theirs.Content, actual, test.expected)
		}
	}
}

// Changes are stacked on each other and evicted at random, as in the merge queue. After every step, the
// tip must have the edits of exactly the changes that are still queued.
func TestTipHasExactlyTheEditsOfQueuedChanges(t *testing.T) {
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "line %d\n", i)
	}
	paths := []string{"a.txt", "dir/b.txt", "CHANGELOG.md", "go.sum", "go.mod", "new/CHANGELOG.md", "new/c.txt"}
	r := newTestRepo(t, spec.Settings{}, map[string]string{"a.txt": lines.String(), "dir/b.txt": lines.String(), "CHANGELOG.md": "# Log\n", "go.sum": "m\n", "go.mod": "m\n"})
	mergeCount := 0
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		var queue []*mission.Task
		starts := []string{r.base}
		markerLines := map[*mission.Task][]string{}
		for step := range 14 {
			if len(queue) > 0 && random.IntN(3) == 0 {
				index := random.IntN(len(queue))
				queue = slices.Delete(queue, index, index+1)
			} else {
				start := starts[max(0, len(starts)-1-random.IntN(3))]
				var edits []git.Edit
				var added []string
				for _, i := range random.Perm(len(paths))[:2] {
					text := slices.Collect(strings.Lines(r.readFile(start, paths[i])))
					markerLine := fmt.Sprintf("edit%d in %s\n", step, paths[i])
					edits = append(edits, newFileEdit(paths[i], strings.Join(slices.Insert(text, random.IntN(len(text)+1), markerLine), "")))
					added = append(added, markerLine)
				}
				task := r.mustImport(start, edits...)
				queue = append(queue, task)
				markerLines[task] = added
			}

			tip := r.base
			expected := []string(nil)
			queue = slices.DeleteFunc(queue, func(task *mission.Task) bool {
				result := r.mustMerge(task, tip)
				if i := slices.IndexFunc(result.Conflicts, func(path string) bool { return r.selectBuiltinRule(path) >= ruleUnion }); i >= 0 {
					t.Fatalf("seed %d: %s conflicts", seed, result.Conflicts[i])
				}
				if len(result.Conflicts) == 0 {
					tip = cmp.Or(result.Commit, tip)
					expected = append(expected, markerLines[task]...)
					mergeCount++
				}
				return len(result.Conflicts) > 0
			})
			starts = append(starts, tip)
			var actual []string
			for _, path := range paths {
				actual = append(actual, slices.DeleteFunc(slices.Collect(strings.Lines(r.readFile(tip, path))), func(line string) bool { return !strings.HasPrefix(line, "edit") })...)
			}
			slices.Sort(actual)
			if !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
				t.Fatalf("seed %d, step %d: the tip has %q, expected %q", seed, step, actual, expected)
			}
		}
	}
	if output, err := exec.Command("git", "-C", r.dir, "fsck", "--strict", "--no-dangling").CombinedOutput(); err != nil || mergeCount < 500 {
		t.Errorf("after %d merges, git fsck returned %v: %s", mergeCount, err, output)
	}
}
