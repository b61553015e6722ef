package seccomp

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// systemProcEntries describe the host without identifying its processes or exposing kernel memory.
var systemProcEntries = []string{
	"buddyinfo", "bus", "cgroups", "config.gz", "cpuinfo", "crypto", "devices", "diskstats", "driver", "filesystems",
	"fs", "interrupts", "loadavg", "meminfo", "misc", "modules", "partitions", "pressure", "softirqs", "stat", "swaps",
	"sys", "tty", "uptime", "version", "version_signature", "vmstat", "zoneinfo",
}

// summaryProcessEntries are the entries of /proc/PID that do not expose the process's memory.
var summaryProcessEntries = []string{".", "cmdline", "comm", "stat", "statm", "status", "task"}

// privilegedProcessEntries would expose kernel addresses if the monitor opened them with CAP_SYS_ADMIN.
var privilegedProcessEntries = []string{"pagemap", "stack"}

// procAliases are the conventional symlinks into /proc/self.
var procAliases = map[string]string{"/etc/mtab": "/proc/self/mounts", "/dev/fd": "/proc/self/fd"}

// ReadableProcPaths returns the entries of /proc that the Landlock ruleset should allow reading. Of the rest of /proc it
// must allow only the listing of directories; the monitor opens the entries of the job's own processes.
func ReadableProcPaths() []string {
	var paths []string
	for _, name := range readDirectoryNames("/proc") {
		if slices.Contains(systemProcEntries, name) {
			paths = append(paths, "/proc/"+name)
		}
	}
	return paths
}

func handleOpenat(r *request) error {
	return serveOpen(r, r.getInt(0), r.arguments[1], r.getInt(2))
}

// serveOpen opens a permitted entry of /proc for the caller. It continues every other open, including those it cannot
// interpret, which is safe because Landlock then decides.
func serveOpen(r *request, directoryFD int, pathAddress uint64, flags int) error {
	procPath, isProcPath := readProcPath(r, directoryFD, pathAddress)
	if !isProcPath {
		return errContinue
	}
	fd, err := openProcEntry(r, procPath, flags&(unix.O_DIRECTORY|unix.O_NONBLOCK|unix.O_NOFOLLOW))
	if err != nil {
		return errContinue
	}
	defer unix.Close(fd)
	r.returnValue, err = r.installDescriptor(fd, flags)
	return err
}

// readProcPath returns the path argument relative to /proc, if it is lexically under /proc.
func readProcPath(r *request, directoryFD int, pathAddress uint64) (string, bool) {
	path, err := r.readPath(pathAddress)
	if err != nil || path == "" || strings.Contains(path, "..") {
		return "", false
	}
	if !filepath.IsAbs(path) {
		directory, err := os.Readlink(r.getDescriptorLink(directoryFD))
		if err != nil {
			return "", false
		}
		path = directory + "/" + path
	}
	path = filepath.Clean(path)
	if procAliases[path] != "" {
		path = procAliases[path]
	}
	if path == "/proc" {
		return ".", true
	}
	return strings.CutPrefix(path, "/proc/")
}

func openProcEntry(r *request, procPath string, flags int) (int, error) {
	name, remainder, hasRemainder := strings.Cut(procPath, "/")
	if !hasRemainder {
		remainder = "."
	}
	// Landlock rules are attached to inodes, and procfs creates a new inode after a directory entry is evicted from the
	// cache. Serving the system entries here keeps them readable.
	if name == "." || slices.Contains(systemProcEntries, name) {
		return openWithoutSymlinks(unix.AT_FDCWD, "/proc/"+procPath, flags)
	}
	callerPID, err := readThreadGroupID(int(r.threadID))
	if err != nil {
		return 0, err
	}
	if callerPID == os.Getpid() {
		return 0, unix.EACCES
	}
	switch name {
	case "self":
		return openProcessEntry(callerPID, callerPID, remainder, flags)
	case "thread-self":
		return openProcessEntry(callerPID, callerPID, filepath.Join("task", strconv.Itoa(int(r.threadID)), remainder), flags)
	case "mounts", "net":
		return openProcessEntry(callerPID, callerPID, procPath, flags)
	}
	pid, err := strconv.Atoi(name)
	if err != nil {
		return 0, err
	}
	return openProcessEntry(callerPID, pid, remainder, flags)
}

// openProcessEntry opens the directory of pid before the check, so that a reused ID cannot redirect the open.
func openProcessEntry(callerPID, pid int, entryPath string, flags int) (int, error) {
	directoryFD, err := unix.Open(formatProcPath(pid, ""), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(directoryFD)
	entryName := filepath.Base(entryPath)
	if slices.Contains(privilegedProcessEntries, entryName) {
		return 0, unix.EACCES
	}
	if pid != callerPID {
		err = checkProcessEntry(pid, entryName)
		if err != nil {
			return 0, err
		}
	}
	return openWithoutSymlinks(directoryFD, entryPath, flags)
}

// checkProcessEntry decides whether one process of the job may read an entry of the process pid.
func checkProcessEntry(pid int, entryName string) error {
	err := checkJobProcess(pid)
	if err != nil || slices.Contains(summaryProcessEntries, entryName) {
		return err
	}
	target, err := readProcess(pid)
	if err != nil {
		return err
	}
	// Between vfork and exec, a child of the supervisor shares the supervisor's memory.
	if target.parentPID == os.Getpid() && target.flags&forkedWithoutExecFlag != 0 {
		return unix.EACCES
	}
	return nil
}

func openWithoutSymlinks(directoryFD int, path string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_RDONLY | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(directoryFD, path, &how)
}
