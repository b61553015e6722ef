package seccomp

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

const maxPortReservations = 1024

// portMap tracks the job's TCP listeners, and the visible ports that have a different real port.
type portMap struct {
	realPorts map[uint16]uint16
	// listeners is indexed by inode, and may still include closed sockets.
	listeners map[uint64]jobListener
	// reservations has a descriptor for each port that reservePort obtained.
	reservations map[uint16]int
}

type jobListener struct {
	realPort       uint16
	visibleAddress socketAddress
}

// portUsage says whose listeners could receive a connection to an endpoint.
type portUsage struct {
	byJob     bool
	byForeign bool
}

func newPortMap() portMap {
	return portMap{realPorts: map[uint16]uint16{}, listeners: map[uint64]jobListener{}, reservations: map[uint16]int{}}
}

func (p *portMap) getRealPort(visiblePort uint16) uint16 {
	realPort, isMapped := p.realPorts[visiblePort]
	if isMapped {
		return realPort
	}
	return visiblePort
}

func (p *portMap) queryUsage(ip netip.Addr, realPort uint16) (portUsage, error) {
	var usage portUsage
	if realPort == 0 {
		return usage, nil
	}
	listeners, err := queryListeners(realPort)
	for _, listener := range listeners {
		if !canOverlap(listener.ip, ip) {
			continue
		}
		_, isJobListener := p.listeners[listener.inode]
		usage.byJob = usage.byJob || isJobListener
		usage.byForeign = usage.byForeign || !isJobListener
	}
	return usage, err
}

// addListener records a socket that has started listening, and removes the closed listeners of the same port.
func (p *portMap) addListener(socket *retainedSocket, realPort uint16) error {
	p.listeners[socket.inode] = jobListener{realPort: realPort, visibleAddress: socket.visibleAddress}
	current, err := queryListeners(realPort)
	if err != nil {
		return err
	}
	maps.DeleteFunc(p.listeners, func(inode uint64, recorded jobListener) bool {
		return recorded.realPort == realPort &&
			!slices.ContainsFunc(current, func(listener tcpListener) bool { return listener.inode == inode })
	})
	return nil
}

// reservePort reports whether this job, among all jobs on the host, may bind to port. With SO_REUSEADDR, two jobs could
// otherwise both bind, and the later listen would fail. The lock is an abstract socket name, which has the same scope
// as a port and is released when the supervisor exits.
func (p *portMap) reservePort(port uint16) bool {
	_, isReserved := p.reservations[port]
	if isReserved || len(p.reservations) >= maxPortReservations {
		return isReserved
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	err = bindSocket(fd, newUnixAddress("\x00muster/tcp-port/"+strconv.Itoa(int(port))))
	if err != nil {
		_ = unix.Close(fd)
		return false
	}
	p.reservations[port] = fd
	return true
}

func (p *portMap) releaseReservations() {
	for _, fd := range p.reservations {
		_ = unix.Close(fd)
	}
	clear(p.reservations)
}
