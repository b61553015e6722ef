package proxy

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

// discardLogger drops the messages of net/http about misbehaving clients, which would go to the worker's terminal.
var discardLogger = log.New(io.Discard, "", 0)

// serveHTTP serves HTTP/1.1 on conn. It returns when net/http, or a handler that hijacked conn, has closed it.
func (s *Server) serveHTTP(conn net.Conn, handler http.HandlerFunc) {
	server := http.Server{
		Handler:     handler,
		ErrorLog:    discardLogger,
		BaseContext: func(net.Listener) context.Context { return s.ctx },
	}
	_ = server.Serve(&singleListener{conn: conn, closed: make(chan struct{})}) // always net.ErrClosed
}

// singleListener accepts one connection, and then blocks until that connection is closed.
type singleListener struct {
	conn     net.Conn
	accepted bool
	closed   chan struct{}
}

func (l *singleListener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.closed
		return nil, net.ErrClosed
	}
	l.accepted = true
	return &notifyingConn{Conn: l.conn, notifyClosed: sync.OnceFunc(func() { close(l.closed) })}, nil
}

func (l *singleListener) Close() error   { return nil }
func (l *singleListener) Addr() net.Addr { return l.conn.LocalAddr() }

// notifyingConn calls notifyClosed when it is closed.
type notifyingConn struct {
	net.Conn
	notifyClosed func()
}

func (c *notifyingConn) Close() error {
	defer c.notifyClosed()
	return c.Conn.Close()
}

func (c *notifyingConn) CloseWrite() error { return closeWrite(c.Conn) }

// bufferedConn reads from a reader that may hold bytes already received on the connection.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c *bufferedConn) Read(buffer []byte) (int, error) { return c.reader.Read(buffer) }
func (c *bufferedConn) CloseWrite() error               { return closeWrite(c.Conn) }

// closeWrite half-closes conn, or closes it if its type cannot do that.
func closeWrite(conn net.Conn) error {
	halfCloser, ok := conn.(interface{ CloseWrite() error })
	if !ok {
		return conn.Close()
	}
	return halfCloser.CloseWrite()
}

// spliceConnections copies in both directions until both have ended.
func spliceConnections(client, server net.Conn) {
	var group sync.WaitGroup
	group.Go(func() { copyStream(server, client) })
	copyStream(client, server)
	group.Wait()
}

// copyStream propagates the end of source as a half-close. An error closes both connections, ending the other direction.
func copyStream(destination, source net.Conn) {
	_, err := io.Copy(destination, source)
	if err == nil {
		err = closeWrite(destination)
	}
	if err != nil {
		destination.Close()
		source.Close()
	}
}
