package submission

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// newRepository returns the root of a new git repository whose first commit contains files.
func newRepository(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	writeFile(t, root, "README", "test\n")
	for name, content := range files {
		writeFile(t, root, name, content)
	}
	if err := checkout.CreateRepository(t.Context(), root, "Test", "test@example.com", "Add files"); err != nil {
		t.Fatal(err)
	}
	runGit(t, root, "config", "user.name", "Test")
	runGit(t, root, "config", "user.email", "test@example.com")
	return root
}

func writeFile(t *testing.T, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func runGit(t *testing.T, root string, args ...string) {
	t.Helper()
	output, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func newInput(root, missionText string) Input {
	return Input{Directory: root, File: &loader.File{Name: "mission.yaml", Data: []byte(missionText)}}
}

func mustLoadDraft(t *testing.T, input Input) *Draft {
	t.Helper()
	draft, err := LoadDraft(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func expectRefusal(t *testing.T, err error, substring string) {
	t.Helper()
	if _, refused := errors.AsType[*job.RefusedError](err); !refused || !strings.Contains(err.Error(), substring) {
		t.Errorf("error is %v, expected a refusal that contains %q", err, substring)
	}
}

func expectNote(t *testing.T, notes []string, substring string) {
	t.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), substring) {
		t.Errorf("notes are %q, expected one that contains %q", notes, substring)
	}
}

func expectTaskIDs(t *testing.T, tasks []spec.Task, expected ...string) {
	t.Helper()
	var actual []string
	for _, task := range tasks {
		actual = append(actual, task.ID)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("task ids are %q, expected %q", actual, expected)
	}
}

const singleTaskMission = "tasks: [{task_id: a, run: 'true'}]\n"
