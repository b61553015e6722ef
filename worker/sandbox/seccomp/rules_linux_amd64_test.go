package seccomp

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func callWithPath(syscallNumber uintptr, path string, first, second uintptr) error {
	terminated := []byte(path + "\x00")
	_, _, errno := unix.Syscall(syscallNumber, uintptr(unsafe.Pointer(&terminated[0])), first, second)
	return convertErrno(errno)
}

func listArchitectureOperations() []metadataOperation {
	timevals := []unix.Timeval{{Sec: 1}, {Sec: changedTime, Usec: 5}}
	hasChangedMicroseconds := func(status unix.Stat_t) bool { return hasChangedTime(status) && status.Mtim.Nsec == 5000 }
	return []metadataOperation{
		{"chmod", func(path string, _ int) error { return callWithPath(unix.SYS_CHMOD, path, changedMode, 0) }, hasChangedMode},
		{"chown", func(path string, _ int) error {
			return callWithPath(unix.SYS_CHOWN, path, uintptr(os.Getuid()), uintptr(os.Getgid()))
		}, nil},
		{"utime", func(path string, _ int) error { return unix.Utime(path, &unix.Utimbuf{Modtime: changedTime}) }, hasChangedTime},
		{"utimes", func(path string, _ int) error {
			terminated := []byte(path + "\x00")
			_, _, errno := unix.Syscall(unix.SYS_UTIMES, uintptr(unsafe.Pointer(&terminated[0])), uintptr(unsafe.Pointer(&timevals[0])), 0)
			return convertErrno(errno)
		}, hasChangedMicroseconds},
		{"futimesat", func(path string, _ int) error { return unix.Futimesat(unix.AT_FDCWD, path, timevals) }, hasChangedMicroseconds},
	}
}

func TestLegacySystemCalls(t *testing.T) {
	scenario{setUp: createForeignFile, job: func(t *testing.T, f *fixture) {
		expectErrno(t, "open", callWithPath(unix.SYS_OPEN, "/proc/self/status", unix.O_RDONLY, 0), 0)
		userID := uintptr(os.Getuid())
		groupID := uintptr(os.Getgid())
		requireSuccess(t, os.Symlink(f.ReadOnlyDirectory+"/file", "link"))
		expectErrno(t, "lchown inside", callWithPath(unix.SYS_LCHOWN, "link", userID, groupID), 0)
		expectErrno(t, "lchown outside", callWithPath(unix.SYS_LCHOWN, f.ReadOnlyDirectory+"/file", userID, groupID), unix.EPERM)
	}}.run(t)
}
