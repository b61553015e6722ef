package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// The tasks that the commands are about.
const (
	landedTask  = "T0"
	failedTask  = "fails"
	waitingTask = "waits"
)

// The subdirectories of a fixture.
const (
	repoDirectory  = "repo"
	stateDirectory = "state"
	// The next two are copies of the state directory's streams: as the mission left them, and after one command
	// of the timed binary.
	originalStreams = "streams.original"
	warmStreams     = "streams.warm"
	liveStreams     = stateDirectory + "/jetstream"
)

const (
	fileCount = 500
	// exitWaiting is the exit code of muster run for a mission that waits for a user.
	exitWaiting = 3
)

// fixture is a repository and a state directory with one mission.
type fixture struct {
	binary    string
	directory string
	taskCount int
}

func (f *fixture) getPath(name string) string { return filepath.Join(f.directory, name) }

func (f *fixture) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, f.binary, args...)
	cmd.Dir = f.getPath(repoDirectory)
	cmd.Env = append(os.Environ(), "MUSTER_HOME="+f.getPath(stateDirectory), "MUSTER_NATS_URL=")
	return cmd
}

// prepareFixture creates the fixture under parentDirectory, unless an earlier run has left it there.
func prepareFixture(ctx context.Context, binary, parentDirectory string, taskCount int) (*fixture, error) {
	directory, err := filepath.Abs(filepath.Join(parentDirectory, strconv.Itoa(taskCount)+"-tasks"))
	if err != nil {
		return nil, err
	}
	f := &fixture{binary: binary, directory: directory, taskCount: taskCount}
	if _, err := os.Stat(f.getPath(originalStreams)); err != nil {
		if err := f.runMission(ctx); err != nil {
			return nil, err
		}
	}
	if err := f.copyStreams(ctx, originalStreams, liveStreams); err != nil {
		return nil, err
	}
	// A snapshot is valid only for the build that wrote it, and a reused fixture may come from another.
	if output, err := f.newCommand(ctx, "diff", landedTask).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("muster diff in %s: %w: %s", directory, err, output)
	}
	return f, f.copyStreams(ctx, liveStreams, warmStreams)
}

func (f *fixture) runMission(ctx context.Context) error {
	fmt.Fprintf(os.Stderr, "Running a mission of %d tasks in %s.\n", f.taskCount, f.directory)
	if err := os.RemoveAll(f.directory); err != nil {
		return err
	}
	if err := f.createRepo(ctx); err != nil {
		return err
	}
	missionFile := f.getPath("mission.yaml")
	if err := os.WriteFile(missionFile, []byte(formatMission(f.taskCount)), 0o644); err != nil {
		return err
	}
	output, err := f.newCommand(ctx, "run", "-f", missionFile).CombinedOutput()
	if exitErr, ok := errors.AsType[*exec.ExitError](err); !ok || exitErr.ExitCode() != exitWaiting {
		return fmt.Errorf("muster run did not exit with %d; its output ends with: %s", exitWaiting, output[max(0, len(output)-2000):])
	}
	return f.copyStreams(ctx, liveStreams, originalStreams)
}

func (f *fixture) createRepo(ctx context.Context) error {
	repo := f.getPath(repoDirectory)
	if err := os.MkdirAll(repo, 0o755); err != nil {
		return err
	}
	script := fmt.Sprintf(`git init -q && git config user.name Bench && git config user.email bench@example.com
		for i in $(seq 0 %d); do mkdir -p $((i %% 20)); echo "file $i" > $((i %% 20))/$i.txt; done
		echo obsolete > obsolete.txt && git add . && git commit -q --no-gpg-sign -m base`, fileCount-1)
	return runProgram(ctx, repo, "sh", "-ec", script)
}

// formatMission returns a mission file with taskCount tasks that land, one that fails and one that awaits approval.
func formatMission(taskCount int) string {
	var text strings.Builder
	text.WriteString("version: 1\ngate: none\ntasks:\n")
	for i := range taskCount {
		file := fmt.Sprintf("%d/%d.txt", i%fileCount%20, i%fileCount)
		fmt.Fprintf(&text, "- {task_id: T%d, title: Edit %[2]s, affected_files: [%[2]s], run: 'echo edit %[1]d >> %[2]s'}\n", i, file)
	}
	fmt.Fprintf(&text, "- {task_id: %s, max_attempts: 1, run: 'echo draft > draft.txt; echo last words; false'}\n", failedTask)
	fmt.Fprintf(&text, "- {task_id: %s, run: rm obsolete.txt}\n", waitingTask)
	return text.String()
}

// copyStreams replaces target with source. It keeps the modification times, by which the server selects the
// blocks to verify, and flushes the copy, so that the timed command's fsync calls do not write it.
func (f *fixture) copyStreams(ctx context.Context, source, target string) error {
	if err := os.RemoveAll(f.getPath(target)); err != nil {
		return err
	}
	return runProgram(ctx, f.directory, "sh", "-ec", `cp -Rp "$1" "$2"; find "$2" -type f -exec sync {} +`, "sh", source, target)
}
