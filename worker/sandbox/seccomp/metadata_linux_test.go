package seccomp

import (
	"os"
	"strconv"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	originalMode = 0o644
	changedMode  = 0o600
	changedTime  = 1_000_000_000
)

// A metadataOperation changes the file at path. The descriptor fd has the same file open for reading.
type metadataOperation struct {
	name  string
	apply func(path string, fd int) error
	// isApplied is nil for an operation that sets the current value.
	isApplied func(unix.Stat_t) bool
}

func hasChangedMode(status unix.Stat_t) bool {
	return status.Mode&0o777 == changedMode
}

func hasChangedTime(status unix.Stat_t) bool {
	return status.Mtim.Sec == changedTime
}

func listMetadataOperations() []metadataOperation {
	times := [2]unix.Timespec{{Sec: 1}, {Sec: changedTime}}
	return append(listArchitectureOperations(), []metadataOperation{
		{"fchmod", func(_ string, fd int) error { return unix.Fchmod(fd, changedMode) }, hasChangedMode},
		{"fchmodat", func(path string, _ int) error { return unix.Chmod(path, changedMode) }, hasChangedMode},
		{"fchmodat2", func(_ string, fd int) error { return unix.Fchmodat(fd, "", changedMode, unix.AT_EMPTY_PATH) }, hasChangedMode},
		{"magic link", func(_ string, fd int) error { return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), changedMode) }, hasChangedMode},
		{"fchown", func(_ string, fd int) error { return unix.Fchown(fd, os.Getuid(), -1) }, nil},
		{"fchownat", func(path string, _ int) error { return unix.Chown(path, os.Getuid(), -1) }, nil},
		{"utimensat", func(path string, _ int) error { return unix.UtimesNano(path, times[:]) }, hasChangedTime},
		{"futimens", func(_ string, fd int) error {
			_, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
			return convertErrno(errno)
		}, hasChangedTime},
		{"current time", func(path string, _ int) error { return unix.UtimesNano(path, nil) }, nil},
	}...)
}

func createFile(t *testing.T, path string) {
	requireSuccess(t, os.WriteFile(path, []byte("content"), originalMode))
}

func createForeignFile(t *testing.T, f *fixture) {
	createFile(t, f.ReadOnlyDirectory+"/file")
}

func openFile(t *testing.T, path string, flags int) int {
	t.Helper()
	fd, err := unix.Open(path, flags, 0)
	requireSuccess(t, err)
	return fd
}

func getStatus(t *testing.T, path string) unix.Stat_t {
	var status unix.Stat_t
	requireSuccess(t, unix.Lstat(path, &status))
	return status
}

func TestMetadataChangesInsideWritablePaths(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		// The job's working directory then differs from the supervisor's.
		requireSuccess(t, os.Mkdir("directory", 0o755))
		t.Chdir("directory")
		for _, operation := range listMetadataOperations() {
			path := operation.name
			createFile(t, path)
			expectErrno(t, operation.name, operation.apply(path, openFile(t, path, unix.O_RDONLY)), 0)
			if operation.isApplied != nil && !operation.isApplied(getStatus(t, path)) {
				t.Errorf("%s had no effect", operation.name)
			}
		}
		omitted := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Nsec: unix.UTIME_OMIT}}
		expectErrno(t, "timestamps of the null device", unix.UtimesNano(os.DevNull, omitted), 0)
		expectErrno(t, "missing file", unix.Chmod("missing", changedMode), unix.ENOENT)
		expectErrno(t, "closed descriptor", unix.Fchmod(999, changedMode), unix.EBADF)
	}}.run(t)
}

