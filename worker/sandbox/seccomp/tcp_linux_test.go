package seccomp

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func formatLoopback(port int) string {
	return "127.0.0.1:" + strconv.Itoa(port)
}

func newLoopbackAddress(port int) *unix.SockaddrInet4 {
	return &unix.SockaddrInet4{Addr: ipv4Loopback.As4(), Port: port}
}

// serveGreeting sends greeting to each client until the test ends.
func serveGreeting(t *testing.T, listener net.Listener, greeting string) {
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(connection, greeting)
			_ = connection.Close()
		}
	}()
}

func startServerAt(t *testing.T, network, address, greeting string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	requireSuccess(t, err)
	serveGreeting(t, listener, greeting)
	return listener
}

func getListenerPort(listener net.Listener) int {
	return listener.Addr().(*net.TCPAddr).Port
}

func startForeignServer(t *testing.T, f *fixture) {
	f.ForeignPort = getListenerPort(startServerAt(t, "tcp", formatLoopback(0), "foreign"))
}

func expectGreeting(t *testing.T, network, address, expected string) {
	t.Helper()
	connection, err := net.Dial(network, address)
	requireSuccess(t, err)
	defer connection.Close()
	greeting, err := io.ReadAll(connection)
	requireSuccess(t, err)
	expectEqual(t, "greeting from "+address, string(greeting), expected)
}

func expectDialErrno(t *testing.T, network, address string, expected unix.Errno) {
	t.Helper()
	_, err := net.Dial(network, address)
	expectErrno(t, "dial "+address, err, expected)
}

func openSocket(t *testing.T, family, socketType int) int {
	t.Helper()
	fd, err := unix.Socket(family, socketType, 0)
	requireSuccess(t, err)
	return fd
}

// bindFreePort returns a TCP socket that is bound but not listening, and its port.
func bindFreePort(t *testing.T) (fd, port int) {
	fd = openSocket(t, unix.AF_INET, unix.SOCK_STREAM)
	requireSuccess(t, unix.Bind(fd, newLoopbackAddress(0)))
	endpoint, err := getLocalEndpoint(fd)
	requireSuccess(t, err)
	return fd, int(endpoint.Port())
}

func TestJobReachesOwnListeners(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		port := getListenerPort(startServerAt(t, "tcp", ":0", "own"))
		for _, host := range []string{"127.0.0.1", "127.0.0.2", "[::1]", "0.0.0.0"} {
			expectGreeting(t, "tcp", fmt.Sprintf("%s:%d", host, port), "own")
		}
		client, _ := bindFreePort(t)
		expectErrno(t, "connect after bind", unix.Connect(client, newLoopbackAddress(port)), 0)
		expectErrno(t, "second connect", unix.Connect(client, newLoopbackAddress(port)), unix.EISCONN)
	}}.run(t)
}

func TestConnectCanBeRetriedAfterClosedPort(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		server, port := bindFreePort(t)
		client := openSocket(t, unix.AF_INET, unix.SOCK_STREAM)
		expectErrno(t, "connect before listen", unix.Connect(client, newLoopbackAddress(port)), unix.ECONNREFUSED)
		requireSuccess(t, unix.Listen(server, 1))
		expectErrno(t, "connect after listen", unix.Connect(client, newLoopbackAddress(port)), 0)
		requireSuccess(t, unix.Close(server))
		expectDialErrno(t, "tcp", formatLoopback(port), unix.ECONNREFUSED)
	}}.run(t)
}

