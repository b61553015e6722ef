package seccomp

import (
	"errors"

	"golang.org/x/sys/unix"
)

const loopbackDevice = "lo"

func (n *network) handleSocket(r *request) error {
	family := r.getInt(0)
	typeAndFlags := r.getInt(1)
	protocol := r.getInt(2)
	err := checkSocketKind(n.config, family, typeAndFlags&socketTypeMask, protocol)
	if err != nil {
		return err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	err = n.table.ensureCapacity()
	if err != nil {
		return err
	}
	socket, err := createSocket(family, typeAndFlags, family != unix.AF_UNIX && !n.config.OpenNetwork)
	if err != nil {
		return err
	}
	r.returnValue, err = r.installDescriptor(socket.fd, typeAndFlags)
	if err != nil {
		_ = unix.Close(socket.fd)
		return err
	}
	n.table.sockets[socket.inode] = socket
	return nil
}

// checkSocketKind accepts only the default protocol of each family and type.
func checkSocketKind(config Config, family, socketType, protocol int) error {
	switch family {
	case unix.AF_UNIX:
		// A datagram socket can send to any path without a connect, which only Landlock can restrict.
		datagramsAllowed := config.LandlockABI >= landlockUnixPathABI
		if socketType == unix.SOCK_STREAM || socketType == unix.SOCK_SEQPACKET || socketType == unix.SOCK_DGRAM && datagramsAllowed {
			return nil
		}
		return unix.EACCES
	case unix.AF_INET, unix.AF_INET6:
		isTCP := socketType == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
		isUDP := socketType == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
		if isTCP || isUDP {
			return nil
		}
		return unix.EPROTONOSUPPORT
	default:
		return unix.EAFNOSUPPORT
	}
}

func createSocket(family, typeAndFlags int, isolated bool) (*retainedSocket, error) {
	fd, err := unix.Socket(family, typeAndFlags|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	socketType := typeAndFlags & socketTypeMask
	var status unix.Stat_t
	err = unix.Fstat(fd, &status)
	if err == nil && isolated {
		err = isolateSocket(fd, socketType)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return &retainedSocket{fd: fd, inode: status.Ino, family: family, socketType: socketType}, nil
}

// isolateSocket confines an IP socket to the loopback device. A UDP socket can neither send nor receive, because the
// destination of sendmsg is in memory, where the filter cannot check it.
func isolateSocket(fd, socketType int) error {
	err := unix.BindToDevice(fd, loopbackDevice)
	if err != nil || socketType != unix.SOCK_DGRAM {
		return err
	}
	// On an unconnected socket, shutdown takes effect although it reports ENOTCONN.
	err = unix.Shutdown(fd, unix.SHUT_WR)
	if err != nil && !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	dropAll := encodeReturn(0)
	err = unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 1, Filter: &dropAll})
	if err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1)
}

// handleDatagramSocketpair substitutes a SOCK_SEQPACKET pair, which also preserves message boundaries but cannot send
// to any other address.
func handleDatagramSocketpair(r *request) error {
	flags := r.getInt(1) &^ socketTypeMask
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags, r.getInt(2))
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	defer unix.Close(pair[1])
	var installedPair [2]int32
	for index, fd := range pair {
		installedFD, err := r.installDescriptor(fd, flags)
		if err != nil {
			return err
		}
		installedPair[index] = int32(installedFD)
	}
	return r.writeMemory(r.arguments[3], getBytes(&installedPair))
}
