// Package redistest starts a Redis server for a test.
package redistest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/alicebob/miniredis/v2"
)

const (
	requireVariable = "MUSTER_TEST_REQUIRE_REDIS"
	fallbackNotice  = "redis-server is not on PATH, so these tests use miniredis"
)

// Start returns the URL, with a password, of an empty server on loopback that ends with the test. It is a real
// redis-server if one is on PATH. Otherwise it is miniredis, unless MUSTER_TEST_REQUIRE_REDIS is set.
func Start(t testing.TB) (url string) {
	t.Helper()
	password := rand.Text()
	return "redis://:" + password + "@" + startRedisOrMiniredis(t, password)
}

func startRedisOrMiniredis(t testing.TB, password string) (address string) {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil {
		if os.Getenv(requireVariable) != "" {
			t.Fatalf("%s is set, but: %v", requireVariable, err)
		}
		t.Log(fallbackNotice)
		printFallbackNotice()
		server := miniredis.RunT(t)
		server.RequireAuth(password)
		return server.Addr()
	}
	return startServer(t, program, password, nil).Address
}

// printFallbackNotice writes to the terminal if there is one, because go test ./... hides the output of packages that pass.
var printFallbackNotice = sync.OnceFunc(func() {
	out := os.Stderr
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		out = terminal
	}
	fmt.Fprintln(out, fallbackNotice)
})