func TestForeignListenerIsRefused(t *testing.T) {
	scenario{
		setUp: startForeignServer,
		job: func(t *testing.T, f *fixture) {
			expectDialErrno(t, "tcp", formatLoopback(f.ForeignPort), unix.ECONNREFUSED)
			fd := openSocket(t, unix.AF_INET, unix.SOCK_STREAM)
			expectErrno(t, "connect to 0.0.0.0", unix.Connect(fd, &unix.SockaddrInet4{Port: f.ForeignPort}), unix.ECONNREFUSED)
			mapped := &unix.SockaddrInet6{Addr: ipv4Loopback.As16(), Port: f.ForeignPort}
			expectErrno(t, "connect to the mapped address", unix.Connect(openSocket(t, unix.AF_INET6, unix.SOCK_STREAM), mapped), unix.ECONNREFUSED)

			foreign := newLoopbackAddress(f.ForeignPort)
			expectErrno(t, "sendto", unix.Sendto(fd, []byte("x"), unix.MSG_FASTOPEN, foreign), unix.EOPNOTSUPP)
			expectErrno(t, "sendmsg", unix.Sendmsg(fd, []byte("x"), nil, foreign, unix.MSG_FASTOPEN), unix.EOPNOTSUPP)
			expectErrno(t, "TCP_FASTOPEN_CONNECT", unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_FASTOPEN_CONNECT, 1), unix.EPERM)
			expectErrno(t, "SO_BINDTODEVICE", unix.BindToDevice(fd, ""), unix.EPERM)
			device, err := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
			requireSuccess(t, err)
			expectEqual(t, "device", device, loopbackDevice)
		},
		expectedDenials: func(f *fixture) []string { return []string{formatLoopback(f.ForeignPort)} },
	}.run(t)
}

func TestOpenNetworkReachesForeignListener(t *testing.T) {
	scenario{openNetwork: true, setUp: startForeignServer, job: func(t *testing.T, f *fixture) {
		expectGreeting(t, "tcp", formatLoopback(f.ForeignPort), "foreign")
		device, err := unix.GetsockoptString(openSocket(t, unix.AF_INET, unix.SOCK_STREAM), unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
		requireSuccess(t, err)
		expectEqual(t, "device", device, "")
	}}.run(t)
}

func TestOccupiedPortIsMapped(t *testing.T) {
	scenario{setUp: startForeignServer, job: func(t *testing.T, f *fixture) {
		address := formatLoopback(f.ForeignPort)
		first := startServerAt(t, "tcp", address, "first")
		expectEqual(t, "visible port", getListenerPort(first), f.ForeignPort)
		expectGreeting(t, "tcp", address, "first")
		_, err := net.Listen("tcp", address)
		expectErrno(t, "second listen", err, unix.EADDRINUSE)

		requireSuccess(t, first.Close())
		expectDialErrno(t, "tcp", address, unix.ECONNREFUSED)
		startServerAt(t, "tcp", address, "second")
		expectGreeting(t, "tcp", address, "second")
	}}.run(t)
}

func TestReusePortDoesNotShareForeignPort(t *testing.T) {
	listenWithReusePort := func(t *testing.T, port int, greeting string) int {
		config := net.ListenConfig{Control: func(_, _ string, connection syscall.RawConn) error {
			return connection.Control(func(fd uintptr) {
				requireSuccess(t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1))
			})
		}}
		listener, err := config.Listen(context.Background(), "tcp", formatLoopback(port))
		requireSuccess(t, err)
		serveGreeting(t, listener, greeting)
		return getListenerPort(listener)
	}
	scenario{
		setUp: func(t *testing.T, f *fixture) { f.ForeignPort = listenWithReusePort(t, 0, "foreign") },
		job: func(t *testing.T, f *fixture) {
			listenWithReusePort(t, f.ForeignPort, "own")
			listenWithReusePort(t, f.ForeignPort, "own")
			// A connect is refused if a foreign listener shares the real port.
			expectGreeting(t, "tcp", formatLoopback(f.ForeignPort), "own")
		},
	}.run(t)
}

func TestPortOfClosedSocketIsFree(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		probe, port := bindFreePort(t)
		server := openSocket(t, unix.AF_INET, unix.SOCK_STREAM)
		expectErrno(t, "bind while open", unix.Bind(server, newLoopbackAddress(port)), unix.EADDRINUSE)
		requireSuccess(t, unix.Close(probe))
		expectErrno(t, "bind after close", unix.Bind(server, newLoopbackAddress(port)), 0)
	}}.run(t)
}

