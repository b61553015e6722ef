package seccomp

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// The arguments are invalid or have no effect, and give a different result without the filter.
func TestKernelInterfacesAreRefused(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		for name, call := range map[string]struct {
			syscallNumber uintptr
			arguments     [3]uintptr
			expected      unix.Errno
		}{
			"io_uring_setup":   {unix.SYS_IO_URING_SETUP, [3]uintptr{}, unix.ENOSYS},
			"keyctl":           {unix.SYS_KEYCTL, [3]uintptr{}, unix.ENOSYS},
			"add_key":          {unix.SYS_ADD_KEY, [3]uintptr{}, unix.ENOSYS},
			"clone3":           {unix.SYS_CLONE3, [3]uintptr{}, unix.ENOSYS},
			"clone":            {unix.SYS_CLONE, [3]uintptr{unix.CLONE_NEWUSER | unix.CLONE_FS}, unix.EPERM},
			"unshare":          {unix.SYS_UNSHARE, [3]uintptr{unix.CLONE_NEWUSER}, unix.EPERM},
			"unshare no flags": {unix.SYS_UNSHARE, [3]uintptr{}, 0},
			"setns":            {unix.SYS_SETNS, [3]uintptr{999}, unix.EPERM},
			"TIOCSTI":          {unix.SYS_IOCTL, [3]uintptr{999, unix.TIOCSTI}, unix.EPERM},
			"TIOCSTI, 64 bits": {unix.SYS_IOCTL, [3]uintptr{999, 1<<32 | unix.TIOCSTI}, unix.EPERM},
			"seccomp listener": {unix.SYS_SECCOMP, [3]uintptr{unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER}, unix.EBUSY},
		} {
			_, _, errno := unix.Syscall(call.syscallNumber, call.arguments[0], call.arguments[1], call.arguments[2])
			expectErrno(t, name, convertErrno(errno), call.expected)
		}
	}}.run(t)
}

// evaluateUnconditionally interprets program for a system call whose arguments are all 0.
func evaluateUnconditionally(program []unix.SockFilter, architecture, syscallNumber uint32) uint32 {
	input := map[uint32]uint32{architectureOffset: architecture, syscallNumberOffset: syscallNumber}
	var accumulator uint32
	for index := 0; ; index++ {
		instruction := program[index]
		switch instruction.Code {
		case unix.BPF_RET:
			return instruction.K
		case unix.BPF_LD | unix.BPF_ABS:
			accumulator = input[instruction.K]
		case unix.BPF_ALU | unix.BPF_AND:
			accumulator &= instruction.K
		case unix.BPF_JMP | unix.BPF_JEQ:
			index += selectJump(instruction, accumulator == instruction.K)
		case unix.BPF_JMP | unix.BPF_JGT:
			index += selectJump(instruction, accumulator > instruction.K)
		}
	}
}

func selectJump(instruction unix.SockFilter, isTrue bool) int {
	if isTrue {
		return int(instruction.Jt)
	}
	return int(instruction.Jf)
}

// The kernel may lack these system calls, in which case a real call could not show that the filter refuses them.
func TestFilterRefusesUnreviewedCalls(t *testing.T) {
	const x32Bit = 0x40000000
	const unimplemented = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	program := compileFilter(buildRules(Config{}, newNetwork(Config{})))
	expectEqual(t, "native call", evaluateUnconditionally(program, nativeArchitecture, unix.SYS_GETPID), unix.SECCOMP_RET_ALLOW)
	expectEqual(t, "newer call", evaluateUnconditionally(program, nativeArchitecture, lastReviewedSyscall+1), unimplemented)
	expectEqual(t, "x32 call", evaluateUnconditionally(program, nativeArchitecture, x32Bit|unix.SYS_GETPID), unimplemented)
	expectEqual(t, "i386 call", evaluateUnconditionally(program, unix.AUDIT_ARCH_I386, 1), unix.SECCOMP_RET_KILL_PROCESS)
}

func TestForkExecDuringGarbageCollection(t *testing.T) {
	scenario{
		supervise: func(t *testing.T, _ *fixture, s *supervisor) {
			done := make(chan struct{})
			defer close(done)
			// The restricted thread must preempt this goroutine with a signal, and is paused by its collections.
			go func() {
				for iteration := 1; ; iteration++ {
					select {
					case <-done:
						return
					default:
					}
					if iteration%100_000 == 0 {
						runtime.GC()
					}
				}
			}()
			for range 20 {
				requireSuccess(t, s.runRestricted(func() error {
					runtime.GC()
					return exec.Command("true").Run()
				}))
			}
		},
		job: func(t *testing.T, _ *fixture) { expectFileContent(t, "/proc/self/status", "Seccomp:\t2") },
	}.run(t)
}

func TestMonitorLifecycle(t *testing.T) {
	scenario{supervise: func(t *testing.T, f *fixture, s *supervisor) {
		expectEqual(t, "second RestrictThread fails", s.runRestricted(s.monitor.RestrictThread) != nil, true)
		expectErrno(t, "nested monitor", s.runRestricted(NewMonitor(f.Config).RestrictThread), unix.EBUSY)
		createSocket := func() error {
			_, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
			return err
		}
		expectErrno(t, "socket before Close", s.runRestricted(createSocket), 0)
		requireSuccess(t, s.monitor.Close())
		expectErrno(t, "socket after Close", s.runRestricted(createSocket), unix.ENOSYS)
		expectErrno(t, "socket on an unrestricted thread", createSocket(), 0)
		expectEqual(t, "retained sockets", len(s.monitor.network.table.sockets), 0)
	}}.run(t)
}

func TestReadableProcPaths(t *testing.T) {
	paths := ReadableProcPaths()
	expectEqual(t, "includes /proc/meminfo", slices.Contains(paths, "/proc/meminfo"), true)
	for _, path := range paths {
		info, err := os.Lstat(path)
		requireSuccess(t, err)
		// The symlinks in /proc lead into a process's directory.
		expectEqual(t, path+" is a symlink", info.Mode()&os.ModeSymlink != 0, false)
	}
}
