package seccomp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	roleVariable    = "SECCOMP_TEST_ROLE"
	fixtureVariable = "SECCOMP_TEST_FIXTURE"
	supervisorRole  = "supervisor"
	jobRole         = "job"
	// testExecutable can be run by a user who cannot enter the build directory.
	testExecutable  = "/proc/self/exe"
	unprivilegedID  = 65534
	scenarioTimeout = 3 * time.Minute
)

// A scenario runs in three processes: the test itself, which is foreign to the job, the supervisor and the job. The
// latter two run the same test function again, with roleVariable set.
type scenario struct {
	openNetwork bool
	// extraABIs are tested in addition to the kernel's Landlock ABI and 4.
	extraABIs []int
	// setUp runs in the test process.
	setUp func(*testing.T, *fixture)
	// supervise runs in the supervisor before the job starts.
	supervise       func(*testing.T, *fixture, *supervisor)
	job             func(*testing.T, *fixture)
	expectedDenials func(*fixture) []string
}

// fixture is passed from each process of a scenario to the next.
type fixture struct {
	Config Config
	UserID int
	// WritableDirectory is in Config.WritablePaths. ReadOnlyDirectory belongs to the same user, and is not.
	WritableDirectory string
	ReadOnlyDirectory string
	ForeignPort       int
	ForeignPID        int
	MonitorPort       int
	RestrictedThread  int
}

func (s scenario) run(t *testing.T) {
	role := os.Getenv(roleVariable)
	if role == "" {
		s.runVariants(t)
		return
	}
	var inherited fixture
	requireSuccess(t, json.Unmarshal([]byte(os.Getenv(fixtureVariable)), &inherited))
	if role == jobRole {
		s.job(t, &inherited)
		return
	}
	s.runSupervisor(t, &inherited)
}

func (s scenario) runVariants(t *testing.T) {
	kernelABI, err := ll.LandlockGetABIVersion()
	requireSuccess(t, err)
	userIDs := []int{os.Getuid()}
	if os.Getuid() == 0 {
		userIDs = append(userIDs, unprivilegedID)
	}
	abis := slices.Compact([]int{kernelABI, min(kernelABI, 4)})
	for _, abi := range s.extraABIs {
		abis = append(abis, min(kernelABI, abi))
	}
	for _, abi := range abis {
		for _, userID := range userIDs {
			t.Run(fmt.Sprintf("abi=%d,uid=%d", abi, userID), func(t *testing.T) { s.runVariant(t, abi, userID) })
		}
	}
}

func (s scenario) runVariant(t *testing.T, abi, userID int) {
	// The path of t.TempDir is too long for Unix sockets, and closed to other users.
	root, err := os.MkdirTemp("", "seccomp")
	requireSuccess(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	requireSuccess(t, err)
	f := &fixture{UserID: userID, WritableDirectory: root + "/work", ReadOnlyDirectory: root + "/work-other"}
	f.Config = Config{WritablePaths: []string{f.WritableDirectory, os.DevNull}, OpenNetwork: s.openNetwork, LandlockABI: abi}
	requireSuccess(t, os.Mkdir(f.WritableDirectory, 0o755))
	requireSuccess(t, os.Mkdir(f.ReadOnlyDirectory, 0o755))
	if s.setUp != nil {
		s.setUp(t, f)
	}
	requireSuccess(t, filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, userID, -1))
	}))
	command := newRoleCommand(t, supervisorRole, f)
	command.SysProcAttr = newProcessAttributes(userID)
	requireRolePass(t, command, command.Start)
}

func (s scenario) runSupervisor(t *testing.T, f *fixture) {
	supervisor := startSupervisor(t, f.Config)
	f.RestrictedThread = supervisor.threadID
	if s.supervise != nil {
		s.supervise(t, f, supervisor)
	}
	if s.job != nil {
		command := newRoleCommand(t, jobRole, f)
		requireRolePass(t, command, func() error { return supervisor.runRestricted(command.Start) })
	}
	var expected []string
	if s.expectedDenials != nil {
		expected = s.expectedDenials(f)
	}
	denials := supervisor.monitor.Denials()
	if !slices.Equal(denials, expected) {
		t.Errorf("Denials() = %q, expected %q", denials, expected)
	}
}

// newProcessAttributes uses a new session, which contains the signals that a scenario sends to its process group.
func newProcessAttributes(userID int) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if userID != os.Getuid() {
		attributes.Credential = &syscall.Credential{Uid: uint32(userID), Gid: uint32(userID)}
	}
	return attributes
}

func getTopLevelName(t *testing.T) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	return name
}

func newRoleCommand(t *testing.T, role string, f *fixture) *exec.Cmd {
	encoded, err := json.Marshal(f)
	requireSuccess(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), scenarioTimeout)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, testExecutable, "-test.v", "-test.timeout="+scenarioTimeout.String(), "-test.run=^"+getTopLevelName(t)+"$")
	command.Dir = f.WritableDirectory
	command.Env = []string{
		"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0", roleVariable + "=" + role, fixtureVariable + "=" + string(encoded),
	}
	command.WaitDelay = time.Second
	return command
}

func requireRolePass(t *testing.T, command *exec.Cmd, start func() error) {
	t.Helper()
	var output strings.Builder
	command.Stdout = &output
	command.Stderr = &output
	requireSuccess(t, start())
	err := command.Wait()
	if err != nil || !strings.Contains(output.String(), "--- PASS: "+getTopLevelName(t)) {
		t.Fatalf("child process failed: %v\n%s", err, output.String())
	}
}

func requireSuccess(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectErrno expects success if expected is 0.
func expectErrno(t *testing.T, operation string, err error, expected unix.Errno) {
	t.Helper()
	if !errors.Is(err, convertErrno(expected)) {
		t.Errorf("%s: error = %v, expected %v", operation, err, convertErrno(expected))
	}
}

func expectEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s = %v, expected %v", name, actual, expected)
	}
}