func TestMonitorListenerIsReachable(t *testing.T) {
	scenario{
		setUp: startForeignServer,
		supervise: func(t *testing.T, f *fixture, s *supervisor) {
			listen := func(port int, greeting string) int {
				file, err := s.monitor.Listen(port)
				requireSuccess(t, err)
				defer file.Close()
				listener, err := net.FileListener(file)
				requireSuccess(t, err)
				serveGreeting(t, listener, greeting)
				return getListenerPort(listener)
			}
			f.MonitorPort = listen(0, "proxy")
			listen(f.ForeignPort, "forwarder")
			_, err := s.monitor.Listen(f.ForeignPort)
			expectErrno(t, "second Listen", err, unix.EADDRINUSE)
		},
		job: func(t *testing.T, f *fixture) {
			for _, host := range []string{"127.0.0.1", "[::1]"} {
				expectGreeting(t, "tcp", fmt.Sprintf("%s:%d", host, f.MonitorPort), "proxy")
				expectGreeting(t, "tcp", fmt.Sprintf("%s:%d", host, f.ForeignPort), "forwarder")
			}
			_, err := net.Listen("tcp", formatLoopback(f.ForeignPort))
			expectErrno(t, "listen on the forwarded port", err, unix.EADDRINUSE)
		},
	}.run(t)
}

func TestClosedSocketsAreReleased(t *testing.T) {
	scenario{job: func(t *testing.T, _ *fixture) {
		port := getListenerPort(startServerAt(t, "tcp", formatLoopback(0), "own"))
		oldest := openSocket(t, unix.AF_INET, unix.SOCK_STREAM)
		for range maxRetainedSockets + 1 {
			requireSuccess(t, unix.Close(openSocket(t, unix.AF_INET, unix.SOCK_STREAM)))
		}
		expectErrno(t, "connect of the oldest socket", unix.Connect(oldest, newLoopbackAddress(port)), 0)
	}}.run(t)
}

func TestPortReservationExcludesOtherJobs(t *testing.T) {
	fd, port := bindFreePort(t)
	defer unix.Close(fd)
	first := newPortMap()
	second := newPortMap()
	defer second.releaseReservations()
	expectEqual(t, "first reservation", first.reservePort(uint16(port)), true)
	expectEqual(t, "repeated reservation", first.reservePort(uint16(port)), true)
	expectEqual(t, "competing reservation", second.reservePort(uint16(port)), false)
	first.releaseReservations()
	expectEqual(t, "reservation after release", second.reservePort(uint16(port)), true)
}

// This test calls only the decision, and creates no socket.
func TestRemoteDestinationDecision(t *testing.T) {
	tcpSocket := &retainedSocket{family: unix.AF_INET6, socketType: unix.SOCK_STREAM}
	closedNetwork := newNetwork(Config{})
	openNetwork := newNetwork(Config{OpenNetwork: true})
	for port := range uint16(maxDenials) {
		for _, host := range []string{"198.51.100.7", "2001:db8::1"} {
			address := newWildcardAddress(unix.AF_INET6).replaceEndpoint(netip.MustParseAddr(host), port+1)
			_, err := closedNetwork.resolveIP(tcpSocket, address)
			expectErrno(t, "closed network", err, unix.ENETUNREACH)
			resolved, err := openNetwork.resolveIP(tcpSocket, address)
			expectErrno(t, "open network", err, 0)
			expectEqual(t, "resolved address", string(resolved), string(address))
		}
	}
	denials := closedNetwork.getDenials()
	expectEqual(t, "denial count", len(denials), maxDenials)
	expectEqual(t, "first denials", [2]string(denials), [2]string{"198.51.100.7:1", "[2001:db8::1]:1"})
}