func TestMetadataChangesOutsideWritablePaths(t *testing.T) {
	scenario{setUp: createForeignFile, job: func(t *testing.T, f *fixture) {
		target := f.ReadOnlyDirectory + "/file"
		original := getStatus(t, target)
		fd := openFile(t, target, unix.O_RDONLY)
		requireSuccess(t, os.Symlink(target, "link"))
		requireSuccess(t, os.Symlink(f.ReadOnlyDirectory, "directory-link"))
		for _, operation := range listMetadataOperations() {
			for _, path := range []string{target, "link", "directory-link/file", "../work-other/file"} {
				expectErrno(t, operation.name+" of "+path, operation.apply(path, fd), unix.EPERM)
			}
		}
		expectErrno(t, "lchown of the symlink", os.Lchown("link", os.Getuid(), -1), 0)
		expectErrno(t, "chmod of a writable device", unix.Chmod(os.DevNull, getStatus(t, os.DevNull).Mode), unix.EPERM)

		// The monitor would resolve this symlink to one of its own descriptors.
		requireSuccess(t, os.Symlink("/proc/self/fd/1", "magic-link"))
		expectErrno(t, "chmod through a symlink to a magic link", unix.Chmod("magic-link", changedMode), unix.ELOOP)

		expectErrno(t, "setxattr", unix.Setxattr(target, "user.name", []byte("x"), 0), unix.ENOTSUP)
		expectErrno(t, "fremovexattr", unix.Fremovexattr(fd, "user.name"), unix.ENOTSUP)
		expectErrno(t, "FS_IOC_SETFLAGS", unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, 0), unix.EPERM)
		expectEqual(t, "change time", getStatus(t, target).Ctim, original.Ctim)
	}}.run(t)
}

func TestMetadataChangesOfPrivateObjects(t *testing.T) {
	openTerminal := func(t *testing.T) string {
		master := openFile(t, "/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
		t.Cleanup(func() { _ = unix.Close(master) })
		index, err := unix.IoctlGetInt(master, unix.TIOCGPTN)
		requireSuccess(t, err)
		return "/dev/pts/" + strconv.Itoa(index)
	}
	scenario{
		supervise: func(t *testing.T, _ *fixture, _ *supervisor) {
			requireSuccess(t, os.Symlink(openTerminal(t), "foreign-terminal"))
		},
		job: func(t *testing.T, _ *fixture) {
			pipe, _, err := os.Pipe()
			requireSuccess(t, err)
			expectErrno(t, "pipe", pipe.Chmod(changedMode), 0)
			expectErrno(t, "socket", unix.Fchmod(openSocket(t, unix.AF_UNIX, unix.SOCK_STREAM), changedMode), 0)
			memoryFD, err := unix.MemfdCreate("name", 0)
			requireSuccess(t, err)
			expectErrno(t, "memfd", unix.Fchmod(memoryFD, changedMode), 0)
			sharedMemory, err := os.CreateTemp("/dev/shm", "seccomp")
			requireSuccess(t, err)
			defer os.Remove(sharedMemory.Name())
			expectErrno(t, "shared memory", os.Chtimes(sharedMemory.Name(), time.Time{}, time.Unix(changedTime, 0)), 0)
			expectErrno(t, "own terminal", unix.Chmod(openTerminal(t), changedMode), 0)
			expectErrno(t, "foreign terminal", unix.Chmod("foreign-terminal", changedMode), unix.EPERM)
		},
	}.run(t)
}

func TestTruncation(t *testing.T) {
	scenario{extraABIs: []int{landlockTruncateABI - 1}, setUp: createForeignFile, job: func(t *testing.T, f *fixture) {
		createFile(t, "file")
		requireSuccess(t, os.Truncate("file", 3))
		expectEqual(t, "size inside WritablePaths", getStatus(t, "file").Size, 3)

		target := f.ReadOnlyDirectory + "/file"
		expectEqual(t, "truncate is refused", os.IsPermission(os.Truncate(target, 0)), true)
		for _, mode := range []int{unix.O_RDONLY, unix.O_ACCMODE} {
			_, err := unix.Open(target, mode|unix.O_TRUNC, 0)
			expectErrno(t, "open with O_TRUNC", err, unix.EACCES)
		}
		_, _ = unix.Openat2(unix.AT_FDCWD, target, &unix.OpenHow{Flags: unix.O_TRUNC})
		expectEqual(t, "size outside WritablePaths", getStatus(t, target).Size, int64(len("content")))
	}}.run(t)
}
