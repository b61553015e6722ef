// Package process starts the commands of a job and owns all of their descendants.
//
// A [Group] runs in a supervisor process that serves one job at a time, and reaps every child of that process. On Linux
// the supervisor adopts orphans, so a daemon cannot leave the group. [Streams] runs in the worker, and carries the
// commands' input and output.
//
// Outside a PID namespace, processes survive a supervisor that is killed. So they also inherit a random marker, by
// which [ReapOrphans] finds them from a record on disk. On macOS the marker is the only link to a daemon.
package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// Program is what a Group executes. It gets a session of its own, and no terminal.
type Program struct {
	// Args[0] is the absolute path of the executable.
	Args []string
	Dir  string
	// Env is the whole environment.
	Env []string
}

// ErrClosed is returned for a command of a job that has ended.
var ErrClosed = errors.New("the job has ended and can start no more commands")

// Group is the processes of one job. It is safe for concurrent use.
type Group struct {
	recordPath string
	marker     jobMarker
	onThread   func(func())

	mu     sync.Mutex
	closed bool
	// known is nil until a command has started.
	known []identity
}

// NewGroup returns an empty group. While it has processes, the file recordPath tells [ReapOrphans] how to find them; commands
// must not be able to write it. With an empty recordPath, processes are neither marked nor recorded.
//
// onThread calls its argument on the thread whose restrictions the commands inherit.
func NewGroup(recordPath string, onThread func(func())) *Group {
	g := &Group{recordPath: recordPath, onThread: onThread}
	if recordPath != "" {
		g.marker = newMarker()
	}
	return g
}

// Run executes a program with stdio as its descriptors 0 to 2, and closes those files. The exit code is 128+n for a
// death by signal n. What the program leaves in the background lives until [Group.Close].
//
// When ctx ends, Run interrupts the program, and kills its process tree after a grace period.
func (g *Group) Run(ctx context.Context, program Program, stdio []*os.File) (exitCode int, err error) {
	pid, exited, err := g.startProgram(program, stdio)
	CloseFiles(stdio)
	if err != nil {
		return -1, err
	}
	defer g.recordSession(pid)
	select {
	case exitCode = <-exited:
		return exitCode, nil
	case <-ctx.Done():
		return interruptCommand(pid, exited)
	}
}

// startProgram writes the record first, so that no process ever exists without it.
func (g *Group) startProgram(program Program, stdio []*os.File) (int, <-chan int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return 0, nil, ErrClosed
	}
	executable := program.Args[0]
	if g.marker != 0 {
		program = g.marker.applyTo(program)
	}
	if g.marker != 0 && g.known == nil {
		if err := createRecord(g.recordPath, g.marker); err != nil {
			return 0, nil, fmt.Errorf("record the job's processes: %w", err)
		}
		g.known = []identity{}
	}
	attributes := &syscall.ProcAttr{Dir: program.Dir, Env: program.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range stdio {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	pid, exited, err := getReaper().startChild(func() (pid int, err error) {
		g.onThread(func() { pid, err = syscall.ForkExec(program.Args[0], program.Args, attributes) })
		return pid, err
	})
	if err != nil {
		return 0, nil, fmt.Errorf("start %s in %s: %w", executable, program.Dir, err)
	}
	if g.marker != 0 {
		if p, alive := inspectProcess(pid, 0); alive {
			g.recordProcesses(p.identity)
		}
	}
	return pid, exited, nil
}

// recordSession records what an exited command left in its session, before the session ID can be reused.
func (g *Group) recordSession(pid int) {
	if g.marker == 0 || syscall.Kill(-pid, 0) == syscall.ESRCH {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	tree := &processTree{session: pid}
	members, err := tree.listMembers()
	if err == nil && !g.closed {
		g.recordProcesses(members...)
	}
}

// recordProcesses adds processes to the record, in case they reset the marker. The caller holds g.mu.
func (g *Group) recordProcesses(processes ...identity) {
	g.known = append(g.known, processes...)
	// The record already holds the marker, so a failure here does not justify failing the job.
	_ = appendRecord(g.recordPath, processes)
}

// interruptCommand terminates the tree of one command. What earlier commands started stays, because a later one may need it.
func interruptCommand(pid int, exited <-chan int) (exitCode int, err error) {
	tree := &processTree{session: pid}
	// The search comes first: SIGINT removes the links between parents and children.
	_, err = tree.listMembers()
	killTime := time.Now().Add(gracePeriod)
	_ = syscall.Kill(-pid, syscall.SIGINT)
	select {
	case exitCode = <-exited:
	case <-time.After(gracePeriod):
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		exitCode = <-exited
	}
	return exitCode, errors.Join(err, tree.terminateMembers(killTime))
}

// ListPIDs returns the IDs of the job's processes.
func (g *Group) ListPIDs() ([]int, error) {
	g.mu.Lock()
	tree := g.newTree()
	g.mu.Unlock()
	members, err := tree.listMembers()
	pids := make([]int, len(members))
	for i, p := range members {
		pids[i] = p.pid
	}
	return pids, err
}

func (g *Group) newTree() *processTree {
	return &processTree{marker: g.marker, known: g.known, includesChildren: true}
}

// Close terminates every process of the job and removes the record. The group starts nothing after that.
func (g *Group) Close() error { return g.shutDown(gracePeriod) }

// Kill is Close without a grace period.
func (g *Group) Kill() error { return g.shutDown(0) }

func (g *Group) shutDown(grace time.Duration) error {
	g.mu.Lock()
	g.closed = true
	tree := g.newTree()
	g.mu.Unlock()
	if !adoptsOrphans || hasChildren() {
		if err := tree.terminateMembers(time.Now().Add(grace)); err != nil {
			return err
		}
	}
	return removeRecord(g.recordPath)
}

// ReapOrphans terminates the processes that a killed supervisor left behind, and removes their record. A missing record means
// that there are none. The record stays if a process survives, so that the next worker tries again.
func ReapOrphans(recordPath string) error {
	tree, err := readRecord(recordPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the record of a job's processes: %w", err)
	}
	if err := tree.terminateMembers(time.Now().Add(gracePeriod)); err != nil {
		return err
	}
	return removeRecord(recordPath)
}
