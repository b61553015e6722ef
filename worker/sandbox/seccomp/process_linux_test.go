package seccomp

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// startIdleProcess starts a process that exits when the test ends, or when the current process does.
func startIdleProcess(t *testing.T, attributes *syscall.SysProcAttr) *exec.Cmd {
	command := exec.Command("cat")
	command.SysProcAttr = attributes
	input, err := command.StdinPipe()
	requireSuccess(t, err)
	output, err := command.StdoutPipe()
	requireSuccess(t, err)
	requireSuccess(t, command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	// The echo shows that exec has completed.
	_, err = input.Write([]byte("x"))
	requireSuccess(t, err)
	_, err = output.Read(make([]byte, 1))
	requireSuccess(t, err)
	return command
}

// startForeignProcess uses the job's user ID, so that only the sandbox protects the process.
func startForeignProcess(t *testing.T, f *fixture) {
	f.ForeignPID = startIdleProcess(t, newProcessAttributes(f.UserID)).Process.Pid
}

func expectTermination(t *testing.T, command *exec.Cmd, expected unix.Signal) {
	t.Helper()
	_ = command.Wait()
	expectEqual(t, "terminating signal", command.ProcessState.Sys().(syscall.WaitStatus).Signal(), expected)
}

func expectFileContent(t *testing.T, path, expectedSubstring string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(content), expectedSubstring) {
		t.Errorf("read %s: error = %v, content = %q, expected it to contain %q", path, err, content, expectedSubstring)
	}
}

func TestOwnProcEntriesAreReadable(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		expectFileContent(t, "/proc/self/status", fmt.Sprintf("\nPid:\t%d\n", os.Getpid()))
		expectFileContent(t, "/proc/thread-self/status", fmt.Sprintf("\nPid:\t%d\n", unix.Gettid()))
		expectFileContent(t, "/proc/self/environ", roleVariable+"="+jobRole)
		expectFileContent(t, "/proc/mounts", " /proc ")
		expectFileContent(t, "/proc/net/dev", "lo:")
		expectFileContent(t, "/proc/meminfo", "MemTotal")
		expectFileContent(t, "/proc/sys/kernel/ostype", "Linux")
		childPID := startIdleProcess(t, nil).Process.Pid
		expectFileContent(t, formatProcPath(childPID, "cmdline"), "cat")
		expectFileContent(t, formatProcPath(childPID, "maps"), "[stack]")
		for _, path := range []string{"/proc", "/proc/self/fd", "/dev/fd"} {
			expectEqual(t, path+" has entries", len(readDirectoryNames(path)) > 0, true)
		}
		_, err := unix.Openat(openFile(t, "/proc", unix.O_DIRECTORY), "self/stat", unix.O_RDONLY, 0)
		expectErrno(t, "open relative to /proc", err, 0)

		requireSuccess(t, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
		expectFileContent(t, "/proc/self/maps", "[stack]")
	}}.run(t)
}

func TestForeignProcEntriesAreDenied(t *testing.T) {
	scenario{setUp: startForeignProcess, job: func(t *testing.T, f *fixture) {
		paths := []string{"/proc/self/pagemap", "/proc/self/root/proc/self/status"}
		for _, pid := range []int{f.ForeignPID, os.Getppid(), f.RestrictedThread} {
			// The directory itself can be listed, since opens of directories are not monitored.
			for _, name := range []string{"cmdline", "environ", "status"} {
				paths = append(paths, formatProcPath(pid, name))
			}
			paths = append(paths, fmt.Sprintf("/proc/self/../%d/cmdline", pid), "/proc/self/root"+formatProcPath(pid, "cmdline"))
		}
		for _, path := range paths {
			_, err := unix.Open(path, unix.O_RDONLY, 0)
			expectErrno(t, "open "+path, err, unix.EACCES)
		}
		_, err := unix.Openat(openFile(t, "/proc", unix.O_DIRECTORY), strconv.Itoa(f.ForeignPID)+"/cmdline", unix.O_RDONLY, 0)
		expectErrno(t, "open relative to /proc", err, unix.EACCES)
	}}.run(t)
}

