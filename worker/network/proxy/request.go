package proxy

import (
	"context"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/muster/muster/worker/network/credential"
	"github.com/muster/muster/worker/network/endpoint"
)

const (
	idleConnectionTimeout = 30 * time.Second
	maxIdleConnections    = 32
)

// handleProxyRequest answers CONNECT, or a request with an absolute URL.
func (s *Server) handleProxyRequest(writer http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodConnect {
		s.handleConnect(writer, request)
		return
	}
	target, err := endpoint.OfURL(request.URL)
	if err != nil {
		http.Error(writer, "Muster's proxy needs CONNECT or an absolute URL: "+err.Error(), http.StatusBadRequest)
		return
	}
	route, err := s.config.Route(s.ctx, target)
	if err != nil {
		writeError(writer, target, err)
		return
	}
	s.forwardRequest(writer, request, request.URL.Scheme, route)
}

func writeError(writer http.ResponseWriter, target endpoint.Endpoint, err error) {
	status, message := describeError(target, err)
	http.Error(writer, message, status)
}

// forwardRequest sends request along route, with the registry's credential if it is a download. It follows no redirect.
func (s *Server) forwardRequest(writer http.ResponseWriter, request *http.Request, scheme string, route Route) {
	var secretHeader http.Header
	if len(route.Credentials) > 0 && route.Credentials[0].UsesTLS == (scheme == "https") {
		secretHeader = credential.SelectHeader(route.Credentials, request)
	}
	forwarder := httputil.ReverseProxy{
		Transport:     s.getTransport(route),
		FlushInterval: -1,
		ErrorLog:      discardLogger,
		Rewrite: func(exchange *httputil.ProxyRequest) {
			exchange.Out.URL.Scheme = scheme
			exchange.Out.URL.Host = request.Host
			exchange.Out.URL.RawQuery = request.URL.RawQuery
			if secretHeader != nil {
				exchange.Out.Header.Del("Upgrade") // later requests on an upgraded connection could not be checked
				exchange.Out.Header.Del("Connection")
				maps.Copy(exchange.Out.Header, secretHeader)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if secretHeader != nil {
				response.Header.Del("Set-Cookie") // a session cookie is equivalent to the credential
			}
			return nil
		},
		ErrorHandler: func(writer http.ResponseWriter, _ *http.Request, err error) { writeError(writer, route.Target, err) },
	}
	forwarder.ServeHTTP(writer, request)
}

// getTransport returns the connection pool of route.Target. It dials along the first route that was checked for it.
func (s *Server) getTransport(route Route) *http.Transport {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	transport := s.transports[route.Target]
	if transport != nil {
		return transport
	}
	transport = &http.Transport{
		Proxy:               http.ProxyURL(route.Upstream),
		TLSHandshakeTimeout: dialTimeout,
		DisableCompression:  true,
		IdleConnTimeout:     idleConnectionTimeout,
		MaxIdleConnsPerHost: maxIdleConnections,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if route.Upstream != nil {
				return s.config.Dial(ctx, network, address) // address is that of the upstream proxy
			}
			return s.dialAddresses(ctx, route)
		},
	}
	transport.TLSClientConfig = s.config.ClientTLS(route.Target.Host)
	s.transports[route.Target] = transport
	return transport
}
