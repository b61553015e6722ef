package seccomp

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// descriptorPathPattern matches a path that starts with one of the caller's descriptors. C libraries use such paths to
// operate on O_PATH descriptors.
var descriptorPathPattern = regexp.MustCompile(`^/(?:proc/self|proc/thread-self|dev)/fd/(\d{1,9})(/.*)?$`)

// fileReference identifies a file in the way of the *at system calls, relative to the caller's descriptors.
type fileReference struct {
	directoryFD int
	path        string
	flags       int
}

// resolvedFile is an O_PATH descriptor of the monitor, so a check and an operation apply to the same inode.
type resolvedFile struct {
	fd int
	// path has no symlinks. For a file outside the directory tree, it is a name such as "pipe:[123]".
	path   string
	status unix.Stat_t
}

// getMagicLink returns a path that leads to the file's inode, whatever is renamed in the meantime.
func (f resolvedFile) getMagicLink() string {
	return "/proc/self/fd/" + strconv.Itoa(f.fd)
}

func (f resolvedFile) hasType(fileType uint32) bool {
	return f.status.Mode&unix.S_IFMT == fileType
}

func (f resolvedFile) close() {
	_ = unix.Close(f.fd)
}

// A referenceParser extracts the file that a system call operates on.
type referenceParser func(*request) (fileReference, error)

func parseDescriptor(r *request) (fileReference, error) {
	if r.getInt(0) < 0 {
		return fileReference{}, unix.EBADF
	}
	return fileReference{directoryFD: r.getInt(0), flags: unix.AT_EMPTY_PATH}, nil
}

func parsePath(r *request) (fileReference, error) {
	return readFileReference(r, unix.AT_FDCWD, r.arguments[0], 0)
}

func parsePathAt(r *request) (fileReference, error) {
	return readFileReference(r, r.getInt(0), r.arguments[1], 0)
}

func parsePathAtWithFlags(flagsIndex int) referenceParser {
	return func(r *request) (fileReference, error) {
		return readFileReference(r, r.getInt(0), r.arguments[1], r.getInt(flagsIndex))
	}
}

// allowNullPath extends parse for the system calls in which a null path selects the descriptor itself.
func allowNullPath(parse referenceParser) referenceParser {
	return func(r *request) (fileReference, error) {
		if r.arguments[1] == 0 {
			return parseDescriptor(r)
		}
		return parse(r)
	}
}

func readFileReference(r *request, directoryFD int, pathAddress uint64, flags int) (fileReference, error) {
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return fileReference{}, unix.EINVAL
	}
	path, err := r.readPath(pathAddress)
	return fileReference{directoryFD: directoryFD, path: path, flags: flags}, err
}

// resolveFile opens the file that reference denotes for the caller. The result must be closed.
func resolveFile(r *request, reference fileReference) (resolvedFile, error) {
	fd, err := openReference(r, rewriteDescriptorPath(reference))
	if err != nil {
		return resolvedFile{}, err
	}
	file := resolvedFile{fd: fd}
	file.path, err = os.Readlink(file.getMagicLink())
	err = errors.Join(err, unix.Fstat(fd, &file.status), r.checkPending())
	if err != nil {
		file.close()
		return resolvedFile{}, err
	}
	return file, nil
}

// rewriteDescriptorPath makes a path under /proc/self/fd relative to that descriptor, because "self" would otherwise
// denote the supervisor.
func rewriteDescriptorPath(reference fileReference) fileReference {
	match := descriptorPathPattern.FindStringSubmatch(reference.path)
	if match == nil {
		return reference
	}
	// The pattern admits only numbers that fit.
	fd, _ := strconv.Atoi(match[1])
	if match[2] == "" {
		return fileReference{directoryFD: fd, flags: unix.AT_EMPTY_PATH}
	}
	return fileReference{directoryFD: fd, path: "." + match[2], flags: reference.flags}
}

func openReference(r *request, reference fileReference) (int, error) {
	if reference.path == "" && reference.flags&unix.AT_EMPTY_PATH == 0 {
		return 0, unix.ENOENT
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if reference.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	if strings.HasPrefix(reference.path, "/") {
		return unix.Openat2(unix.AT_FDCWD, reference.path, &how)
	}
	baseFD, err := unix.Open(r.getDescriptorLink(reference.directoryFD), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.EBADF
	}
	if err != nil || reference.path == "" {
		return baseFD, err
	}
	defer unix.Close(baseFD)
	return unix.Openat2(baseFD, reference.path, &how)
}

// isUnderAny reports whether path is one of roots or a descendant of one.
func isUnderAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
	})
}
