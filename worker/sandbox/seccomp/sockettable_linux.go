package seccomp

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxRetainedSockets limits the sockets that a job has open but has neither connected nor made listeners.
	maxRetainedSockets = 4096
	minSweepThreshold  = 128
)

// retainedSocket is the monitor's descriptor of a socket that the job may still bind, connect or listen on.
type retainedSocket struct {
	fd         int
	inode      uint64
	family     int
	socketType int
	// bound is true once the monitor has bound the socket.
	bound bool
	// realPort is the port of a bound TCP socket.
	realPort uint16
	// visibleAddress is what getsockname reports, if it differs from the real address.
	visibleAddress socketAddress
}

func (s *retainedSocket) isTCP() bool {
	return s.family != unix.AF_UNIX && s.socketType == unix.SOCK_STREAM
}

// socketTable indexes the retained sockets by inode. The monitor is not notified when the job closes a socket, so the
// table is swept whenever it has doubled in size.
type socketTable struct {
	sockets        map[uint64]*retainedSocket
	sweepThreshold int
}

// ensureCapacity fails with ENOBUFS if the table cannot take another socket.
func (t *socketTable) ensureCapacity() error {
	if len(t.sockets) >= max(t.sweepThreshold, minSweepThreshold) {
		t.releaseClosedSockets(nil)
	}
	if len(t.sockets) >= maxRetainedSockets {
		return unix.ENOBUFS
	}
	return nil
}

func (t *socketTable) releaseSocket(inode uint64) {
	socket := t.sockets[inode]
	if socket != nil {
		_ = unix.Close(socket.fd)
		delete(t.sockets, inode)
	}
}

// releaseClosedSockets releases the sockets that no process of the job has open, except inUse, which may be nil.
func (t *socketTable) releaseClosedSockets(inUse *retainedSocket) {
	openInodes := listJobSocketInodes()
	for inode, socket := range t.sockets {
		if !openInodes[inode] && socket != inUse {
			t.releaseSocket(inode)
		}
	}
	t.sweepThreshold = min(2*len(t.sockets), maxRetainedSockets)
}

// releaseClosedAddresses frees the addresses that only the monitor's descriptors still occupy.
func (t *socketTable) releaseClosedAddresses(inUse *retainedSocket) {
	for _, socket := range t.sockets {
		if socket.bound {
			t.releaseClosedSockets(inUse)
			return
		}
	}
}

func (t *socketTable) hasSocketOnPort(realPort uint16) bool {
	for _, socket := range t.sockets {
		if socket.realPort == realPort {
			return true
		}
	}
	return false
}

// releaseAllSockets also aborts the TCP connects that are in progress on duplicates of the descriptors.
func (t *socketTable) releaseAllSockets() {
	for inode, socket := range t.sockets {
		_ = unix.Shutdown(socket.fd, unix.SHUT_RDWR)
		t.releaseSocket(inode)
	}
}

func listJobSocketInodes() map[uint64]bool {
	inodes := map[uint64]bool{}
	for _, descriptor := range listJobDescriptors() {
		inode, err := parseSocketInode(descriptor.target)
		if err == nil {
			inodes[inode] = true
		}
	}
	return inodes
}

// readSocketInode identifies the socket in the first argument of a system call.
func readSocketInode(r *request) (uint64, error) {
	target, err := os.Readlink(r.getDescriptorLink(r.getInt(0)))
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.EBADF
	}
	if err != nil {
		return 0, err
	}
	return parseSocketInode(target)
}

func parseSocketInode(linkTarget string) (uint64, error) {
	number, isSocket := strings.CutPrefix(linkTarget, "socket:[")
	if !isSocket {
		return 0, unix.ENOTSOCK
	}
	return strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64)
}
