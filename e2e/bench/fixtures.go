package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// fixture is a repository and a state directory on which commands are timed. Each is large in at most one dimension.
type fixture struct {
	name string
	// earlierMissionCount is the number of missions before the measured one, which has taskCount tasks.
	earlierMissionCount, taskCount int
	// fileCount is the number of files in addition to the generated ones, and outputBytes the size of the failing task's output.
	fileCount, outputBytes int
}

var fixtures = []fixture{
	{name: "Small", taskCount: 20},
	{name: "1,000 missions", taskCount: 20, earlierMissionCount: 1000},
	{name: "10,000 tasks", taskCount: 10_000},
	{name: "100 MB log", taskCount: 20, outputBytes: 100e6},
	{name: "100,000 files", taskCount: 20, fileCount: 100_000},
}

// failingTask can be retried and cancelled repeatedly.
const failingTask = "fails"

// preparedFixture is a fixture on disk.
type preparedFixture struct {
	runDirectories
	fixture
	binary string
	// mission is the id of the measured mission, and task the id of one of its landed tasks.
	mission, task string
}

func (s preparedFixture) getScratchPath(name string) string { return filepath.Join(s.scratch, name) }

// setUp builds the fixture under dir, unless an earlier run has left it there.
func (f fixture) setUp(ctx context.Context, binary, dir string) (preparedFixture, error) {
	dir = filepath.Join(dir, strings.NewReplacer(",", "", " ", "-").Replace(f.name))
	w := generator{seed: 1}.newInstantWorkload(generatedProject, f.taskCount)
	s := preparedFixture{runDirectories{filepath.Join(dir, "repo"), filepath.Join(dir, "scratch")}, f, binary, "", w.tasks[0].id}
	id, err := os.ReadFile(s.getScratchPath("id"))
	s.mission = string(id)
	if err == nil {
		return s, nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(s.scratch, 0o755), s.writeFiles()); err != nil {
		return s, err
	}
	m := w.toMissionFile()
	m.Branch = ""
	m.Tasks = append(m.Tasks, missionTask{ID: failingTask, Run: fmt.Sprintf("seq 99999999 | head -c %d; echo last words; false", f.outputBytes), MaxAttempts: 1})
	one := missionFile{Version: 1, Gate: "none", Tasks: []missionTask{{ID: "one", Run: "echo $MUSTER_MISSION_ID > one.txt"}}}
	if err := errors.Join(generatedProject.createRepository(ctx, s.repo), m.write(s.getScratchPath("mission.json")), one.write(s.getScratchPath("one.json"))); err != nil {
		return s, err
	}
	for range f.earlierMissionCount {
		if _, err := runCommand(s.newMusterCommand(ctx, binary, "run", "-f", s.getScratchPath("one.json"))); err != nil {
			return s, err
		}
	}
	out, err := runCommand(s.newMusterCommand(ctx, binary, "run", "--json", "-f", s.getScratchPath("mission.json")))
	var report struct{ ID string }
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || json.Unmarshal([]byte(out), &report) != nil {
		return s, fmt.Errorf("the mission did not end with its one failed task: %w", err)
	}
	s.mission = report.ID
	return s, os.WriteFile(s.getScratchPath("id"), []byte(s.mission), 0o644)
}

// writeFiles puts a tenth of the files in one directory, and the rest in directories of 100.
func (s preparedFixture) writeFiles() (err error) {
	for i := 0; i < s.fileCount && err == nil; i++ {
		directory := filepath.Join(s.repo, "tree", fmt.Sprint(i/3000), fmt.Sprint(i/100))
		if i%10 == 0 {
			directory = filepath.Join(s.repo, "wide")
		}
		err = os.MkdirAll(directory, 0o755)
		if err == nil {
			err = os.WriteFile(filepath.Join(directory, fmt.Sprint(i, ".txt")), fmt.Appendln(nil, "file", i), 0o644)
		}
	}
	return err
}
