package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/process"
)

// helperArgument makes the test binary a program for commands to use, as $HELPER.
const helperArgument = "test-helper"

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != helperArgument {
		os.Exit(m.Run())
	}
	if err := runHelper(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runHelper(action string, args []string) error {
	switch action {
	case "send": // NETWORK ADDRESS TEXT
		conn, err := net.DialTimeout(args[0], args[1], time.Minute)
		if err != nil {
			return err
		}
		_, err = io.WriteString(conn, args[2])
		return errors.Join(err, conn.Close())
	case "receive": // NETWORK ADDRESS READY_FILE; prints what one connection sends
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		if err := os.WriteFile(args[2], nil, 0o600); err != nil {
			return err
		}
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		_, err = io.Copy(os.Stdout, conn)
		return err
	case "rename":
		return os.Rename(args[0], args[1])
	case "allocate":
		memory := make([]byte, 256<<20)
		for i := range memory {
			memory[i] = 1
		}
		time.Sleep(time.Minute)
		return fmt.Errorf("%d bytes were not limited", len(memory)*int(memory[0]))
	}
	return fmt.Errorf("unknown action %q", action)
}

// testMachine is a directory that stands for a user's machine, with HOME in home and Muster's state in home/state.
type testMachine struct {
	testing.TB
	root string
}

func newTestMachine(t testing.TB) testMachine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := testMachine{t, root}
	m.writeFile("home/state/token", "made-up")
	t.Cleanup(func() { m.requireNoError(filetree.RemoveAll(root)) })
	t.Setenv("HOME", m.getPath("home"))
	return m
}

func (m testMachine) requireNoError(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m testMachine) getPath(name string) string { return filepath.Join(m.root, name) }

// writeFile creates an executable file, with its directories.
func (m testMachine) writeFile(name, text string) {
	path := m.getPath(name)
	m.requireNoError(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)))
}

func (m testMachine) createSymlink(name, target string) {
	m.requireNoError(os.Symlink(m.getPath(target), m.getPath(name)))
}

func (m testMachine) newSandbox(options Options) *Sandbox {
	m.Helper()
	options.StateDirectory = m.getPath("home/state")
	if os.Getenv(oldKernelVariable) != "" {
		options.maxLandlockABI = 4
	}
	s, err := New(options)
	m.requireNoError(err)
	m.Cleanup(s.Close)
	m.requireNoError(s.Fault())
	if expected := Mode(os.Getenv(modeVariable)); expected != "" && options.Mode == "" && s.Mode() != expected {
		m.Fatalf("the mode is %s, expected %s", s.Describe(), expected)
	}
	return s
}

// These variables configure a run of the tests in a child process.
const (
	modeVariable      = "MUSTER_TEST_SANDBOX_MODE"
	oldKernelVariable = "MUSTER_TEST_OLD_LANDLOCK"
)

// newGrant creates the directories of one job.
func (m testMachine) newGrant() Grant {
	directory, err := os.MkdirTemp(m.getPath("home/state"), "")
	m.requireNoError(err)
	paths := joinEach(directory, []string{"work", "home", "tmp", "scratch"})
	for _, path := range paths {
		m.requireNoError(os.Mkdir(path, 0o700))
	}
	executable, err := os.Executable()
	m.requireNoError(err)
	return Grant{
		Workspace: paths[0], Home: paths[1], Temp: paths[2], Scratch: paths[3], Readable: []string{executable},
		Checkout: m.getPath("home/checkout"), ProcessRecord: filepath.Join(directory, "record"),
	}
}

type testJob struct {
	*Job
	machine testMachine
}

func (m testMachine) openJob(s *Sandbox, grant Grant) testJob {
	m.Helper()
	job, err := s.Open(grant)
	m.requireNoError(err)
	m.Cleanup(func() { m.requireNoError(job.Close()) })
	return testJob{job, m}
}

func (m testMachine) openDefaultJob() testJob {
	m.Helper()
	return m.openJob(m.newSandbox(Options{}), m.newGrant())
}

// newCommand returns a script as a job would run it, with the machine's directory in $ROOT.
func (j testJob) newCommand(script string) process.Command {
	executable, _ := os.Executable()
	passed := []string{"LC_ALL=C", "ROOT=" + j.machine.root, "HELPER=" + executable + " " + helperArgument}
	return process.Command{Args: []string{"sh", "-ec", script}, Dir: j.Paths.Workspace, Env: BuildEnvironment(j.Paths, nil, passed)}
}

func (j testJob) runScript(script string) (output string, exitCode int, err error) {
	var buffer strings.Builder
	command := j.newCommand(script)
	command.Stdout = &buffer
	command.Stderr = &buffer
	exitCode, err = j.Run(j.machine.Context(), command)
	return buffer.String(), exitCode, err
}

// expectSuccess returns the output of the last script.
func (j testJob) expectSuccess(scripts ...string) (output string) {
	j.machine.Helper()
	for _, script := range scripts {
		var exitCode int
		var err error
		output, exitCode, err = j.runScript(script)
		if exitCode != 0 || err != nil {
			j.machine.Errorf("%s: exit code %d, %v\n%s", script, exitCode, err, output)
		}
	}
	return output
}

var denialMessages = []string{
	"denied", "not permitted", "cross-device", "No such", "no such", "nonexistent", "Read-only", "busy", "refused", "broken pipe",
}

// expectDenial checks that each script fails with the kernel's refusal, and not for a mistake in the script.
func (j testJob) expectDenial(scripts ...string) {
	j.machine.Helper()
	for _, script := range scripts {
		output, exitCode, err := j.runScript(script)
		isDenied := false
		for _, message := range denialMessages {
			isDenied = isDenied || strings.Contains(output, message)
		}
		if exitCode == 0 || err != nil || !isDenied {
			j.machine.Errorf("%s was not denied: exit code %d, %v\n%s", script, exitCode, err, output)
		}
	}
}

// expectUnreadable checks that files which exist on the machine yield no content.
func (j testJob) expectUnreadable(names ...string) {
	j.machine.Helper()
	for _, name := range names {
		_, err := os.Stat(j.machine.getPath(name))
		j.machine.requireNoError(err)
		if output := j.expectSuccess("cat $ROOT/" + name + " 2>/dev/null || true"); output != "" {
			j.machine.Errorf("%s was read: %q", name, output)
		}
	}
}

func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

// waitForFile waits until a command has created a file in the workspace.
func (j testJob) waitForFile(name string) {
	j.machine.Helper()
	waitUntil(j.machine, name+" exists", func() bool { return pathExists(filepath.Join(j.grant.Workspace, name)) })
}
