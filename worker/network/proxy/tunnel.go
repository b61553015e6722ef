package proxy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/muster/muster/worker/network/endpoint"
)

// handleConnect answers a CONNECT request.
func (s *Server) handleConnect(writer http.ResponseWriter, request *http.Request) {
	target, err := endpoint.Parse(request.Host)
	if err != nil {
		http.Error(writer, "Muster's proxy: "+err.Error(), http.StatusBadRequest)
		return
	}
	conn, buffer, err := http.NewResponseController(writer).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	relay, err := s.openTunnel(target)
	if err != nil {
		writeConnectError(conn, target, err)
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // relay detects a broken connection
	relay(&bufferedConn{Conn: conn, reader: io.MultiReader(io.LimitReader(buffer, int64(buffer.Reader.Buffered())), conn)})
}

// writeConnectError repeats the message as the reason phrase, since clients discard the body of a response to CONNECT.
func writeConnectError(conn net.Conn, target endpoint.Endpoint, err error) {
	status, message := describeError(target, err)
	fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		status, message, len(message)+1, message)
}

// describeError returns the HTTP status and a one-line message for a failure to reach target.
func describeError(target endpoint.Endpoint, err error) (status int, message string) {
	denied, isDenied := errors.AsType[*DeniedError](err)
	if isDenied {
		return http.StatusForbidden, denied.Reason
	}
	cause := strings.Join(strings.Fields(err.Error()), " ")
	return http.StatusBadGateway, fmt.Sprintf("Muster's proxy cannot reach %s: %s", target, cause)
}

// openTunnel checks target, and returns a function that relays a client's connection to it. The caller must call relay.
func (s *Server) openTunnel(target endpoint.Endpoint) (relay func(client net.Conn), err error) {
	route, err := s.config.Route(s.ctx, target)
	if err != nil {
		return nil, err
	}
	if len(route.Credentials) > 0 {
		return func(client net.Conn) { s.interceptTunnel(client, route) }, nil
	}
	server, err := s.dialRoute(s.ctx, route)
	if err != nil {
		return nil, err
	}
	return func(client net.Conn) {
		defer s.bindConnection(server)()
		spliceConnections(client, server)
	}, nil
}

// interceptTunnel serves the requests in a tunnel to a registry, so that its credential can be added.
func (s *Server) interceptTunnel(client net.Conn, route Route) {
	scheme := "http"
	if route.Credentials[0].UsesTLS {
		scheme = "https"
		client = tls.Server(client, &tls.Config{
			NextProtos: []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return s.config.IssueCertificate(route.Target.Host)
			},
		})
	}
	s.serveHTTP(client, func(writer http.ResponseWriter, request *http.Request) {
		// With another Host header, a shared front end would deliver the credential to another site.
		named, err := endpoint.OfURL(&url.URL{Scheme: scheme, Host: request.Host})
		if err != nil || named != route.Target {
			http.Error(writer, fmt.Sprintf("Muster's proxy: the Host header %q is not %s", request.Host, route.Target), http.StatusMisdirectedRequest)
			return
		}
		s.forwardRequest(writer, request, scheme, route)
	})
}
