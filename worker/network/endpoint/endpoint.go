// Package endpoint identifies TCP destinations and classifies their addresses.
package endpoint

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"

	"github.com/muster/muster/shared/allowlist"
)

// Endpoint is a canonical host and a port.
type Endpoint struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Parse parses host:port.
func Parse(hostPort string) (Endpoint, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return Endpoint{}, fmt.Errorf("%q is not host:port", hostPort)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return Endpoint{}, fmt.Errorf("the port of %q is not a number from 1 to 65535", hostPort)
	}
	host = allowlist.CanonicalHost(host)
	address, err := netip.ParseAddr(host)
	isAddress := err == nil && address.Zone() == ""
	if !isAddress && !allowlist.IsHostName(host) {
		return Endpoint{}, fmt.Errorf("%q is not a host name or an IP address", host)
	}
	return Endpoint{Host: host, Port: int(port)}, nil
}

// OfURL returns the endpoint of an http or https URL.
func OfURL(location *url.URL) (Endpoint, error) {
	port, isHTTP := defaultPorts[location.Scheme]
	if !isHTTP {
		return Endpoint{}, fmt.Errorf("the scheme %q is not http or https", location.Scheme)
	}
	if location.Port() != "" {
		port = location.Port()
	}
	return Parse(net.JoinHostPort(location.Hostname(), port))
}

// String returns host:port.
func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// IsLocalhost reports whether the host is localhost, 127.0.0.1 or ::1.
func (e Endpoint) IsLocalhost() bool { return e.Host == allowlist.Localhost }

// FormatAllowlistEntry returns the entry of the network key that allows the endpoint. It omits the ports 80 and 443 of remote hosts.
func (e Endpoint) FormatAllowlistEntry() string {
	if !e.IsLocalhost() && (e.Port == 80 || e.Port == 443) {
		return e.Host
	}
	return e.String()
}
