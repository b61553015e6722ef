package seccomp

import (
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

var errNotRetained = errors.New("the socket is not retained")

func (n *network) handleListen(r *request) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	socket, err := n.findSocket(r, errNotRetained)
	if errors.Is(err, errNotRetained) {
		// A repeated listen only changes the backlog, which needs the descriptor that the first one released.
		return nil
	}
	if err != nil {
		return err
	}
	if socket.isTCP() {
		err = n.listenTCP(socket, r.getInt(1))
	} else {
		err = unix.Listen(socket.fd, r.getInt(1))
	}
	if err == nil {
		n.table.releaseSocket(socket.inode)
	}
	return err
}

func (n *network) listenTCP(socket *retainedSocket, backlog int) error {
	// Binding now keeps the address from changing after the check. EINVAL means that the socket is already bound.
	err := bindSocket(socket.fd, newWildcardAddress(socket.family))
	if err != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	endpoint, err := getLocalEndpoint(socket.fd)
	if err != nil {
		return err
	}
	usage, err := n.ports.queryUsage(endpoint.Addr(), endpoint.Port())
	if err != nil {
		return err
	}
	// With SO_REUSEPORT, the kernel would let the job take the connections of a foreign listener.
	if usage.byForeign {
		return unix.EADDRINUSE
	}
	err = unix.Listen(socket.fd, backlog)
	if err != nil {
		return err
	}
	return n.ports.addListener(socket, endpoint.Port())
}

// createListener returns the descriptor of a listener that accepts IPv4 and IPv6 connections on the loopback device.
func (n *network) createListener(visiblePort uint16) (int, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	usage, err := n.ports.queryUsage(netip.IPv6Unspecified(), n.ports.getRealPort(visiblePort))
	if err != nil {
		return 0, err
	}
	if usage.byJob {
		return 0, unix.EADDRINUSE
	}
	socket, err := createSocket(unix.AF_INET6, unix.SOCK_STREAM, true)
	if errors.Is(err, unix.EAFNOSUPPORT) {
		socket, err = createSocket(unix.AF_INET, unix.SOCK_STREAM, true)
	}
	if err != nil {
		return 0, err
	}
	err = n.startDualStackListener(socket, visiblePort)
	if err != nil {
		_ = unix.Close(socket.fd)
		return 0, err
	}
	return socket.fd, nil
}

func (n *network) startDualStackListener(socket *retainedSocket, visiblePort uint16) error {
	if socket.family == unix.AF_INET6 {
		err := unix.SetsockoptInt(socket.fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
		if err != nil {
			return err
		}
	}
	err := n.bindMappedPort(socket, newWildcardAddress(socket.family), visiblePort)
	if err != nil {
		return err
	}
	return n.listenTCP(socket, unix.SOMAXCONN)
}
