package seccomp

import (
	"errors"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// maxPendingConnects limits the threads of the supervisor that a job can keep blocked.
const maxPendingConnects = 2048

// destination is an address that the job may connect to.
type destination struct {
	address socketAddress
	// file is the socket file that address refers to through a magic link, if any.
	file *resolvedFile
}

func (d destination) close() {
	if d.file != nil {
		d.file.close()
	}
}

func (n *network) handleConnect(r *request) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	// A socket that is no longer retained is connected or listening.
	socket, err := n.findSocket(r, unix.EISCONN)
	if err != nil {
		return err
	}
	address, err := readSocketAddress(r)
	if err != nil {
		return err
	}
	if n.pendingConnectCount >= maxPendingConnects {
		return unix.ENOBUFS
	}
	target, err := n.resolveDestination(r, socket, address)
	if err != nil {
		return err
	}
	// The table may release its descriptor while the connect blocks.
	fd, err := unix.FcntlInt(uintptr(socket.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		target.close()
		return err
	}
	n.pendingConnectCount++
	go n.completeConnect(r, socket, fd, target)
	return errDeferred
}

// completeConnect connects and closes fd, a duplicate of socket. It runs without mutex. The socket stays retained after
// a failure, so that the job can try again.
func (n *network) completeConnect(r *request, socket *retainedSocket, fd int, target destination) {
	defer unix.Close(fd)
	err := connectSocket(fd, target.address)
	target.close()
	r.sendResponse(err)
	if errors.Is(err, unix.EINPROGRESS) {
		_ = waitForEvents([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}})
	}
	_, err = unix.Getpeername(fd)

	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.pendingConnectCount--
	if err == nil && socket.socketType != unix.SOCK_DGRAM {
		n.table.releaseSocket(socket.inode)
	}
}

func (n *network) resolveDestination(r *request, socket *retainedSocket, address socketAddress) (destination, error) {
	switch {
	case address.getFamily() == unix.AF_UNSPEC:
		// This dissolves the association of a datagram socket.
		return destination{address: address}, nil
	case socket.family != unix.AF_UNIX:
		realAddress, err := n.resolveIP(socket, address)
		return destination{address: realAddress}, err
	case address.getFamily() != unix.AF_UNIX || len(address) == familySize:
		return destination{}, unix.EINVAL
	case address.isUnixPath():
		return n.resolveUnixPath(r, address.getUnixName())
	default:
		return destination{address: address}, n.checkAbstractName(socket, address)
	}
}

func (n *network) resolveIP(socket *retainedSocket, address socketAddress) (socketAddress, error) {
	requested, err := address.parseIP()
	if err != nil {
		return nil, err
	}
	endpoint := netip.AddrPortFrom(resolveUnspecified(requested.Addr()), requested.Port())
	isLoopback := endpoint.Addr().IsLoopback()
	switch {
	case isLoopback && socket.isTCP():
		realPort, err := n.resolveLoopbackPort(endpoint)
		return address.replaceEndpoint(endpoint.Addr(), realPort), err
	case isLoopback || n.config.OpenNetwork:
		return address, nil
	case socket.isTCP():
		n.recordDenial(endpoint.String())
	}
	// A UDP connect is not recorded, because resolvers use it to look up routes.
	return nil, unix.ENETUNREACH
}

// resolveLoopbackPort returns the real port that a TCP connection to endpoint is sent to.
func (n *network) resolveLoopbackPort(endpoint netip.AddrPort) (uint16, error) {
	var usage portUsage
	// The visible port is also tried as a real one, because the kernel may have assigned it to the job since it was mapped.
	for _, realPort := range slices.Compact([]uint16{n.ports.getRealPort(endpoint.Port()), endpoint.Port()}) {
		var err error
		usage, err = n.ports.queryUsage(endpoint.Addr(), realPort)
		if err != nil {
			return 0, err
		}
		if usage.byJob && !usage.byForeign {
			return realPort, nil
		}
	}
	if n.config.OpenNetwork {
		return endpoint.Port(), nil
	}
	// For the job, a port that it has bound is its own, and is now closed.
	isMapped := n.ports.getRealPort(endpoint.Port()) != endpoint.Port()
	if usage.byForeign && !isMapped {
		n.recordDenial(endpoint.String())
	}
	return 0, unix.ECONNREFUSED
}

func (n *network) resolveUnixPath(r *request, path string) (destination, error) {
	file, err := resolveFile(r, fileReference{directoryFD: unix.AT_FDCWD, path: path})
	if err != nil {
		return destination{}, err
	}
	if !isUnderAny(file.path, n.config.WritablePaths) {
		file.close()
		n.recordDenial(file.path)
		return destination{}, unix.EACCES
	}
	return destination{address: newUnixAddress(file.getMagicLink()), file: &file}, nil
}

// checkAbstractName requires that the job still has the socket open, because a foreign process can bind a released name.
func (n *network) checkAbstractName(socket *retainedSocket, address socketAddress) error {
	inode, wasBound := n.abstractSockets[abstractName{socketType: socket.socketType, address: string(address)}]
	if !wasBound {
		n.recordDenial(address.getUnixName())
		return unix.ECONNREFUSED
	}
	if !listJobSocketInodes()[inode] {
		return unix.ECONNREFUSED
	}
	return nil
}
