package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/worker/filetree"
)

// testHarness runs commands as an isolated user, with a temporary repository, home directory and state directory.
type testHarness struct {
	t         *testing.T
	dir, repo string
	env       []string
	// startCommand starts each process. A test can replace it to restrict them.
	startCommand func(*exec.Cmd) error
}

// newHarness commits files, given as pairs of a path and its content, to a new repository.
func newHarness(t *testing.T, files ...string) *testHarness {
	t.Helper()
	h := newHarnessWithoutRepo(t)
	h.writeFiles(files...)
	h.runShell("git init -q && git add -A && git commit -q --allow-empty -m base")
	return h
}

// newHarnessWithoutRepo returns a harness with no git repository, as a worker's machine has none. env is added to its environment.
func newHarnessWithoutRepo(t *testing.T, env ...string) *testHarness {
	t.Helper()
	dir, err := os.MkdirTemp("", "muster-user-")
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, filetree.RemoveAll(dir)) })
	requireNoError(t, createUserDirectories(dir))
	return &testHarness{t: t, dir: dir, repo: filepath.Join(dir, "repo"), env: append(buildUserEnv(dir), env...), startCommand: (*exec.Cmd).Start}
}

// writeFiles writes files, given as pairs of a path relative to the repository and its content.
func (h *testHarness) writeFiles(files ...string) {
	h.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(h.repo, pair[0])
		requireNoError(h.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pair[1]), 0o644)))
	}
}

// writeMission writes a mission file outside the repository, and returns its path.
func (h *testHarness) writeMission(content string) string {
	h.writeFiles("../mission.yaml", content)
	return filepath.Join(h.dir, "mission.yaml")
}

// runShell runs a shell command that must succeed, and returns its stdout without the trailing newline.
func (h *testHarness) runShell(command string) string {
	h.t.Helper()
	return strings.TrimSuffix(h.startProcess("sh", "-c", command).expectExit(0), "\n")
}

// runMuster runs muster with args, expects the exit code, and returns its stdout.
func (h *testHarness) runMuster(code int, args ...string) string {
	h.t.Helper()
	return h.startProcess("muster", args...).expectExit(code)
}

// listLandedTasks lists the Muster-Task trailers of a branch, the oldest first.
func (h *testHarness) listLandedTasks(branch string) []string {
	h.t.Helper()
	return strings.Fields(h.runShell("git log --reverse --format='%(trailers:key=Muster-Task,valueonly)' " + branch))
}

// getFlagDirectory returns the directory in which this harness's tasks wait for files. It is inside binaryDirectory, which is on
// the PATH of every worker, so the sandbox lets each job read it.
func (h *testHarness) getFlagDirectory() string {
	directory := filepath.Join(binaryDirectory, filepath.Base(h.dir))
	requireNoError(h.t, os.MkdirAll(directory, 0o755))
	h.t.Cleanup(func() { requireNoError(h.t, os.RemoveAll(directory)) })
	return directory
}

// setFlag creates a file for which a task waits.
func (h *testHarness) setFlag(name string) {
	requireNoError(h.t, os.WriteFile(filepath.Join(h.getFlagDirectory(), name), nil, 0o644))
}

// runScript runs a shell script with set -e. The script can call commit to commit all files.
func (h *testHarness) runScript(script string) {
	h.t.Helper()
	h.runShell("set -ex; commit() { git add -A; git commit -qm more; }\n" + script)
}

// getStatePath returns a path in the user's state directory.
func (h *testHarness) getStatePath(parts ...string) string {
	var home string
	for _, variable := range h.env {
		if value, found := strings.CutPrefix(variable, "MUSTER_HOME="); found {
			home = value
		}
	}
	return filepath.Join(append([]string{home}, parts...)...)
}

// withSignalsWritable returns args with the flag that lets a run's commands write to $SIGNALS.
func (h *testHarness) withSignalsWritable(args ...string) []string {
	return append(args, "--sandbox-path", h.dir+"/signals")
}
