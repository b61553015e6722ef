package seccomp

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// metadataPolicy performs the changes to files that Landlock does not restrict.
type metadataPolicy struct {
	writablePaths []string
}

// metadataChange is the operation of a system call.
type metadataChange struct {
	apply func(*request, resolvedFile) error
	// allowedOnNullDevice lets scripts run touch on a log file that is set to /dev/null.
	allowedOnNullDevice bool
}

func (p metadataPolicy) newHandler(parse referenceParser, change metadataChange) handler {
	return func(r *request) error {
		reference, err := parse(r)
		if err != nil {
			return err
		}
		file, err := resolveFile(r, reference)
		if err != nil {
			return err
		}
		defer file.close()
		if p.isModifiable(file) || change.allowedOnNullDevice && file.path == os.DevNull {
			return change.apply(r, file)
		}
		return unix.EPERM
	}
}

func (p metadataPolicy) isModifiable(file resolvedFile) bool {
	switch {
	case file.hasType(unix.S_IFCHR), file.hasType(unix.S_IFBLK):
		// A writable device such as /dev/null is shared with the host.
		return isJobTerminal(file.path)
	case strings.HasPrefix(file.path, "pipe:["), strings.HasPrefix(file.path, "socket:["):
		return true
	case strings.HasPrefix(file.path, "/memfd:") && file.status.Nlink == 0:
		return true
	default:
		return strings.HasPrefix(file.path, "/dev/shm/") || isUnderAny(file.path, p.writablePaths)
	}
}

// isJobTerminal reports whether path is a pseudoterminal whose master is open in the job.
func isJobTerminal(path string) bool {
	index, isTerminal := strings.CutPrefix(path, "/dev/pts/")
	if !isTerminal {
		return false
	}
	for _, descriptor := range listJobDescriptors() {
		if filepath.Base(descriptor.target) != "ptmx" {
			continue
		}
		info, err := os.ReadFile(formatProcPath(descriptor.pid, "fdinfo/"+descriptor.name))
		if err == nil && strings.Contains(string(info), "\ntty-index:\t"+index+"\n") {
			return true
		}
	}
	return false
}

func newModeChange(modeIndex int) metadataChange {
	return metadataChange{apply: func(r *request, file resolvedFile) error {
		if file.hasType(unix.S_IFLNK) {
			return unix.EOPNOTSUPP
		}
		return unix.Chmod(file.getMagicLink(), uint32(r.arguments[modeIndex]))
	}}
}

// newOwnerChange takes the user ID from the argument at userIndex, and the group ID from the next one.
func newOwnerChange(userIndex int) metadataChange {
	return metadataChange{apply: func(r *request, file resolvedFile) error {
		return unix.Fchownat(file.fd, "", r.getInt(userIndex), r.getInt(userIndex+1), unix.AT_EMPTY_PATH)
	}}
}

// A timesDecoder reads the access and modification times from the caller's memory.
type timesDecoder func(r *request, address uint64) ([]unix.Timespec, error)

func newTimesChange(timesIndex int, decode timesDecoder) metadataChange {
	return metadataChange{allowedOnNullDevice: true, apply: func(r *request, file resolvedFile) error {
		if r.arguments[timesIndex] == 0 {
			return unix.UtimesNanoAt(file.fd, "", nil, unix.AT_EMPTY_PATH)
		}
		times, err := decode(r, r.arguments[timesIndex])
		if err != nil {
			return err
		}
		return unix.UtimesNanoAt(file.fd, "", times, unix.AT_EMPTY_PATH)
	}}
}

func decodeTimespecs(r *request, address uint64) ([]unix.Timespec, error) {
	times, err := readStruct[[2]unix.Timespec](r, address)
	return times[:], err
}

func newLengthChange(lengthIndex int) metadataChange {
	return metadataChange{apply: func(r *request, file resolvedFile) error {
		return unix.Truncate(file.getMagicLink(), int64(r.arguments[lengthIndex]))
	}}
}
