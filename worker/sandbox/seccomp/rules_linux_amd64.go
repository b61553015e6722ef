package seccomp

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_X86_64

// buildArchitectureRules covers the legacy system calls that arm64 lacks.
func buildArchitectureRules(config Config, metadata metadataPolicy) []rule {
	return append(buildOpenRules(unix.SYS_OPEN, 1, handleOpen, config),
		monitorCall(unix.SYS_CHMOD, metadata.newHandler(parsePath, newModeChange(1))),
		monitorCall(unix.SYS_CHOWN, metadata.newHandler(parsePath, newOwnerChange(1))),
		monitorCall(unix.SYS_LCHOWN, metadata.newHandler(parseSymlinkPath, newOwnerChange(1))),
		monitorCall(unix.SYS_UTIME, metadata.newHandler(parsePath, newTimesChange(1, decodeUtimbuf))),
		monitorCall(unix.SYS_UTIMES, metadata.newHandler(parsePath, newTimesChange(1, decodeTimevals))),
		monitorCall(unix.SYS_FUTIMESAT, metadata.newHandler(allowNullPath(parsePathAt), newTimesChange(2, decodeTimevals))),
	)
}

func handleOpen(r *request) error {
	return serveOpen(r, unix.AT_FDCWD, r.arguments[0], r.getInt(1))
}

func parseSymlinkPath(r *request) (fileReference, error) {
	return readFileReference(r, unix.AT_FDCWD, r.arguments[0], unix.AT_SYMLINK_NOFOLLOW)
}

func decodeUtimbuf(r *request, address uint64) ([]unix.Timespec, error) {
	times, err := readStruct[unix.Utimbuf](r, address)
	return []unix.Timespec{{Sec: times.Actime}, {Sec: times.Modtime}}, err
}

func decodeTimevals(r *request, address uint64) ([]unix.Timespec, error) {
	timevals, err := readStruct[[2]unix.Timeval](r, address)
	if err != nil {
		return nil, err
	}
	var times []unix.Timespec
	for _, timeval := range timevals {
		if timeval.Usec < 0 || timeval.Usec >= 1e6 {
			return nil, unix.EINVAL
		}
		times = append(times, unix.Timespec{Sec: timeval.Sec, Nsec: timeval.Usec * 1000})
	}
	return times, nil
}
