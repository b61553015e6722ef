package commitbuilder

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/spec"
)

// goldenRepo builds commits from fixed inputs, and records each commit object in transcript.
type goldenRepo struct {
	t          *testing.T
	directory  string
	base       string
	builder    *Builder
	clock      time.Time
	transcript strings.Builder
}

func newGoldenRepo(t *testing.T, objectFormat string) *goldenRepo {
	r := &goldenRepo{t: t, directory: t.TempDir()}
	r.clock = time.Date(2024, 5, 6, 7, 8, 9, 123456789, time.FixedZone("", 2*60*60))
	for name, content := range map[string]string{
		"main.txt": "1\n2\n3\n4\n5\n6\n7\n", "old.txt": "old\n", "CHANGELOG.md": "# Log\n", "go.sum": "m\n",
		"go.mod": "require (\n)\n", "deps.lock": "base\n",
	} {
		checkError(t, os.WriteFile(filepath.Join(r.directory, name), []byte(content), 0o600))
	}
	r.runGit("init", "--quiet", "--object-format="+objectFormat)
	r.runGit("add", "--all")
	r.runGit("commit", "--quiet", "--message=base")
	r.base = strings.TrimSpace(r.runGit("rev-parse", "HEAD"))
	gitStore, err := store.Open(filepath.Join(r.directory, ".git"), r.base)
	checkError(t, err)
	t.Cleanup(gitStore.Close)
	target := mission.Target{Base: r.base, Settings: spec.Settings{}.WithDefaults()}
	author := mission.Identity{Name: "Zoë Example", Email: "zoe@example.com"}
	r.builder = New(gitStore, mission.Config{ID: "golden", Target: target, Author: author})
	return r
}

func (r *goldenRepo) runGit(args ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", args...)
	command.Dir = r.directory
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		command.Env = append(command.Env, role+"_NAME=Test", role+"_EMAIL=test@example.com", role+"_DATE=1000000000 +0000")
	}
	output, err := command.Output()
	checkError(r.t, err)
	return string(output)
}

func (r *goldenRepo) recordCommit(label, commit string) {
	fmt.Fprintf(&r.transcript, "== %s: %s\n%s\n", label, commit, r.runGit("cat-file", "commit", commit))
}

// importChange imports edits that were made on parent as a change that is measured from start.
func (r *goldenRepo) importChange(id, title, start, parent string, edits ...git.Edit) *mission.Task {
	archive, err := git.EncodeEdits(edits)
	checkError(r.t, err)
	r.clock = r.clock.Add(time.Minute)
	task := &mission.Task{Spec: spec.Task{ID: id, Title: title}}
	task.Change, err = r.builder.ImportChange(r.t.Context(), &task.Spec, start, parent, archive, r.clock)
	checkError(r.t, err)
	r.recordCommit("change "+id, task.Change.Commit)
	return task
}

func (r *goldenRepo) mergeChange(task *mission.Task, onto string) string {
	result, err := r.builder.Merge(r.t.Context(), &mission.MergeRequest{Onto: onto, Task: task, Time: task.Change.Time})
	checkError(r.t, err)
	r.recordCommit(fmt.Sprintf("merge %s, conflicts %v", task.Spec.ID, result.Conflicts), result.Commit)
	task.Commit = result.Commit
	return result.Commit
}

func (r *goldenRepo) revertTasks(onto string, tasks ...*mission.Task) {
	result, err := r.builder.Merge(r.t.Context(), &mission.MergeRequest{Onto: onto, Reverts: tasks, Time: r.clock.Add(time.Hour)})
	checkError(r.t, err)
	for i, task := range tasks {
		revision := fmt.Sprintf("%s~%d", result.Commit, len(tasks)-1-i)
		r.recordCommit("revert "+task.Spec.ID, strings.TrimSpace(r.runGit("rev-parse", revision)))
	}
}

// A coordinator that takes over a stored mission must reproduce its commit hashes, so the golden files never change.
func TestCommitsMatchGoldenFiles(t *testing.T) {
	for _, objectFormat := range []string{"sha1", "sha256"} {
		t.Run(objectFormat, func(t *testing.T) {
			r := newGoldenRepo(t, objectFormat)
			first := r.importChange("A", "Edit the first line", r.base, r.base,
				newFileEdit("main.txt", "one\n2\n3\n4\n5\n6\n7\n"), newFileEdit("CHANGELOG.md", "# Log\n- a\n"), newFileEdit("go.sum", "m\nz\n"),
				newFileEdit("go.mod", "require (\n\ta v1\n)\n"), newFileEdit("deps.lock", "a\n"))
			second := r.importChange("B", `Add "run.sh" — and a symlink`, r.base, r.base,
				newFileEdit("main.txt", "1\n2\n3\n4\n5\n6\nseven\n"), newFileEdit("CHANGELOG.md", "# Log\n- b\n"), newFileEdit("go.sum", "m\nn\n"),
				newFileEdit("go.mod", "require (\n\tb v1\n)\n"), newSymlinkEdit("latest", "main.txt"), git.Edit{Path: "old.txt"},
				git.Edit{Path: "bin/run.sh", Mode: git.ModeExecutable, Content: []byte("#!/bin/sh\n")})
			third := r.importChange("C", "Add a dependency", r.base, r.base, newFileEdit("deps.lock", "c\n"), newFileEdit("c.txt", "c\n"))

			tip := r.mergeChange(first, r.base)
			tip = r.mergeChange(second, tip)
			// The lock file conflicts, so it is regenerated on a commit that has the rest of the change.
			prepared := r.mergeChange(third, tip)
			regenerated := r.importChange("C", "Add a dependency", tip, prepared, newFileEdit("deps.lock", "a\nc\n"))
			tip = r.mergeChange(regenerated, tip)
			r.revertTasks(tip, regenerated, second)

			path := filepath.Join("testdata", "commits_"+objectFormat+".golden")
			expected, err := os.ReadFile(path)
			checkError(t, err)
			if actual := r.transcript.String(); actual != string(expected) {
				t.Errorf("the commits differ from %s:\n%s", path, actual)
			}
		})
	}
}
