// Package allowlist parses and matches the entries of the mission key network and of the worker flag --allow-network.
package allowlist

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Open is the entry that allows every destination.
	Open = "open"
	// None is the value of --allow-network that allows no entry.
	None = "none"
	// Localhost is the canonical name of the worker's loopback interface.
	Localhost = "localhost"

	wildcardPrefix = "*."
	maxHostLength  = 253
)

var (
	hostNamePattern = regexp.MustCompile(`^([a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?\.)*[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?$`)
	// numericLabelPattern matches the last label of an abbreviated, octal or hexadecimal IPv4 address, such as 127.1.
	numericLabelPattern = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// Entry is one allowed destination.
type Entry struct {
	// Host is a canonical host name, an IP address, or "*." and a suffix. It is empty for [Open].
	Host string
	// Port is 0 if every port is allowed.
	Port int
}

// ParseEntry parses host, host:port, *.suffix, localhost:PORT or open.
func ParseEntry(text string) (Entry, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.EqualFold(text, Open):
		return Entry{}, nil
	case strings.EqualFold(text, None):
		return Entry{}, fmt.Errorf("%q is not a host; an empty list allows only the project's package registries", text)
	case text == "*":
		return Entry{}, fmt.Errorf("%q is not a host; write %s to allow every host", text, Open)
	case strings.ContainsAny(text, "/@"):
		return Entry{}, describeURLEntry(text)
	}
	entry, err := splitEntry(text)
	if err != nil {
		return Entry{}, err
	}
	suffix := strings.TrimPrefix(entry.Host, wildcardPrefix)
	address, addressErr := netip.ParseAddr(suffix)
	switch {
	case entry.IsLoopback() && entry.Port == 0:
		return Entry{}, fmt.Errorf("%q needs a port, as in localhost:5432", text)
	case entry.IsWildcard() && (addressErr == nil || CanonicalHost(suffix) == Localhost):
		return Entry{}, fmt.Errorf("%q is not valid: *. must be followed by a domain, as in *.example.com", text)
	case addressErr == nil && (address.IsUnspecified() || address.IsMulticast()):
		return Entry{}, fmt.Errorf("%q is not the address of one host; write localhost:PORT for the worker's loopback, or %s for every host", text, Open)
	case addressErr != nil && !IsHostName(suffix):
		return Entry{}, fmt.Errorf("%q is not a host; write example.com, example.com:8443, *.example.com, localhost:PORT or %s", text, Open)
	}
	return entry, nil
}

// describeURLEntry returns the error for an entry that has a scheme, a path or user information, which it omits.
func describeURLEntry(text string) error {
	_, prefixErr := netip.ParsePrefix(text)
	if prefixErr == nil {
		return fmt.Errorf("%q is an address range; list each host", text)
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return errors.New("an entry is a URL or a path; write only a host, as in example.com")
	}
	return fmt.Errorf("the entry for %q is a URL; write only the host, as in %s", parsed.Hostname(), parsed.Host)
}

func splitEntry(text string) (Entry, error) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return Entry{Host: CanonicalHost(text)}, nil //nolint:nilerr // the entry has no port, and ParseEntry validates the host
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return Entry{}, fmt.Errorf("the port of %q is not a number from 1 to 65535", text)
	}
	if host == "" {
		return Entry{}, fmt.Errorf("%q has no host; write localhost:%d for the worker's loopback", text, port)
	}
	return Entry{Host: CanonicalHost(host), Port: int(port)}, nil
}

// CanonicalHost returns host in lower case, without brackets or a trailing dot. 127.0.0.1 and ::1 become [Localhost].
func CanonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"))
	if err != nil {
		return host
	}
	address = address.Unmap()
	if address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return Localhost
	}
	return address.String()
}

// IsHostName reports whether a canonical host is a valid DNS name that no resolver takes for an IP address.
func IsHostName(host string) bool {
	return len(host) <= maxHostLength && hostNamePattern.MatchString(host) && !numericLabelPattern.MatchString(host)
}

// IsOpen reports whether the entry is [Open].
func (e Entry) IsOpen() bool { return e.Host == "" }

// IsWildcard reports whether the entry has the form *.suffix.
func (e Entry) IsWildcard() bool { return strings.HasPrefix(e.Host, wildcardPrefix) }

// IsLoopback reports whether the entry names the worker's loopback interface.
func (e Entry) IsLoopback() bool { return e.Host == Localhost }

// String returns the canonical text of the entry.
func (e Entry) String() string {
	switch {
	case e.IsOpen():
		return Open
	case e.Port == 0:
		return e.Host
	}
	return net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
}

// Covers reports whether e allows every destination that other allows. *.example.com does not cover example.com.
func (e Entry) Covers(other Entry) bool {
	switch {
	case e.IsOpen():
		return true
	case e.Port != 0 && e.Port != other.Port:
		return false
	case e.IsWildcard():
		return strings.HasSuffix(other.Host, e.Host[1:])
	}
	return e.Host == other.Host
}

// List is a set of entries.
type List []Entry

// Parse parses each text with [ParseEntry].
func Parse(texts []string) (List, error) {
	list := make(List, 0, len(texts))
	for _, text := range texts {
		entry, err := ParseEntry(text)
		if err != nil {
			return nil, err
		}
		list = append(list, entry)
	}
	return list, nil
}

// Covers reports whether one entry of the list covers other.
func (l List) Covers(other Entry) bool {
	return slices.ContainsFunc(l, func(entry Entry) bool { return entry.Covers(other) })
}
