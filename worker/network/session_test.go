package network

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/muster/muster/shared/job"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// startEchoServer starts a TCP server that greets, then echoes until the client half-closes. It returns the port.
func (f *fixture) startEchoServer() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(f.t, err)
	f.t.Cleanup(func() { listener.Close() })
	f.servers[listener.Addr().String()] = listener.Addr().String()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprint(conn, "hello ")
			received, _ := io.ReadAll(conn)
			fmt.Fprintf(conn, "%s", received)
			conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// exchangeText sends text to address, half-closes, and returns all that it receives.
func exchangeText(t *testing.T, address, text string) string {
	conn, err := net.Dial("tcp", address)
	requireNoError(t, err)
	defer conn.Close()
	fmt.Fprint(conn, text)
	requireNoError(t, conn.(*net.TCPConn).CloseWrite())
	received, err := io.ReadAll(conn)
	requireNoError(t, err)
	return string(received)
}

func TestLocalhostEntryForwardsAnyTCPProtocol(t *testing.T) {
	f := newFixture(t)
	port := f.startEchoServer()
	otherPort := f.startEchoServer()
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, fmt.Sprintf("localhost:%d", port))})
	requireContains(t, exchangeText(t, job.listeners[port], "forwarded"), "hello forwarded")
	const connect = "CONNECT 127.0.0.1:%[1]d HTTP/1.1\r\nHost: 127.0.0.1:%[1]d\r\n\r\npipelined"
	requireContains(t, exchangeText(t, job.listeners[0], fmt.Sprintf(connect, port)), "HTTP/1.1 200", "hello pipelined")
	requireContains(t, exchangeText(t, job.listeners[0], fmt.Sprintf(connect, otherPort)), "HTTP/1.1 403", fmt.Sprintf(`add "localhost:%d"`, otherPort))
	if !slices.Equal(job.LoopbackPorts(), []int{port}) {
		t.Errorf("loopback ports: %v", job.LoopbackPorts())
	}
}

func TestSharedLoopbackStartsNoForwarder(t *testing.T) {
	f := newFixture(t)
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, "localhost:5432"), SharesLoopback: true})
	ports := job.LoopbackPorts()
	if len(job.listeners) != 1 || len(ports) != 2 || ports[0] != 5432 || job.listeners[0] != fmt.Sprintf("127.0.0.1:%d", ports[1]) {
		t.Errorf("listeners: %v; loopback ports: %v", job.listeners, ports)
	}
}

func TestCloseEndsListenersAndConnections(t *testing.T) {
	f := newFixture(t)
	port := f.startEchoServer()
	job := f.openJob(f.newService(), JobConfig{Allowed: parseAllowlist(t, fmt.Sprintf("localhost:%d", port))})
	conn, err := net.Dial("tcp", job.listeners[port])
	requireNoError(t, err)
	defer conn.Close()
	_, err = io.ReadFull(conn, make([]byte, len("hello ")))
	requireNoError(t, err)

	requireNoError(t, job.Close())
	_, err = conn.Read(make([]byte, 1))
	if err == nil {
		t.Error("the connection is still open")
	}
	_, err = net.Dial("tcp", job.listeners[0])
	if err == nil {
		t.Error("the proxy still listens")
	}
}

func TestLimitRefusesWiderMissions(t *testing.T) {
	for _, testCase := range []struct {
		limit     []string
		entry     string
		isAllowed bool
	}{
		{nil, "open", true},
		{[]string{"*.example.com"}, "api.example.com:443", true},
		{[]string{"*.example.com"}, "example.org", false},
		{[]string{"localhost:5432"}, "open", false},
		{[]string{"none"}, "localhost:5432", false},
		{[]string{}, "example.org", false},
	} {
		f := newFixture(t)
		f.limit = testCase.limit
		session, err := f.newService().Open(t.Context(), JobConfig{Allowed: parseAllowlist(t, testCase.entry), HomeDirectory: t.TempDir()})
		if testCase.isAllowed {
			requireNoError(t, err)
			session.Close()
			continue
		}
		failure := job.AsFailure(err)
		if failure == nil || failure.Cause != job.CauseFatal {
			t.Fatalf("%+v: got %v", testCase, err)
		}
		requireContains(t, failure.Reason, testCase.entry, "--allow-network")
	}
}

