//go:build chaos

package e2e

import (
	"io"
	"net"
	"sync"
	"testing"
)

// proxy is a TCP proxy on loopback with which a test can simulate a network partition.
type proxy struct {
	address string

	mu            sync.Mutex
	target        string
	isPartitioned bool
	conns         []net.Conn
}

func newProxy(t *testing.T, target string) *proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	p := &proxy{address: listener.Addr().String(), target: target}
	t.Cleanup(func() {
		_ = listener.Close()
		p.setPartitioned(true)
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.forwardConnection(conn)
		}
	}()
	return p
}

func (p *proxy) forwardConnection(clientConn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isPartitioned {
		if serverConn, err := net.Dial("tcp", p.target); err == nil {
			p.conns = append(p.conns, clientConn, serverConn)
			pipe := func(to, from net.Conn) {
				_, _ = io.Copy(to, from)
				_ = to.Close()
			}
			go pipe(clientConn, serverConn)
			go pipe(serverConn, clientConn)
			return
		}
	}
	_ = clientConn.Close()
}

// setPartitioned closes every connection, and rejects new ones while isPartitioned is true.
func (p *proxy) setPartitioned(isPartitioned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.isPartitioned = isPartitioned
	p.conns = nil
}
