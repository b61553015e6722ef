package seccomp

import (
	"errors"
	"os"
	"runtime"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The main goroutine keeps the main thread, so that no test restricts it.
func init() {
	runtime.LockOSThread()
}

// supervisor sets up the current process in the way that the package requires.
type supervisor struct {
	monitor    *Monitor
	threadID   int
	operations chan func()
}

func startSupervisor(t *testing.T, config Config) *supervisor {
	requireSuccess(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	requireSuccess(t, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	rulesetFD := createRuleset(t, config)
	defer unix.Close(rulesetFD)
	s := &supervisor{monitor: NewMonitor(config), operations: make(chan func())}
	go func() {
		runtime.LockOSThread()
		for operation := range s.operations {
			operation()
		}
	}()
	t.Cleanup(func() {
		requireSuccess(t, s.monitor.Close())
		close(s.operations)
	})
	requireSuccess(t, s.runRestricted(func() error {
		s.threadID = unix.Gettid()
		return errors.Join(
			unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
			dropCapabilities(),
			ll.LandlockRestrictSelf(rulesetFD, 0),
			s.monitor.RestrictThread())
	}))
	return s
}

// runRestricted calls operation on the restricted thread.
func (s *supervisor) runRestricted(operation func() error) error {
	result := make(chan error)
	s.operations <- func() { result <- operation() }
	return <-result
}

func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_KILL |
		1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var current [2]unix.CapUserData
	err := unix.Capget(&header, &current[0])
	reduced := [2]unix.CapUserData{{Effective: current[0].Effective & kept, Permitted: current[0].Permitted & kept}}
	return errors.Join(err, unix.Capset(&header, &reduced[0]))
}

// createRuleset allows reading everything outside /proc, and writing to config.WritablePaths and shared devices.
func createRuleset(t *testing.T, config Config) int {
	const readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	attributes := ll.RulesetAttr{HandledAccessFS: ll.AccessFSRefer - 1}
	for firstABI, right := range map[int]uint64{
		2: ll.AccessFSRefer, landlockTruncateABI: ll.AccessFSTruncate, 5: ll.AccessFSIoctlDev, landlockUnixPathABI: ll.AccessFSResolveUnix,
	} {
		if config.LandlockABI >= firstABI {
			attributes.HandledAccessFS |= right
		}
	}
	if config.LandlockABI >= landlockSignalABI {
		attributes.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	rulesetFD, err := ll.LandlockCreateRuleset(&attributes, 0)
	requireSuccess(t, err)
	for _, name := range readDirectoryNames("/") {
		if name != "proc" {
			allowPath(t, rulesetFD, "/"+name, readRights)
		}
	}
	allowPath(t, rulesetFD, "/proc", ll.AccessFSReadDir)
	for _, path := range ReadableProcPaths() {
		allowPath(t, rulesetFD, path, readRights)
	}
	for _, path := range append([]string{"/dev/shm", "/dev/ptmx", "/dev/pts"}, config.WritablePaths...) {
		allowPath(t, rulesetFD, path, attributes.HandledAccessFS)
	}
	return rulesetFD
}

func allowPath(t *testing.T, rulesetFD int, path string, rights uint64) {
	const fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	info, err := os.Stat(path)
	if err != nil {
		// The path is a dangling symlink, or is inaccessible to this user.
		return
	}
	if !info.IsDir() {
		rights &= fileRights
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	requireSuccess(t, err)
	defer unix.Close(fd)
	requireSuccess(t, ll.LandlockAddPathBeneathRule(rulesetFD, &ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}, 0))
}
