// Package sandbox confines the commands of a job, and scrubs their environment.
//
// A command can write only its job's directories, and read only those, the system and the user's toolchains. It has no
// network but its own loopback, on which the worker listens for it. This package decides what a job may use; package
// supervisor applies that to processes.
package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// Options are a worker's sandbox settings.
type Options struct {
	// Mode is "auto" (also if empty), "off" or "wrap:COMMAND".
	Mode string
	// WritablePaths and ReadablePaths are extra files and directories for every command.
	WritablePaths, ReadablePaths []string
	// ToolchainPaths are readable like the toolchains on PATH: if they exist, and hold no credentials.
	ToolchainPaths []string
	// StateDirectory holds the workspaces. Commands see only the parts of it that their job is granted.
	StateDirectory string
	// PrivatePaths are hidden from every command.
	PrivatePaths []string
	// Limits apply to each job. A zero field selects the default for this machine.
	Limits Limits

	// maxLandlockABI lets tests use no more of Landlock than an older kernel has.
	maxLandlockABI int
}

// Limits are in bytes.
type Limits = supervisor.Limits

// Mode is the mechanism that confines commands.
type Mode string

// The modes. The option "auto" selects the first of the first three that passes the self-test.
const (
	ModeNamespaces Mode = "namespaces"
	ModeSeccomp    Mode = "seccomp"
	ModeSeatbelt   Mode = "seatbelt"
	ModeWrap       Mode = "wrap"
	ModeOff        Mode = "off"
)

// Sandbox opens confined jobs. It is safe for concurrent use.
type Sandbox struct {
	options Options
	// ready is closed when New's self-test has set the fields below. It runs while the rest of the process starts.
	ready chan struct{}
	mode  Mode
	// userPolicy holds the rules that the options name, and defaults the rest.
	userPolicy, defaults policy
	wrapper              []string
	// rejections say why the self-test rejected each of the preferred modes.
	rejections []error
	fault      error

	mu   sync.Mutex
	idle []*supervisor.Client
}

// New checks the options and, in auto mode, selects the best mode that works on this system. The caller must call Close.
func New(options Options) (*Sandbox, error) {
	chosen, err := newChosenPolicy(options)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{options: options, userPolicy: chosen, mode: ModeOff, ready: make(chan struct{})}
	wrapper, wraps := strings.CutPrefix(options.Mode, "wrap:")
	switch {
	case wraps:
		s.mode = ModeWrap
		s.wrapper, err = parseWrapper(wrapper)
		if err != nil {
			return nil, fmt.Errorf("--sandbox %q: %w", options.Mode, err)
		}
	case options.Mode == "auto" || options.Mode == "":
		go s.selectMode(automaticModes)
		return s, nil
	case options.Mode != "off":
		return nil, fmt.Errorf("--sandbox %q: use auto, off or wrap:COMMAND", options.Mode)
	}
	close(s.ready)
	return s, nil
}

func (s *Sandbox) selectMode(candidates []Mode) {
	defer close(s.ready)
	s.defaults = newDefaultPolicy(s.userPolicy, s.options.ToolchainPaths)
	for _, s.mode = range candidates {
		err := s.runSelfTest()
		if err == nil {
			return
		}
		s.rejections = append(s.rejections, fmt.Errorf("%s: %w", s.mode, err))
		s.stopIdleSupervisors()
	}
	s.mode = ModeOff
	s.fault = fmt.Errorf("the sandbox does not work here (%s); to run a model's commands without it, pass --sandbox off", s.formatRejections())
}

func (s *Sandbox) formatRejections() string {
	return strings.ReplaceAll(errors.Join(s.rejections...).Error(), "\n", "; ")
}

// Mode returns the mode in use.
func (s *Sandbox) Mode() Mode {
	<-s.ready
	return s.mode
}

// Fault is the reason why auto mode cannot confine commands here, or is nil. With a fault, commands start unconfined, so the
// caller must refuse those that a model wrote.
func (s *Sandbox) Fault() error {
	<-s.ready
	return s.fault
}

// Describe reports which mode is in use, and what it costs.
func (s *Sandbox) Describe() string {
	switch s.Mode() {
	case ModeNamespaces:
		return "namespaces: each job has its own files, loopback and processes, and starts from your caches"
	case ModeSeccomp:
		return "seccomp, because this failed: " + s.formatRejections() + ". The limits on files and the network hold, but jobs " +
			"start without your build caches, each workspace holds a copy of the dependencies, and system calls are slower"
	case ModeSeatbelt:
		return "seatbelt: jobs share your loopback, start without your build caches, and each workspace holds a copy of the dependencies"
	case ModeWrap:
		return "wrap: your program confines the commands"
	}
	return "off: commands are not confined"
}

// acquireSupervisor returns an idle supervisor, or starts one.
func (s *Sandbox) acquireSupervisor() (*supervisor.Client, error) {
	s.mu.Lock()
	s.idle = slices.DeleteFunc(s.idle, (*supervisor.Client).HasExited)
	if last := len(s.idle) - 1; last >= 0 {
		defer s.mu.Unlock()
		client := s.idle[last]
		s.idle = s.idle[:last]
		return client, nil
	}
	s.mu.Unlock()
	switch s.mode {
	case ModeNamespaces:
		return supervisor.Start(supervisor.Namespaces)
	case ModeSeccomp:
		return supervisor.Start(supervisor.Seccomp)
	}
	return supervisor.Start(supervisor.NoIsolation)
}

func (s *Sandbox) releaseSupervisor(client *supervisor.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, client)
}

// Close stops the idle supervisor processes.
func (s *Sandbox) Close() {
	<-s.ready
	s.stopIdleSupervisors()
}

func (s *Sandbox) stopIdleSupervisors() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, client := range s.idle {
		stopping.Go(client.Shutdown)
	}
	stopping.Wait()
	s.idle = nil
}
