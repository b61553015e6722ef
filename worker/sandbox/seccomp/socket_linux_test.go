package seccomp

import (
	"net"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// startDatagramReceiver binds a socket, and expects it to hold exactly expected when the test ends.
func startDatagramReceiver(t *testing.T, family int, address unix.Sockaddr, expected string) int {
	fd := openSocket(t, family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	requireSuccess(t, unix.Bind(fd, address))
	t.Cleanup(func() {
		defer unix.Close(fd)
		buffer := make([]byte, 64)
		byteCount, _ := unix.Read(fd, buffer)
		expectEqual(t, "received datagram", string(buffer[:max(byteCount, 0)]), expected)
	})
	return fd
}

func newUDPReceiverSetUp(expected string) func(*testing.T, *fixture) {
	return func(t *testing.T, f *fixture) {
		endpoint, err := getLocalEndpoint(startDatagramReceiver(t, unix.AF_INET, newLoopbackAddress(0), expected))
		requireSuccess(t, err)
		f.ForeignPort = int(endpoint.Port())
	}
}

func TestUDPCannotSend(t *testing.T) {
	scenario{setUp: newUDPReceiverSetUp(""), job: func(t *testing.T, f *fixture) {
		foreign := newLoopbackAddress(f.ForeignPort)
		fd := openSocket(t, unix.AF_INET, unix.SOCK_DGRAM)
		expectErrno(t, "sendto", unix.Sendto(fd, []byte("x"), 0, foreign), unix.EPIPE)
		expectErrno(t, "corked sendmsg", unix.Sendmsg(fd, []byte("x"), nil, foreign, unix.MSG_MORE), unix.EPIPE)
		requireSuccess(t, unix.Connect(fd, foreign))
		_, err := unix.Write(fd, []byte("x"))
		expectErrno(t, "write", err, unix.EPIPE)
		requireSuccess(t, connectSocket(fd, newWildcardAddress(unix.AF_UNSPEC)))
		expectErrno(t, "sendto after disconnect", unix.Sendto(fd, []byte("x"), 0, foreign), unix.EPIPE)
		mapped := &unix.SockaddrInet6{Addr: ipv4Loopback.As16(), Port: f.ForeignPort}
		expectErrno(t, "IPv6 sendto", unix.Sendto(openSocket(t, unix.AF_INET6, unix.SOCK_DGRAM), []byte("x"), 0, mapped), unix.EPIPE)
	}}.run(t)
}

func TestOpenNetworkSendsUDP(t *testing.T) {
	scenario{openNetwork: true, setUp: newUDPReceiverSetUp("datagram"), job: func(t *testing.T, f *fixture) {
		connection, err := net.Dial("udp", formatLoopback(f.ForeignPort))
		requireSuccess(t, err)
		_, err = connection.Write([]byte("datagram"))
		requireSuccess(t, err)
	}}.run(t)
}

func TestSocketFamiliesAndProtocols(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		for name, kind := range map[string]struct {
			family, socketType, protocol int
			expected                     unix.Errno
		}{
			"packet":    {unix.AF_PACKET, unix.SOCK_RAW, 0, unix.EAFNOSUPPORT},
			"vsock":     {unix.AF_VSOCK, unix.SOCK_STREAM, 0, unix.EAFNOSUPPORT},
			"sock_diag": {unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_SOCK_DIAG, unix.EAFNOSUPPORT},
			"raw":       {unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_TCP, unix.EPROTONOSUPPORT},
			"ICMP":      {unix.AF_INET, unix.SOCK_DGRAM, unix.IPPROTO_ICMP, unix.EPROTONOSUPPORT},
			"MPTCP":     {unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP, unix.EPROTONOSUPPORT},
			"raw Unix":  {unix.AF_UNIX, unix.SOCK_RAW, 0, unix.EACCES},
		} {
			_, err := unix.Socket(kind.family, kind.socketType, kind.protocol)
			expectErrno(t, name, err, kind.expected)
		}
		_, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_RAW, 0)
		expectErrno(t, "raw socketpair", err, unix.EOPNOTSUPP)
		_, err = net.InterfaceByName(loopbackDevice)
		expectErrno(t, "NETLINK_ROUTE query", err, 0)
	}}.run(t)
}

