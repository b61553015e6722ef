package seccomp

import (
	"errors"
	"maps"
	"net/netip"

	"golang.org/x/sys/unix"
)

// handleBind continues the binds to Unix paths, which Landlock checks, and those of netlink sockets. If the job then
// substitutes a TCP socket, it gains nothing, because handleListen checks the address again.
func (n *network) handleBind(r *request) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	socket, err := n.findSocket(r, errContinue)
	if err != nil {
		return err
	}
	address, err := readSocketAddress(r)
	if err != nil {
		return err
	}
	switch {
	case socket.family != unix.AF_UNIX:
		err = n.bindIP(socket, address)
	case address.isUnixPath():
		return errContinue
	default:
		err = n.bindAbstract(socket, address)
	}
	if err == nil {
		socket.bound = true
	}
	return err
}

func (n *network) bindAbstract(socket *retainedSocket, address socketAddress) error {
	n.table.releaseClosedAddresses(socket)
	if len(n.abstractSockets) >= 2*maxRetainedSockets {
		openInodes := listJobSocketInodes()
		maps.DeleteFunc(n.abstractSockets, func(_ abstractName, inode uint64) bool { return !openInodes[inode] })
	}
	err := bindSocket(socket.fd, address)
	if err != nil {
		return err
	}
	// The kernel generates a name if address has none.
	boundAddress, err := getLocalAddress(socket.fd)
	if err != nil {
		return err
	}
	n.abstractSockets[abstractName{socketType: socket.socketType, address: string(boundAddress)}] = socket.inode
	return nil
}

func (n *network) bindIP(socket *retainedSocket, address socketAddress) error {
	endpoint, err := address.parseIP()
	if err != nil {
		return err
	}
	if endpoint.Port() != 0 {
		n.table.releaseClosedAddresses(socket)
	}
	switch {
	case socket.isTCP() && endpoint.Port() != 0:
		return n.bindFixedPort(socket, address, endpoint)
	case socket.isTCP():
		return bindTCP(socket, address, 0, 0)
	case n.config.OpenNetwork:
		return bindSocket(socket.fd, address)
	default:
		// An isolated UDP socket on a fixed port could take the datagrams of a foreign service.
		return bindSocket(socket.fd, address.replacePort(0))
	}
}

// bindFixedPort binds to a free port instead if the requested one is unavailable for a reason outside the job.
func (n *network) bindFixedPort(socket *retainedSocket, address socketAddress, endpoint netip.AddrPort) error {
	visiblePort := endpoint.Port()
	realPort := n.ports.getRealPort(visiblePort)
	// The IPv6 wildcard overlaps every address, so all of the job's sockets on a visible port get the same real port.
	usage, err := n.ports.queryUsage(netip.IPv6Unspecified(), realPort)
	if err != nil {
		return err
	}
	if usage.byJob || n.table.hasSocketOnPort(realPort) {
		return bindTCP(socket, address, visiblePort, realPort)
	}
	if !usage.byForeign && n.ports.reservePort(realPort) {
		err = bindTCP(socket, address, visiblePort, realPort)
		if !errors.Is(err, unix.EADDRINUSE) && !errors.Is(err, unix.EACCES) {
			return err
		}
	}
	return n.bindMappedPort(socket, address, visiblePort)
}

// bindMappedPort binds to a free port, and maps visiblePort to it unless visiblePort is 0.
func (n *network) bindMappedPort(socket *retainedSocket, address socketAddress, visiblePort uint16) error {
	err := bindTCP(socket, address, visiblePort, 0)
	if err == nil && visiblePort != 0 {
		n.ports.realPorts[visiblePort] = socket.realPort
	}
	return err
}

// bindTCP binds to realPort, or to a free port if it is 0, and records both ports in socket.
func bindTCP(socket *retainedSocket, address socketAddress, visiblePort, realPort uint16) error {
	err := bindSocket(socket.fd, address.replacePort(realPort))
	if err != nil {
		return err
	}
	boundAddress, err := getLocalAddress(socket.fd)
	if err != nil {
		return err
	}
	endpoint, err := boundAddress.parseIP()
	if err != nil {
		return err
	}
	socket.realPort = endpoint.Port()
	if visiblePort != 0 && visiblePort != socket.realPort {
		socket.visibleAddress = boundAddress.replacePort(visiblePort)
	}
	return nil
}

// handleGetsockname reports the visible port of a bound or listening socket.
func (n *network) handleGetsockname(r *request) error {
	address := n.findVisibleAddress(r)
	if address == nil {
		return errContinue
	}
	capacity, err := readStruct[int32](r, r.arguments[2])
	if err != nil {
		return err
	}
	if capacity < 0 {
		return unix.EINVAL
	}
	length := int32(len(address))
	err = r.writeMemory(r.arguments[1], address[:min(capacity, length)])
	if err != nil {
		return err
	}
	return r.writeMemory(r.arguments[2], getBytes(&length))
}

func (n *network) findVisibleAddress(r *request) socketAddress {
	inode, err := readSocketInode(r)
	if err != nil {
		return nil
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	socket := n.table.sockets[inode]
	if socket != nil {
		return socket.visibleAddress
	}
	return n.ports.listeners[inode].visibleAddress
}
