package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
)

const (
	dialTimeout = 30 * time.Second
	// fallbackTimeout limits the attempt on an address that is not the host's last.
	fallbackTimeout = 3 * time.Second
)

// dialRoute opens a TCP stream to route.Target.
func (s *Server) dialRoute(ctx context.Context, route Route) (net.Conn, error) {
	if route.Upstream == nil {
		return s.dialAddresses(ctx, route)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dialUpstream := s.dialHTTPUpstream
	if strings.HasPrefix(route.Upstream.Scheme, "socks") {
		dialUpstream = s.dialSOCKSUpstream
	}
	conn, err := dialUpstream(ctx, route)
	if err != nil {
		return nil, fmt.Errorf("upstream proxy %s: %w", route.Upstream.Host, err)
	}
	return conn, nil
}

// dialAddresses tries the checked addresses in order. It never resolves the name again.
func (s *Server) dialAddresses(ctx context.Context, route Route) (net.Conn, error) {
	var firstErr error
	for i, address := range route.Addresses {
		timeout := fallbackTimeout
		if i == len(route.Addresses)-1 {
			timeout = dialTimeout
		}
		attemptContext, cancel := context.WithTimeout(ctx, timeout)
		conn, err := s.config.Dial(attemptContext, "tcp", netip.AddrPortFrom(address, uint16(route.Target.Port)).String())
		cancel()
		if err == nil {
			return conn, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, errors.New("the host has no address"))
}

// Dial implements [socks.Dialer].
func (d DialFunc) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

// DialContext implements [socks.ContextDialer].
func (d DialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (s *Server) dialSOCKSUpstream(ctx context.Context, route Route) (net.Conn, error) {
	dialer, err := socks.FromURL(route.Upstream, s.config.Dial)
	if err != nil {
		return nil, err
	}
	contextDialer, ok := dialer.(socks.ContextDialer)
	if !ok {
		return nil, fmt.Errorf("the scheme %s is not supported", route.Upstream.Scheme)
	}
	return contextDialer.DialContext(ctx, "tcp", route.Target.String())
}

func (s *Server) dialHTTPUpstream(ctx context.Context, route Route) (net.Conn, error) {
	upstream, err := endpoint.OfURL(route.Upstream)
	if err != nil {
		return nil, err
	}
	socket, err := s.config.Dial(ctx, "tcp", upstream.String())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	conn := socket
	if route.Upstream.Scheme == "https" {
		config := s.config.ClientTLS(upstream.Host)
		config.ServerName = route.Upstream.Hostname()
		conn = tls.Client(socket, config)
	}
	tunnel, err := requestTunnel(conn, route)
	if err != nil {
		socket.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return tunnel, nil
}

// requestTunnel sends CONNECT for route.Target on conn, which is connected to route.Upstream.
func requestTunnel(conn net.Conn, route Route) (net.Conn, error) {
	target := route.Target.String()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if route.Upstream.User != nil {
		password, _ := route.Upstream.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+credential.EncodeBasic(route.Upstream.User.Username(), password))
	}
	err := request.Write(conn)
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("CONNECT returned %s", response.Status)
	}
	return &bufferedConn{Conn: conn, reader: reader}, nil
}
