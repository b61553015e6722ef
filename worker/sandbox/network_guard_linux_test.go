package sandbox

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func (m testMachine) startListener(network, address string) net.Listener {
	m.Helper()
	listener, err := net.Listen(network, address)
	m.requireNoError(err)
	m.Cleanup(func() { _ = listener.Close() })
	return listener
}

// expectMessage checks what the first connection to a listener sends.
func (m testMachine) expectMessage(listener net.Listener, expected string) {
	m.Helper()
	conn, err := listener.Accept()
	m.requireNoError(err)
	defer conn.Close()
	if actual, err := io.ReadAll(conn); string(actual) != expected || err != nil {
		m.Errorf("%s received %q, %v, expected %q", listener.Addr(), actual, err, expected)
	}
}

// expectNoConnection checks that the test's own connection is the first.
func (m testMachine) expectNoConnection(listener net.Listener) {
	m.Helper()
	m.requireNoError(runHelper("send", []string{listener.Addr().Network(), listener.Addr().String(), "from the test"}))
	m.expectMessage(listener, "from the test")
}

func (m testMachine) listenOnSocketFile() net.Listener {
	directory, err := os.MkdirTemp("", "")
	m.requireNoError(err)
	m.Cleanup(func() { _ = os.RemoveAll(directory) })
	return m.startListener("unix", directory+"/socket")
}

func formatSend(listener net.Listener) string {
	return fmt.Sprintf("$HELPER send %s %s 'from the job'", listener.Addr().Network(), listener.Addr())
}

func TestGuardTheWorkersServicesAreUnreachable(t *testing.T) {
	m := newTestMachine(t)
	job := m.openDefaultJob()
	for _, listener := range []net.Listener{m.startListener("tcp", "127.0.0.1:0"), m.listenOnSocketFile(), m.startListener("unix", "@"+rand.Text())} {
		job.expectDenial(formatSend(listener))
		m.expectNoConnection(listener)
	}
}

func TestGuardNoDatagramLeavesTheJob(t *testing.T) {
	m := newTestMachine(t)
	resolver, err := net.ListenPacket("udp", "127.0.0.1:0")
	m.requireNoError(err)
	defer resolver.Close()
	address := resolver.LocalAddr().String()
	m.openDefaultJob().expectSuccess("$HELPER send udp " + address + " 'from the job' || true")
	m.requireNoError(runHelper("send", []string{"udp", address, "from the test"}))
	m.requireNoError(resolver.SetReadDeadline(time.Now().Add(time.Minute)))
	buffer := make([]byte, 100)
	if size, _, err := resolver.ReadFrom(buffer); string(buffer[:size]) != "from the test" {
		t.Errorf("the first datagram is %q, %v", buffer[:size], err)
	}
}

func TestGuardJobsShareAFixedPortWithEachOtherAndWithTheWorker(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{})
	service := m.startListener("tcp", "127.0.0.1:0")
	jobs := []testJob{m.openJob(s, m.newGrant()), m.openJob(s, m.newGrant())}
	for _, job := range jobs {
		job.expectSuccess(fmt.Sprintf("($HELPER receive tcp %s ready >received; touch done) &", service.Addr()))
		job.waitForFile("ready")
	}
	for i, job := range jobs {
		job.expectSuccess(fmt.Sprintf("$HELPER send tcp %s job-%d", service.Addr(), i))
		job.waitForFile("done")
		job.expectSuccess(fmt.Sprintf("grep -x job-%d received", i))
	}
	m.expectNoConnection(service)
}

func TestGuardAJobReachesItsOwnSocketsAndOnlyItsOwnListeners(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{})
	job := m.openJob(s, m.newGrant())
	job.expectSuccess("cd $TMPDIR; $HELPER receive unix socket $OLDPWD/ready &")
	job.waitForFile("ready")
	job.expectSuccess("cd $TMPDIR; $HELPER send unix socket text")

	forwardedPort := m.startListener("tcp", "127.0.0.1:0").Addr().(*net.TCPAddr).Port
	for _, port := range []int{0, forwardedPort} {
		listener, err := job.Listen(port)
		m.requireNoError(err)
		defer listener.Close()
		job.expectSuccess(formatSend(listener))
		m.expectMessage(listener, "from the job")
		m.openJob(s, m.newGrant()).expectDenial(formatSend(listener))
	}
}

func TestGuardAnOpenNetworkStillHidesSocketFiles(t *testing.T) {
	m := newTestMachine(t)
	grant := m.newGrant()
	grant.OpenNetwork = true
	job := m.openJob(m.newSandbox(Options{}), grant)
	service := m.startListener("tcp", "127.0.0.1:0")
	job.expectSuccess(formatSend(service))
	m.expectMessage(service, "from the job")
	job.expectDenial(formatSend(m.listenOnSocketFile()))
}

func TestGuardNetworkDenialsNameTheAddressAndTheKey(t *testing.T) {
	m := newTestMachine(t)
	job := m.openDefaultJob()
	service := m.startListener("tcp", "127.0.0.1:0")
	job.expectExplanation(formatSend(service), fmt.Sprintf("add \"localhost:%d\" to `network`", service.Addr().(*net.TCPAddr).Port))
	socket := m.listenOnSocketFile()
	job.expectExplanation(formatSend(socket), socket.Addr().String(), "--sandbox-path")
	job.expectExplanation("echo 'Error: getaddrinfo EAI_AGAIN api.example.com'; false", "api.example.com", "`network: open`")
}
