package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/muster/muster/e2e/sandboxtest"
)

// runInEachSandboxMode runs test twice: with user namespaces available, and with them denied to its child processes.
func runInEachSandboxMode(t *testing.T, files []string, test func(t *testing.T, h *testHarness)) {
	t.Parallel()
	for _, mode := range []string{"namespaces", "seccomp"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t, files...)
			if mode == "seccomp" {
				h.startCommand = sandboxtest.StartWithoutUserNamespaces
			}
			test(t, h)
		})
	}
}

func TestDoctorNamesTheSandboxMode(t *testing.T) {
	runInEachSandboxMode(t, nil, func(t *testing.T, h *testHarness) {
		_, mode, _ := strings.Cut(t.Name(), "/")
		h.runShell("muster doctor | grep 'sandbox  *" + mode + "'")
	})
}

// fetchScript prints the response to a GET without a proxy. Bash is the one client that every system has.
const fetchScript = `exec 3<>/dev/tcp/127.0.0.1/$1 && printf 'GET %s HTTP/1.0\r\n\r\n' "${2:-/}" >&3 && cat <&3`

func startCountingServer(t *testing.T) (port int, requestCount *atomic.Int64) {
	requestCount = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		_, _ = io.WriteString(w, "served "+r.RequestURI)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port, requestCount
}

func TestNetworkKeyAllowsOnlyListedHosts(t *testing.T) {
	runInEachSandboxMode(t, []string{"fetch", fetchScript}, func(t *testing.T, h *testHarness) {
		allowedPort, _ := startCountingServer(t)
		deniedPort, deniedCount := startCountingServer(t)
		upstreamPort, upstreamCount := startCountingServer(t)
		h.env = append(h.env, fmt.Sprintf("HTTP_PROXY=http://127.0.0.1:%d", upstreamPort))
		file := h.writeMission(fmt.Sprintf(`
network: ["localhost:%d", listed.example.com]
tasks:
  - {task_id: forwarded, run: bash fetch %[1]d | grep served > forwarded}
  - {task_id: proxied, run: 'bash fetch ${HTTP_PROXY##*:} http://listed.example.com/ | grep "served http://listed" > proxied'}
  - {task_id: port, max_attempts: 1, run: bash fetch %d > port}
  - {task_id: host, max_attempts: 1, run: 'bash fetch ${HTTP_PROXY##*:} http://other.example.com/ | grep served > host'}`, allowedPort, deniedPort))
		s := h.runForStatus(1, "run", "-f", file)
		requireNoError(t, s.checkStates("forwarded=landed", "proxied=landed", "port=failed", "host=failed"))
		requireNoError(t, checkContains(s.getTask("port").Error, fmt.Sprintf(`add "localhost:%d" to `+"`network`", deniedPort)))
		requireNoError(t, checkContains(s.getTask("host").Error, "other.example.com"))
		if deniedCount.Load() != 0 || upstreamCount.Load() != 1 {
			t.Errorf("%d requests reached the denied port, and %d the upstream proxy", deniedCount.Load(), upstreamCount.Load())
		}

		requireNoError(t, checkContains(h.runForStatus(1, "run", "--allow-network", "*.example.com", "-f", file).Error, "--allow-network"))
		h.runMuster(0, "run", "-f", h.writeMission(fmt.Sprintf("network: open\ntasks: [{task_id: A, run: bash fetch %d | grep served > a}]", deniedPort)))
	})
}

func TestJobOverAResourceLimitFailsInIsolation(t *testing.T) {
	runInEachSandboxMode(t, nil, func(t *testing.T, h *testHarness) {
		s := h.runForStatus(1, "run", "--job-memory", "64MiB", "--job-disk", "8MiB", "-f", h.writeMission(`
- {task_id: memory, max_attempts: 1, run: '{ head -c 200000000 /dev/zero; sleep 600; } | tail -n 1'}
- {task_id: disk, max_attempts: 1, run: head -c 60000000 /dev/zero > large; sleep 600}
- {task_id: modest, run: touch modest}`))
		requireNoError(t, s.checkStates("memory=failed", "disk=failed", "modest=landed/1"))
		requireNoError(t, checkContains(s.getTask("memory").Error, "memory limit of 64 MiB"))
		requireNoError(t, checkContains(s.getTask("disk").Error, "--job-disk"))
		h.expectOutput(`find "$MUSTER_HOME" -name large`, "")
		h.startProcess("muster", "run", "--job-memory", "512", "goal").waitForStderr("with its unit").expectExit(2)
	})
}

func TestNoProcessOutlivesAKilledWorker(t *testing.T) {
	runInEachSandboxMode(t, nil, func(t *testing.T, h *testHarness) {
		run := h.startProcess("muster", "run", "-f", h.writeMission(`
env: [SIGNALS]
tasks: [{task_id: A, run: "setsid -f sh -c 'trap \"\" TERM; sleep 600; :' $SIGNALS/server; sleep 600"}]`))
		requireNoError(t, waitUntil(func() error { return checkContains(h.listServers(), "server") }))
		run.kill()
		requireNoError(t, waitUntil(func() error {
			if servers := h.listServers(); servers != "" {
				return fmt.Errorf("these processes are still running:\n%s", servers)
			}
			return nil
		}))
		h.runShell("muster cancel && muster gc")
	})
}

func TestAnAfterHookEndsSoonAfterTheDrain(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	run := h.startProcess("muster", "run", "-f", h.writeMission(`
env: [SIGNALS]
after: sh -c 'sleep 3600; :' $SIGNALS/server
tasks: [{task_id: A, run: touch a}]`))
	requireNoError(t, waitUntil(func() error { return checkContains(h.listServers(), "server") }))
	run.sendSignal(syscall.SIGINT)
	run.expectExit(130)
	h.expectNoServers()
}
