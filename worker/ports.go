package worker

import (
	"fmt"
	"net"
	"strconv"
)

// Ports are allocated in blocks, below the ephemeral port range. A slot reserves its block against all other workers on
// the machine by listening on the port that follows the block.
const (
	firstPort    = 20000
	lastPort     = 32000
	portsPerSlot = 10
)

// portAllocator holds each slot's port block. Only the job in a slot accesses that slot's entry, so it needs no mutex.
type portAllocator struct{ guards []net.Listener }

func newPortAllocator(slots int) *portAllocator { return &portAllocator{make([]net.Listener, 2*slots)} }

// getSubjobSlot returns a second slot for the job in slot, which no other job uses.
func (p *portAllocator) getSubjobSlot(slot int) int { return slot + len(p.guards)/2 }

// getFirstPort returns the first port of a slot's block.
func (p *portAllocator) getFirstPort(slot int) (int, error) {
	for port := firstPort + slot*(portsPerSlot+1); p.guards[slot] == nil; port += portsPerSlot + 1 {
		if port > lastPort {
			return 0, fmt.Errorf("no block of %d free ports is available between %d and %d", portsPerSlot, firstPort, lastPort)
		}
		p.guards[slot] = reservePortBlock(port)
	}
	return p.guards[slot].Addr().(*net.TCPAddr).Port - portsPerSlot, nil
}

func reservePortBlock(first int) net.Listener {
	listen := func(port int) (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)) }
	guard, err := listen(first + portsPerSlot)
	if err != nil {
		return nil
	}
	for port := first; port < first+portsPerSlot; port++ {
		probe, err := listen(port)
		if err != nil {
			_ = guard.Close()
			return nil
		}
		_ = probe.Close()
	}
	return guard
}

func (p *portAllocator) close() {
	for _, guard := range p.guards {
		if guard != nil {
			_ = guard.Close()
		}
	}
}
