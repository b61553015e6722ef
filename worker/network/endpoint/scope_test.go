package endpoint

import (
	"net/netip"
	"strings"
	"testing"
)

func TestScopeOf(t *testing.T) {
	for expected, addresses := range map[Scope]string{
		Public:  "203.0.113.1 2001:db8::1 64:ff9b::203.0.113.1",
		Private: "10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
		Local:   "127.0.0.2 ::1 0.0.0.0 0.1.2.3 :: 169.254.0.1 fe80::1%eth0 224.0.0.1 ::ffff:127.0.0.1 64:ff9b::127.0.0.1",
	} {
		for text := range strings.FieldsSeq(addresses) {
			actual := ScopeOf(netip.MustParseAddr(text))
			if actual != expected {
				t.Errorf("ScopeOf(%s) = %d; expected %d", text, actual, expected)
			}
		}
	}
}