func TestOrphanBelongsToJob(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		reader, writer, err := os.Pipe()
		requireSuccess(t, err)
		defer writer.Close()
		// The subshell is forked without exec and adopted by the supervisor, like a child of vfork that shares its memory.
		command := exec.Command("sh", "-c", "(read line <&3) >/dev/null 2>&1 & echo $!")
		command.ExtraFiles = []*os.File{reader}
		output, err := command.Output()
		requireSuccess(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
		requireSuccess(t, err)
		expectFileContent(t, formatProcPath(pid, "cmdline"), "read line")
		for _, name := range []string{"mem", "environ", "maps"} {
			_, err = unix.Open(formatProcPath(pid, name), unix.O_RDONLY, 0)
			expectErrno(t, "open "+name, err, unix.EACCES)
		}
		expectErrno(t, "kill", unix.Kill(pid, unix.SIGTERM), 0)
	}}.run(t)
}

// listProcessOperations returns operations that leave the process or thread pid unchanged. Signal 0 only checks permission.
func listProcessOperations(t *testing.T, threadGroupID, pid int) map[string]func() error {
	var affinity unix.CPUSet
	requireSuccess(t, unix.SchedGetaffinity(pid, &affinity))
	invertedPriority, err := unix.Getpriority(unix.PRIO_PROCESS, pid)
	requireSuccess(t, err)
	return map[string]func() error{
		"kill":              func() error { return unix.Kill(pid, 0) },
		"tgkill":            func() error { return unix.Tgkill(threadGroupID, pid, 0) },
		"prlimit":           func() error { return unix.Prlimit(pid, unix.RLIMIT_CORE, nil, &unix.Rlimit{}) },
		"setpriority":       func() error { return unix.Setpriority(unix.PRIO_PROCESS, pid, 20-invertedPriority) },
		"sched_setaffinity": func() error { return unix.SchedSetaffinity(pid, &affinity) },
		"pidfd_open": func() error {
			_, err := unix.PidfdOpen(pid, 0)
			return err
		},
		"F_SETOWN": func() error {
			_, err := unix.FcntlInt(uintptr(openSocket(t, unix.AF_UNIX, unix.SOCK_STREAM)), unix.F_SETOWN, pid)
			return err
		},
	}
}

func TestForeignProcessesCannotBeControlled(t *testing.T) {
	scenario{setUp: startForeignProcess, job: func(t *testing.T, f *fixture) {
		for pid, threadID := range map[int]int{f.ForeignPID: f.ForeignPID, os.Getppid(): f.RestrictedThread} {
			for _, targetID := range []int{pid, threadID} {
				for name, operation := range listProcessOperations(t, pid, targetID) {
					expectErrno(t, name, operation(), unix.EPERM)
				}
			}
		}
		expectErrno(t, "kill of a foreign group", unix.Kill(-f.ForeignPID, 0), unix.EPERM)
		fd := openSocket(t, unix.AF_UNIX, unix.SOCK_STREAM)
		_, err := unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -f.ForeignPID)
		expectErrno(t, "F_SETOWN of a foreign group", err, unix.EPERM)
		expectErrno(t, "FIOSETOWN", unix.IoctlSetPointerInt(fd, ioctlFIOSETOWN, f.ForeignPID), unix.EPERM)
	}}.run(t)
}

func TestOwnProcessesCanBeControlled(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		child := startIdleProcess(t, nil)
		for name, operation := range listProcessOperations(t, child.Process.Pid, child.Process.Pid) {
			expectErrno(t, name, operation(), 0)
		}
		requireSuccess(t, child.Process.Signal(unix.SIGTERM))
		expectTermination(t, child, unix.SIGTERM)
		expectErrno(t, "kill of a reaped process", unix.Kill(child.ProcessState.Pid(), 0), unix.ESRCH)

		leader := startIdleProcess(t, &syscall.SysProcAttr{Setpgid: true})
		member := startIdleProcess(t, &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid})
		requireSuccess(t, unix.Kill(-leader.Process.Pid, unix.SIGKILL))
		expectTermination(t, leader, unix.SIGKILL)
		expectTermination(t, member, unix.SIGKILL)
	}}.run(t)
}

// The job shares the supervisor's process group here, so SIGTERM would fail the scenario if it reached the supervisor.
func TestGroupSignalSkipsSupervisor(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		child := startIdleProcess(t, nil)
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, unix.SIGTERM)
		requireSuccess(t, unix.Kill(0, unix.SIGTERM))
		<-signals
		expectTermination(t, child, unix.SIGTERM)
	}}.run(t)
}
