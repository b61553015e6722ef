package redistest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// supervisorScript kills the server when the shell's stdin closes, which also happens if the test binary is killed.
const supervisorScript = `"$@" & exec >/dev/null 2>&1; read -r _; kill -9 $!; wait`

// Server is a redis-server process on loopback.
type Server struct {
	Address string
	// Kill terminates the process before the test ends.
	Kill func()
}

// startServer adds the lines that getConfig returns to the configuration. getConfig may be nil.
func startServer(t testing.TB, program, password string, getConfig func() string, args ...string) Server {
	t.Helper()
	var err error
	for range 5 { // another process may take the port first
		config := fmt.Sprintf("requirepass %s\n", password)
		if getConfig != nil {
			config += getConfig()
		}
		var server Server
		server, err = tryStartServer(t, program, config, args)
		if err == nil {
			return server
		}
	}
	t.Fatalf("start redis-server: %v", err)
	return Server{}
}

func findFreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func tryStartServer(t testing.TB, program, config string, args []string) (Server, error) {
	port := findFreePort(t)
	dir := t.TempDir()
	configFile := filepath.Join(dir, "redis.conf")
	config += fmt.Sprintf("bind 127.0.0.1\nport %d\nsave \"\"\ndir %q\n", port, dir)
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return Server{}, err
	}
	cmd := exec.Command("sh", append([]string{"-c", supervisorScript, "sh", program, configFile}, args...)...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return Server{}, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return Server{}, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return Server{}, err
	}
	kill := sync.OnceFunc(func() {
		_ = input.Close()
		_, _ = io.Copy(io.Discard, output)
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	return Server{Address: fmt.Sprintf("127.0.0.1:%d", port), Kill: kill}, waitUntilReady(output)
}

func waitUntilReady(output io.Reader) error {
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") || strings.Contains(lines.Text(), "+monitor master") {
			return nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	return fmt.Errorf("redis-server exited before it was ready:\n%s", &log)
}
