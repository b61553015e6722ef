package sandboxtest

import (
	"errors"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// StartWithoutUserNamespaces starts a command under a seccomp filter that, like Docker's default one, refuses new user
// namespaces and pidfd_getfd. Only the command and its descendants are affected.
func StartWithoutUserNamespaces(command *exec.Cmd) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // the filtered thread exits with this goroutine
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot exit. While it is locked here, the next attempt gets another.
			defer runtime.UnlockOSThread()
			result <- StartWithoutUserNamespaces(command)
			return
		}
		if err := installFilter(); err != nil {
			result <- err
			return
		}
		result <- command.Start()
	}()
	return <-result
}

func installFilter() error {
	const (
		load         = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jumpIfEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		jumpIfSet    = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		exit         = unix.BPF_RET | unix.BPF_K
		numberOffset = 0
		flagsOffset  = 16
	)
	filter := []unix.SockFilter{
		{Code: load, K: numberOffset},
		{Code: jumpIfEqual, K: unix.SYS_CLONE3, Jt: 7},
		{Code: jumpIfEqual, K: unix.SYS_PIDFD_GETFD, Jt: 5},
		{Code: jumpIfEqual, K: unix.SYS_CLONE, Jt: 1},
		{Code: jumpIfEqual, K: unix.SYS_UNSHARE, Jf: 2},
		{Code: load, K: flagsOffset},
		{Code: jumpIfSet, K: unix.CLONE_NEWUSER, Jt: 1},
		{Code: exit, K: unix.SECCOMP_RET_ALLOW},
		{Code: exit, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: exit, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		err = errors.Join(err, errno)
	}
	return err
}
