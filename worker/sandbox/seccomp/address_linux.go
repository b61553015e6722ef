package seccomp

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Sizes and offsets in the sockaddr structures.
const (
	familySize       = 2
	portOffset       = 2
	ipv4Offset       = 4
	ipv6Offset       = 8
	minIPv6Size      = 24
	maxAddressLength = 128
)

var ipv4Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// socketAddress is a struct sockaddr of any family, with at least familySize bytes.
type socketAddress []byte

// readSocketAddress copies the address argument of bind or connect.
func readSocketAddress(r *request) (socketAddress, error) {
	length := r.getInt(2)
	if length < familySize || length > maxAddressLength {
		return nil, unix.EINVAL
	}
	address := make(socketAddress, length)
	return address, r.readMemory(r.arguments[1], address)
}

// newWildcardAddress returns the unspecified address of an IP family, with port 0.
func newWildcardAddress(family int) socketAddress {
	address := make(socketAddress, unix.SizeofSockaddrInet6)
	binary.NativeEndian.PutUint16(address, uint16(family))
	return address
}

func newUnixAddress(path string) socketAddress {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path...)
}

func (a socketAddress) getFamily() int {
	return int(binary.NativeEndian.Uint16(a))
}

// parseIP returns an IPv4-mapped address as IPv4.
func (a socketAddress) parseIP() (netip.AddrPort, error) {
	var ip netip.Addr
	switch {
	case a.getFamily() == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4:
		ip = netip.AddrFrom4([4]byte(a[ipv4Offset:]))
	case a.getFamily() == unix.AF_INET6 && len(a) >= minIPv6Size:
		ip = netip.AddrFrom16([16]byte(a[ipv6Offset:])).Unmap()
	case a.getFamily() == unix.AF_INET, a.getFamily() == unix.AF_INET6:
		return netip.AddrPort{}, unix.EINVAL
	default:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(a[portOffset:])), nil
}

// replacePort returns a copy of an address that parseIP accepts.
func (a socketAddress) replacePort(port uint16) socketAddress {
	result := slices.Clone(a)
	binary.BigEndian.PutUint16(result[portOffset:], port)
	return result
}

// replaceEndpoint returns a copy of an address that parseIP accepts. The family stays the same.
func (a socketAddress) replaceEndpoint(ip netip.Addr, port uint16) socketAddress {
	result := a.replacePort(port)
	if a.getFamily() == unix.AF_INET {
		copy(result[ipv4Offset:], ip.AsSlice())
		return result
	}
	mapped := ip.As16()
	copy(result[ipv6Offset:], mapped[:])
	return result
}

// isUnixPath reports whether a Unix address names a file, as opposed to being abstract or unnamed.
func (a socketAddress) isUnixPath() bool {
	return len(a) > familySize && a[familySize] != 0
}

// getUnixName returns the path of a Unix address, or its abstract name with "@" for each NUL.
func (a socketAddress) getUnixName() string {
	if !a.isUnixPath() {
		return strings.ReplaceAll(string(a[familySize:]), "\x00", "@")
	}
	path, _, _ := bytes.Cut(a[familySize:], []byte{0})
	return string(path)
}

// resolveUnspecified returns the loopback address for an unspecified destination. The kernel would use the socket's
// bound address instead, which the job controls.
func resolveUnspecified(ip netip.Addr) netip.Addr {
	switch ip {
	case netip.IPv4Unspecified():
		return ipv4Loopback
	case netip.IPv6Unspecified():
		return netip.IPv6Loopback()
	default:
		return ip
	}
}

// canOverlap reports whether sockets bound to the two addresses could receive the same connection. It assumes that the
// IPv6 wildcard also accepts IPv4.
func canOverlap(first, second netip.Addr) bool {
	if first == second || first == netip.IPv6Unspecified() || second == netip.IPv6Unspecified() {
		return true
	}
	return first.Is4() && second.Is4() && (first.IsUnspecified() || second.IsUnspecified())
}

func bindSocket(fd int, address socketAddress) error {
	_, _, errno := unix.Syscall(unix.SYS_BIND, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	return convertErrno(errno)
}

func connectSocket(fd int, address socketAddress) error {
	errno := unix.EINTR
	for errno == unix.EINTR {
		_, _, errno = unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	}
	return convertErrno(errno)
}

func getLocalAddress(fd int) (socketAddress, error) {
	address := make(socketAddress, maxAddressLength)
	length := uint32(len(address))
	_, _, errno := unix.Syscall(unix.SYS_GETSOCKNAME, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(unsafe.Pointer(&length)))
	return address[:length], convertErrno(errno)
}

func getLocalEndpoint(fd int) (netip.AddrPort, error) {
	address, err := getLocalAddress(fd)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return address.parseIP()
}
