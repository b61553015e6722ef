package seccomp

import (
	"slices"
	"sync"
)

const maxDenials = 32

// network is the state of a job's sockets. Its handle methods and the methods that Monitor calls lock mutex, and its
// other methods require it.
type network struct {
	config Config

	mutex sync.Mutex
	table socketTable
	ports portMap
	// abstractSockets has the inode of the socket that the job last bound to each abstract name.
	abstractSockets     map[abstractName]uint64
	pendingConnectCount int
	denials             []string
}

// abstractName includes the socket type, because each type has a separate abstract namespace.
type abstractName struct {
	socketType int
	address    string
}

func newNetwork(config Config) *network {
	return &network{
		config:          config,
		table:           socketTable{sockets: map[uint64]*retainedSocket{}},
		ports:           newPortMap(),
		abstractSockets: map[abstractName]uint64{},
	}
}

// findSocket returns the retained socket in the first argument of a system call, or notRetained as the error.
func (n *network) findSocket(r *request, notRetained error) (*retainedSocket, error) {
	inode, err := readSocketInode(r)
	if err != nil {
		return nil, err
	}
	socket := n.table.sockets[inode]
	if socket == nil {
		return nil, notRetained
	}
	return socket, nil
}

func (n *network) recordDenial(destination string) {
	if len(n.denials) < maxDenials && !slices.Contains(n.denials, destination) {
		n.denials = append(n.denials, destination)
	}
}

func (n *network) getDenials() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Clone(n.denials)
}

func (n *network) close() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.table.releaseAllSockets()
	n.ports.releaseReservations()
}
