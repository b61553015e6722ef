// Package proxy is the HTTP proxy and the TCP forwarder of one job. A [Router] decides where connections may go.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
)

const (
	// maxConnections bounds the worker's file descriptors that one job can use. Further connections wait.
	maxConnections   = 1024
	acceptRetryDelay = 50 * time.Millisecond
)

// Route specifies how to reach an allowed endpoint.
type Route struct {
	Target endpoint.Endpoint
	// Addresses are the checked addresses of Target. Without Upstream, only they are dialed.
	Addresses []netip.Addr
	// Upstream is the proxy to connect through, or nil.
	Upstream *url.URL
	// Credentials are those for Target. All have the same value of UsesTLS.
	Credentials []credential.Credential
}

// Router returns the route to target, or a [*DeniedError].
type Router func(ctx context.Context, target endpoint.Endpoint) (Route, error)

// DeniedError means that the job may not reach an endpoint.
type DeniedError struct{ Reason string }

func (e *DeniedError) Error() string { return e.Reason }

// DialFunc has the signature of [net.Dialer.DialContext].
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Config holds the dependencies of a [Server].
type Config struct {
	Route Router
	Dial  DialFunc
	// ClientTLS returns the configuration for connections to host, which is a registry or an upstream proxy.
	ClientTLS func(host string) *tls.Config
	// IssueCertificate returns the certificate that the job sees for a registry with a credential.
	IssueCertificate func(host string) (*tls.Certificate, error)
}

// Server serves the listeners of one job.
type Server struct {
	config     Config
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	semaphore  chan struct{}

	mutex      sync.Mutex
	transports map[endpoint.Endpoint]*http.Transport
}

// NewServer returns a server that runs until Close is called.
func NewServer(config Config) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{
		config: config, ctx: ctx, cancel: cancel,
		semaphore:  make(chan struct{}, maxConnections),
		transports: map[endpoint.Endpoint]*http.Transport{},
	}
}

// ServeProxy serves the HTTP proxy protocol on listener, in the background.
func (s *Server) ServeProxy(listener net.Listener) {
	s.serveListener(listener, func(conn net.Conn) { s.serveHTTP(conn, s.handleProxyRequest) })
}

// ServeForwarder forwards each connection of listener to target, in the background.
func (s *Server) ServeForwarder(listener net.Listener, target endpoint.Endpoint) {
	s.serveListener(listener, func(conn net.Conn) {
		relay, err := s.openTunnel(target)
		if err == nil { // plain TCP cannot report an error, so the client sees the connection close
			relay(conn)
		}
	})
}

// Close closes the listeners and every connection, and waits for their handlers.
func (s *Server) Close() {
	s.cancel()
	s.goroutines.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, transport := range s.transports {
		transport.CloseIdleConnections()
	}
}

func (s *Server) serveListener(listener net.Listener, handle func(net.Conn)) {
	s.goroutines.Go(func() {
		<-s.ctx.Done()
		listener.Close()
	})
	s.goroutines.Go(func() {
		for s.ctx.Err() == nil {
			conn, err := listener.Accept()
			switch {
			case err == nil:
				s.startHandler(conn, handle)
			case errors.Is(err, net.ErrClosed):
				return
			default: // for example, the worker has no free file descriptor
				select {
				case <-time.After(acceptRetryDelay):
				case <-s.ctx.Done():
				}
			}
		}
	})
}

func (s *Server) startHandler(conn net.Conn, handle func(net.Conn)) {
	s.semaphore <- struct{}{}
	s.goroutines.Go(func() {
		defer func() { <-s.semaphore }()
		defer s.bindConnection(conn)()
		handle(conn)
	})
}

// bindConnection closes conn when the server closes. The returned function closes it at once.
func (s *Server) bindConnection(conn net.Conn) (closeConnection func()) {
	stop := context.AfterFunc(s.ctx, func() { conn.Close() })
	return func() {
		stop()
		conn.Close()
	}
}
