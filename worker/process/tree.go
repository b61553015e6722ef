package process

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// gracePeriod is the time between SIGTERM or SIGINT and SIGKILL.
	gracePeriod = 2 * time.Second
	// killTimeout is how long a process may take to exit after SIGKILL. Only uninterruptible sleep takes that long.
	killTimeout = 5 * time.Second
)

// jobMarker is a value that all processes of one job inherit. Zero marks no process.
type jobMarker uint64

// Markers are in [firstMarker, 2*firstMarker): as a size in KiB, far above any real memory and within 63 bits of bytes.
const firstMarker = 1 << 51

func newMarker() jobMarker { return firstMarker + rand.N[jobMarker](firstMarker) }

func (m jobMarker) isValid() bool { return m >= firstMarker && m < 2*firstMarker }

// identity is unique to one process: a PID is reused, but not with the same start time.
type identity struct {
	pid       int
	startTime string
}

// process is an entry of the process table.
type process struct {
	identity
	parent, session int
	marked          bool
}

// processTree selects related processes from the process table.
type processTree struct {
	marker jobMarker
	known  []identity
	// session, unless zero, is a session ID that is known to belong to the tree. It is valid for one search.
	session int
	// includesChildren selects every child of the current process.
	includesChildren bool
}

// listMembers returns the marked and the known processes, their descendants, and all processes that share a session
// with one of them. A session is entered only by fork and each command starts its own, so it holds no unrelated
// process. The result replaces t.known, so a member is found again after its parent has exited.
func (t *processTree) listMembers() ([]identity, error) {
	table, err := listProcesses(t.marker)
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	known := map[identity]bool{}
	for _, p := range t.known {
		known[p] = true
	}
	ownSession, _ := unix.Getsid(0)
	pids := map[int]bool{os.Getpid(): t.includesChildren}
	sessions := map[int]bool{t.session: true}
	t.known = nil
	t.session = 0
	for count := -1; count != len(t.known); {
		count = len(t.known)
		for _, p := range table {
			related := p.marked || known[p.identity] || pids[p.parent] || sessions[p.session]
			if related && !pids[p.pid] && p.session != ownSession && p.session != 0 {
				pids[p.pid] = true
				sessions[p.session] = true
				t.known = append(t.known, p.identity)
			}
		}
	}
	return t.known, nil
}

// terminateMembers sends SIGTERM to the members, sends SIGKILL from killTime on, and waits until all have exited.
func (t *processTree) terminateMembers(killTime time.Time) error {
	sentTerm := false
	for interval := time.Millisecond; ; interval = min(2*interval, 50*time.Millisecond) {
		members, err := t.listMembers()
		if err != nil {
			return err
		}
		// A search can miss a process that forks and exits meanwhile. The kernel's list of children cannot.
		if len(members) == 0 && (!t.includesChildren || !hasChildren()) {
			return nil
		}
		overdue := time.Since(killTime)
		switch {
		case overdue > killTimeout:
			return fmt.Errorf("%d processes still exist %v after SIGKILL", max(len(members), 1), killTimeout)
		case overdue >= 0:
			sendSignal(members, syscall.SIGKILL)
		case !sentTerm:
			sendSignal(members, syscall.SIGTERM)
			sentTerm = len(members) > 0
		}
		time.Sleep(interval)
	}
}

func sendSignal(processes []identity, signal syscall.Signal) {
	for _, p := range processes {
		_ = syscall.Kill(p.pid, signal) // the next search shows whether it worked
	}
}
