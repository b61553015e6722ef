package seccomp

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// tcpListenState is TCP_LISTEN.
const tcpListenState = 10

// diagSocketID is struct inet_diag_sockid.
type diagSocketID struct {
	sourcePort [2]byte
	_          [2]byte
	sourceIP   [16]byte
	_          [28]byte
}

// diagRequest is a netlink header followed by struct inet_diag_req_v2.
type diagRequest struct {
	header   unix.NlMsghdr
	family   uint8
	protocol uint8
	_        [2]byte
	states   uint32
	socketID diagSocketID
}

// diagMessage is struct inet_diag_msg.
type diagMessage struct {
	family   uint8
	_        [3]byte
	socketID diagSocketID
	_        [4]uint32
	inode    uint32
}

// tcpListener is a listening socket of any process in the network namespace.
type tcpListener struct {
	ip    netip.Addr
	inode uint64
}

// queryListeners returns the TCP listeners on port. Unlike a read of /proc/net/tcp, a sock_diag query does not traverse
// the table of established connections.
func queryListeners(port uint16) ([]tcpListener, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, fmt.Errorf("create a sock_diag socket: %w", err)
	}
	defer unix.Close(fd)
	var listeners []tcpListener
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		query := diagRequest{family: family, protocol: unix.IPPROTO_TCP, states: 1 << tcpListenState}
		query.header = unix.NlMsghdr{
			Len:   uint32(len(getBytes(&query))),
			Type:  unix.SOCK_DIAG_BY_FAMILY,
			Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
		}
		binary.BigEndian.PutUint16(query.socketID.sourcePort[:], port)
		_, err = unix.Write(fd, getBytes(&query))
		if err == nil {
			listeners, err = appendListeners(listeners, fd)
		}
		if err != nil {
			return nil, fmt.Errorf("query the TCP listeners on port %d, which needs CONFIG_INET_TCP_DIAG: %w", port, err)
		}
	}
	return listeners, nil
}

// appendListeners reads one dump from the netlink socket fd.
func appendListeners(listeners []tcpListener, fd int) ([]tcpListener, error) {
	buffer := make([]byte, 8192)
	for {
		byteCount, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:byteCount])
		if err != nil {
			return nil, err
		}
		for _, message := range messages {
			if message.Header.Type == unix.NLMSG_DONE || message.Header.Type == unix.NLMSG_ERROR {
				negativeErrno := int32(binary.NativeEndian.Uint32(message.Data))
				return listeners, convertErrno(unix.Errno(-negativeErrno))
			}
			listeners = append(listeners, parseListener(message.Data))
		}
	}
}

func parseListener(data []byte) tcpListener {
	var message diagMessage
	copy(getBytes(&message), data)
	ip := netip.AddrFrom16(message.socketID.sourceIP).Unmap()
	if message.family == unix.AF_INET {
		ip = netip.AddrFrom4([4]byte(message.socketID.sourceIP[:]))
	}
	return tcpListener{ip: ip, inode: uint64(message.inode)}
}