func TestSocketFlagsArePreserved(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		for _, flags := range []int{0, unix.SOCK_CLOEXEC, unix.SOCK_NONBLOCK} {
			fd := uintptr(openSocket(t, unix.AF_UNIX, unix.SOCK_STREAM|flags))
			descriptorFlags, err := unix.FcntlInt(fd, unix.F_GETFD, 0)
			requireSuccess(t, err)
			statusFlags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
			requireSuccess(t, err)
			expectEqual(t, "FD_CLOEXEC", descriptorFlags == unix.FD_CLOEXEC, flags == unix.SOCK_CLOEXEC)
			expectEqual(t, "O_NONBLOCK", statusFlags&unix.O_NONBLOCK != 0, flags == unix.SOCK_NONBLOCK)
		}
	}}.run(t)
}

func TestUnixPathSockets(t *testing.T) {
	// An open network does not extend to Unix sockets.
	scenario{
		openNetwork: true,
		setUp: func(t *testing.T, f *fixture) {
			startServerAt(t, "unix", f.ReadOnlyDirectory+"/socket", "foreign")
		},
		job: func(t *testing.T, f *fixture) {
			startServerAt(t, "unix", "socket", "own")
			expectGreeting(t, "unix", "socket", "own")
			expectGreeting(t, "unix", f.WritableDirectory+"/socket", "own")
			expectDialErrno(t, "unix", "missing", unix.ENOENT)

			requireSuccess(t, os.Symlink(f.ReadOnlyDirectory+"/socket", "link"))
			for _, path := range []string{f.ReadOnlyDirectory + "/socket", "link", "../work-other/socket"} {
				expectDialErrno(t, "unix", path, unix.EACCES)
			}
			_, err := net.Listen("unix", f.ReadOnlyDirectory+"/new")
			expectErrno(t, "bind outside WritablePaths", err, unix.EACCES)
		},
		expectedDenials: func(f *fixture) []string { return []string{f.ReadOnlyDirectory + "/socket"} },
	}.run(t)
}

func TestAbstractSockets(t *testing.T) {
	scenario{
		setUp: func(t *testing.T, f *fixture) { startServerAt(t, "unix", "@"+f.ReadOnlyDirectory, "foreign") },
		job: func(t *testing.T, f *fixture) {
			own := startServerAt(t, "unix", "@"+f.WritableDirectory, "own")
			expectGreeting(t, "unix", "@"+f.WritableDirectory, "own")
			requireSuccess(t, own.Close())
			expectDialErrno(t, "unix", "@"+f.WritableDirectory, unix.ECONNREFUSED)

			// The same name with another socket type is a different address.
			startServerAt(t, "unixpacket", "@"+f.ReadOnlyDirectory, "own")
			expectDialErrno(t, "unix", "@"+f.ReadOnlyDirectory, unix.ECONNREFUSED)
		},
		expectedDenials: func(f *fixture) []string { return []string{"@" + f.ReadOnlyDirectory} },
	}.run(t)
}

func TestUnixDatagramsStayInJob(t *testing.T) {
	getForeignAddresses := func(f *fixture) []*unix.SockaddrUnix {
		return []*unix.SockaddrUnix{{Name: f.ReadOnlyDirectory + "/socket"}, {Name: "@" + f.ReadOnlyDirectory}}
	}
	scenario{
		setUp: func(t *testing.T, f *fixture) {
			for _, address := range getForeignAddresses(f) {
				startDatagramReceiver(t, unix.AF_UNIX, address, "")
			}
		},
		job: func(t *testing.T, f *fixture) {
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
			requireSuccess(t, err)
			for index := range 2 {
				_, err = unix.Write(pair[0], []byte(strconv.Itoa(index)))
				requireSuccess(t, err)
			}
			byteCount, err := unix.Read(pair[1], make([]byte, 8))
			requireSuccess(t, err)
			expectEqual(t, "length of the first message", byteCount, 1)

			senders := []int{pair[0]}
			fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
			if f.Config.LandlockABI < landlockUnixPathABI {
				expectErrno(t, "datagram socket", err, unix.EACCES)
			} else {
				own := &unix.SockaddrUnix{Name: "socket"}
				startDatagramReceiver(t, unix.AF_UNIX, own, "own")
				requireSuccess(t, unix.Sendto(fd, []byte("own"), 0, own))
				senders = append(senders, fd)
			}
			// The foreign receivers verify that nothing arrives.
			for _, sender := range senders {
				for _, address := range getForeignAddresses(f) {
					_ = unix.Sendto(sender, []byte("x"), 0, address)
				}
			}
		},
	}.run(t)
}
