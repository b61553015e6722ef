package endpoint

import (
	"net/netip"
	"slices"
)

// Scope classifies an address. As a permission, it includes every lower scope.
type Scope int

// The scopes, in ascending order of privilege.
const (
	// NoScope permits no address.
	NoScope Scope = iota
	// Public addresses are routed on the internet.
	Public
	// Private addresses belong to an organization's network.
	Private
	// Local addresses are loopback, link-local, multicast or unspecified, or belong to a cloud metadata service.
	Local
)

var (
	privatePrefixes = parsePrefixes("100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b:1::/48", "2002::/16", "fec0::/10")
	localPrefixes   = parsePrefixes("0.0.0.0/8", "::/96", "100.100.100.200/32", "fd00:ec2::/32")
	nat64Prefix     = netip.MustParsePrefix("64:ff9b::/96")
)

func parsePrefixes(texts ...string) []netip.Prefix {
	prefixes := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		prefixes[i] = netip.MustParsePrefix(text)
	}
	return prefixes
}

// ScopeOf returns the highest scope among addresses.
func ScopeOf(addresses ...netip.Addr) Scope {
	scope := NoScope
	for _, address := range addresses {
		scope = max(scope, classifyAddress(address))
	}
	return scope
}

func classifyAddress(address netip.Addr) Scope {
	address = address.Unmap().WithZone("")
	if nat64Prefix.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	containsAddress := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	switch {
	case !address.IsGlobalUnicast() || slices.ContainsFunc(localPrefixes, containsAddress):
		return Local
	case address.IsPrivate() || slices.ContainsFunc(privatePrefixes, containsAddress):
		return Private
	}
	return Public
}
