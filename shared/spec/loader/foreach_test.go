package loader

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func expandText(t *testing.T, text string, files ...string) ([]spec.Task, error) {
	t.Helper()
	return ExpandForEach(mustLoad(t, text).Tasks, nil, func(string) ([]string, error) { return files, nil })
}

func TestExpandedTasksHaveValidDistinctIDsAndLiteralFiles(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 100)
	files := append(slices.Clone(specialFileNames), "PLAIN.txt", long+"1", long+"2", "star.txt", "a.txt", "app/i/page.tsx", "space ")
	tasks, err := expandText(t, `[{task_id: T, for_each: ., run: 'cat {file}'}, {task_id: T/a.txt, run: x}]`, files...)
	if err != nil {
		t.Fatal(err)
	}
	spectest.AssertEqual(t, tasks[0].ID, "T/plain.txt")
	for i, file := range files {
		if id, err := normalizeID(tasks[i].ID); err != nil || id != tasks[i].ID {
			t.Errorf("the id %q is not valid", tasks[i].ID)
		}
		spectest.AssertEqual(t, slices.DeleteFunc(slices.Clone(files), func(other string) bool { return !pathset.Match(tasks[i].AffectedFiles, other) }), []string{file})
	}
	// The marshaled tasks load again unchanged.
	text, err := Marshal(&spec.Mission{Tasks: tasks})
	if err != nil {
		t.Fatal(err)
	}
	spectest.AssertEqual(t, mustLoad(t, string(text)).Tasks, tasks)
}

func TestForEachSubstitutesEveryKeyAndIsOneDependency(t *testing.T) {
	t.Parallel()
	tasks, err := expandText(t, `
- {task_id: first, run: x}
- task_id: DOC
  for_each: api/*.go
  batch: 2
  depends_on: first
  title: Document {file}
  instructions: Read {file}
  operations: [{type: rename, file: "{file}", to: "old/{file}"}]
  affected_files: ["{file}", docs/]
  validation: {test_command: "vet {file}"}
- {task_id: last, run: x, depends_on: DOC}`, "api/a.go", "api/b.go", "api/c.go", "api/deep/d.go", "main.go")
	if err != nil {
		t.Fatal(err)
	}
	spectest.AssertEqual(t, tasks[1], spec.Task{
		ID: "DOC/api/a.go", Title: "Document api/a.go and 1 more", Instructions: []string{"Read api/a.go, api/b.go"},
		Operations:    []spec.Operation{{Type: spec.Rename, File: "api/a.go", To: "old/api/a.go"}, {Type: spec.Rename, File: "api/b.go", To: "old/api/b.go"}},
		AffectedFiles: []string{"api/a.go", "api/b.go", "docs"}, DependsOn: []string{"first"}, Creates: []string{formatGroupName("DOC")},
		Validation: spec.Validation{TestCommand: "vet api/a.go api/b.go"},
	})
	spectest.AssertEqual(t, spec.BuildDependencyGraph(tasks), [][]int{nil, {0}, {0}, {1, 2}})

	later, err := Load(File{}, File{"more.yaml", []byte(`{task_id: later, run: x, depends_on: DOC}`)}, Flags{}, tasks)
	if err != nil {
		t.Fatal(err)
	}
	spectest.AssertEqual(t, spec.BuildDependencyGraph(append(tasks, later.Tasks...))[4], []int{1, 2})
}

func TestForEachEnforcesLimits(t *testing.T) {
	t.Parallel()
	files := make([]string, spec.MaxTaskCount+1)
	for i := range files {
		files[i] = fmt.Sprintf("src/%d.go", i)
	}
	for keys, message := range map[string]string{
		"for_each: '*.go', run: x":                                      "no committed file matches",
		"for_each: src, run: x":                                         "50001 tasks are over the limit",
		"for_each: src, batch: 20000, run: x":                           "256 KiB",
		"for_each: src, batch: 2, run: " + strings.Repeat("x", 100<<10): "64 MiB",
	} {
		if _, err := expandText(t, "{task_id: T, "+keys+"}", files...); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.40s: the error is %v, expected %s", keys, err, message)
		}
	}
	if _, err := loadText("{task_id: T, batch: 2, run: x}"); err == nil {
		t.Error("batch was accepted without for_each")
	}
}
