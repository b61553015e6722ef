package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/e2e/redistest"
)

// fleet is a NATS server and a Redis server. Each process that connects to it has its own state directory.
type fleet struct {
	t                 *testing.T
	natsURL, redisURL string
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	m := newHarnessWithoutRepo(t)
	server := m.startProcess("nats-server", "-js", "-sd", filepath.Join(m.dir, "state"), "-a", "127.0.0.1", "-p", "-1", "--user", "muster", "--pass", "made-up-password")
	address := regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(server.waitForStderr("Server is ready").stderr.String())[1]
	return &fleet{t, "nats://muster:made-up-password@" + address, redistest.Start(t)}
}

// configureClient points h at the fleet's NATS server. A submitter needs no Redis.
func (f *fleet) configureClient(h *testHarness) *testHarness {
	h.env = append(h.env, "MUSTER_NATS_URL="+f.natsURL)
	return h
}

// startRole starts role with a new state directory, and waits until it is ready.
func (f *fleet) startRole(env []string, role string, args ...string) *process {
	f.t.Helper()
	m := f.configureClient(newHarnessWithoutRepo(f.t, env...))
	if role == "worker" {
		m.env = append(m.env, "MUSTER_REDIS_URL="+f.redisURL)
	}
	if role != "coordinator" && !slices.Contains(args, "--drain") {
		args = append(args, "--drain", "0s")
	}
	return m.startProcess("muster", append([]string{role}, args...)...).waitForStderr("ready")
}

// findFreeAddress returns a loopback address for a server that must restart on the same port.
func findFreeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func getNATSAddress(server *process) string {
	return regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(server.waitForStderr("Server is ready").stderr.String())[1]
}

func (h *testHarness) waitForFleet(condition func(maintenance.Fleet) bool, args ...string) {
	h.t.Helper()
	requireNoError(h.t, waitUntil(func() error {
		var f maintenance.Fleet
		text := h.runMuster(0, append([]string{"fleet", "--json"}, args...)...)
		requireNoError(h.t, json.Unmarshal([]byte(text), &f))
		if !condition(f) {
			return fmt.Errorf("the fleet does not satisfy the condition: %s", text)
		}
		return nil
	}))
}
