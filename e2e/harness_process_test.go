package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// process is a child process of a test. It is stopped when the test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	done           chan struct{}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func (h *testHarness) startProcess(program string, args ...string) *process {
	h.t.Helper()
	if program == "muster" || program == "nats-server" {
		program = filepath.Join(binaryDirectory, program)
	}
	p := &process{t: h.t, cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Dir = h.repo
	p.cmd.Env = h.env
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.WaitDelay = time.Second
	requireNoError(h.t, h.startCommand(p.cmd))
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait()
	}()
	h.t.Cleanup(p.stop)
	return p
}

// stop sends SIGTERM, so that the process can terminate its children, and SIGKILL after 15 seconds.
func (p *process) stop() {
	select {
	case <-p.done:
		return
	default:
	}
	p.sendSignal(syscall.SIGCONT)
	p.sendSignal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(15 * time.Second):
		p.kill()
	}
	if p.t.Failed() || strings.Contains(p.stderr.String(), "DATA RACE") {
		p.t.Errorf("%s", p)
	}
}

func (p *process) sendSignal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

func (p *process) kill() {
	p.sendSignal(syscall.SIGKILL)
	<-p.done
}

func (p *process) String() string {
	return fmt.Sprintf("%v\n%s%s", p.cmd.Args, p.stdout.String(), p.stderr.String())
}

func (p *process) waitForExit() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(3 * waitTimeout):
		p.t.Fatalf("timed out waiting for the process to exit: %s", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// expectExit waits for the process to exit with code, and returns its stdout.
func (p *process) expectExit(code int) string {
	p.t.Helper()
	if actual := p.waitForExit(); actual != code {
		p.t.Fatalf("exit code %d, expected %d: %s", actual, code, p)
	}
	return p.stdout.String()
}

// waitForStderr waits until the process has written text to stderr.
func (p *process) waitForStderr(text string) *process {
	p.t.Helper()
	requireNoError(p.t, waitUntil(func() error {
		select {
		case <-p.done:
			if !strings.Contains(p.stderr.String(), text) {
				p.t.Fatalf("the process exited without writing %q to stderr: %s", text, p)
			}
		default:
		}
		return checkContains(p.stderr.String(), text)
	}))
	return p
}

// listServers lists the processes that have $SIGNALS/server among their arguments. A PID from inside a job names another
// process outside.
func (h *testHarness) listServers() string {
	h.t.Helper()
	return h.runShell(`ps -ww -A -o args= | grep "$SIGNALS/[s]erver" || true`)
}

func (h *testHarness) expectNoServers() {
	h.t.Helper()
	if servers := h.listServers(); servers != "" {
		h.t.Errorf("these processes are still running:\n%s", servers)
	}
}