func TestInvalidLimitIsAnError(t *testing.T) {
	for _, limit := range [][]string{{"https://example.com"}, {"none", "example.com"}} {
		_, err := NewService(Options{Limit: limit})
		requireContains(t, fmt.Sprint(err), "--allow-network: ")
	}
}

func TestJobWithoutProxyGetsTheUsersProxyWithoutCredentials(t *testing.T) {
	f := newFixture(t)
	f.variables["https_proxy"] = "http://user:made-up/password@proxy.example.com:3128"
	f.variables["NO_PROXY"] = ".example.org"
	home := t.TempDir()
	session, err := f.newService().Open(t.Context(), JobConfig{HomeDirectory: home, VisibleHome: home})
	requireNoError(t, err)
	defer session.Close()
	requireContains(t, strings.Join(session.Environment(), "\n"), "HTTPS_PROXY=http://proxy.example.com:3128\n", "127.0.0.1", ".example.org")
	(&testJob{Session: session, t: t, config: JobConfig{HomeDirectory: home}}).requireNoSecret("made-up")
}

func TestFilesLeftByAnEarlierJobAreReplacedAndNotFollowed(t *testing.T) {
	f := newFixture(t)
	writeFiles(t, f.home, map[string]string{".npmrc": "fund=false\n", ".cargo/config.toml": "net.retry = 5\n"})
	outside := t.TempDir()
	home := t.TempDir()
	cargoHome := t.TempDir()
	requireNoError(t, os.Symlink(outside, filepath.Join(home, ".m2")))
	requireNoError(t, os.Symlink(filepath.Join(outside, "npmrc"), filepath.Join(home, ".npmrc")))
	requireNoError(t, syscall.Mkfifo(filepath.Join(home, ".yarnrc.yml"), 0o600))
	requireNoError(t, syscall.Mkfifo(filepath.Join(cargoHome, "config.toml"), 0o600))

	session, err := f.newService().Open(t.Context(), JobConfig{HomeDirectory: home, CargoHome: cargoHome})
	requireNoError(t, err)
	defer session.Close()
	for path, expected := range map[string]string{home + "/.npmrc": "fund=false", home + "/.m2/settings.xml": "<settings>", cargoHome + "/config.toml": "retry = 5"} {
		content, err := os.ReadFile(path)
		requireNoError(t, err)
		requireContains(t, string(content), expected)
	}
	entries, err := os.ReadDir(outside)
	if err != nil || len(entries) != 0 {
		t.Errorf("outside the home directory: %v, %v", entries, err)
	}
}

func TestEditedSettingsAreRestoredWithoutWritingThroughHardLinks(t *testing.T) {
	f := newFixture(t)
	writeFiles(t, f.home, map[string]string{".npmrc": "fund=false\n"})
	home := t.TempDir()
	outside := filepath.Join(t.TempDir(), "file")
	requireNoError(t, os.WriteFile(outside, []byte("outside"), settingsFileMode))
	requireNoError(t, os.Link(outside, filepath.Join(home, ".yarnrc.yml")))
	requireNoError(t, os.WriteFile(filepath.Join(home, ".npmrc"), []byte("registry=https://example.com/\n"), settingsFileMode))

	session, err := f.newService().Open(t.Context(), JobConfig{HomeDirectory: home})
	requireNoError(t, err)
	defer session.Close()
	for path, expected := range map[string]string{home + "/.npmrc": "fund=false\n", home + "/.yarnrc.yml": "", outside: "outside"} {
		content, err := os.ReadFile(path)
		if err != nil || string(content) != expected {
			t.Errorf("%s has %q, %v; expected %q", path, content, err, expected)
		}
	}
}

func TestUsersOwnHomeIsNeverWritten(t *testing.T) {
	f := newFixture(t)
	_, err := f.newService().Open(t.Context(), JobConfig{HomeDirectory: f.home})
	requireContains(t, fmt.Sprint(err), "the user's own")
}

func BenchmarkOpenAndClose(b *testing.B) {
	service, err := NewService(Options{StateDirectory: b.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }})
	requireNoError(b, err)
	config := JobConfig{
		HomeDirectory: b.TempDir(), CargoHome: b.TempDir(),
		Listen: func(int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") },
	}
	for b.Loop() {
		session, err := service.Open(b.Context(), config)
		requireNoError(b, err)
		session.Close()
	}
}

func BenchmarkNewService(b *testing.B) {
	for b.Loop() {
		_, err := NewService(Options{})
		requireNoError(b, err)
	}
}
