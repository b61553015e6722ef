package seccomp

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Config describes what a job may access.
type Config struct {
	// WritablePaths are absolute paths without symlinks. Under them, the job may change modes, owners and timestamps,
	// and connect to Unix sockets.
	WritablePaths []string
	// OpenNetwork allows TCP and UDP traffic to any address. Unix sockets remain restricted.
	OpenNetwork bool
	// LandlockABI is the version of the caller's ruleset, which must handle every file access right and scope of that
	// version. The filter covers what the version lacks.
	LandlockABI int
}

// Monitor serves the seccomp notifications of one job. Its methods are safe for concurrent use.
type Monitor struct {
	config  Config
	network *network

	mutex  sync.Mutex
	server *server
	closed bool
}

// NewMonitor returns a Monitor that restricts nothing until RestrictThread is called.
func NewMonitor(config Config) *Monitor {
	return &Monitor{config: config, network: newNetwork(config)}
}

// RestrictThread installs the filter on the calling thread, and starts serving its notifications on other threads. It
// can be called once. The thread must have no_new_privs, and must stay locked to its goroutine until it exits.
//
// Afterwards the thread can call syscall.ForkExec, but not with SysProcAttr.UseCgroupFD, which needs clone3.
// PR_SET_DUMPABLE has no effect on the thread, so the supervisor must clear that attribute first.
func (m *Monitor) RestrictThread() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closed || m.server != nil {
		return errors.New("the seccomp monitor is closed or already restricts a thread")
	}
	server, err := startServer(buildRules(m.config, m.network))
	if err != nil {
		return err
	}
	m.server = server
	return nil
}

// Listen returns a TCP listener that the job reaches at 127.0.0.1:port and [::1]:port. Its real port is an ephemeral
// one, which is also the visible port if port is 0. The caller closes the file.
func (m *Monitor) Listen(port int) (*os.File, error) {
	if port < 0 || port > math.MaxUint16 {
		return nil, fmt.Errorf("listen for the job: port %d is not between 0 and %d", port, math.MaxUint16)
	}
	fd, err := m.network.createListener(uint16(port))
	if err != nil {
		return nil, fmt.Errorf("listen for the job on port %d: %w", port, err)
	}
	return os.NewFile(uintptr(fd), fmt.Sprintf("job listener on port %d", port)), nil
}

// Denials returns the first distinct destinations that the job was not allowed to connect to, each as "host:port", a
// socket path or "@name". Loopback ports without a listener are omitted.
func (m *Monitor) Denials() []string {
	return m.network.getDenials()
}

// Close stops serving and releases the monitor's sockets. In any process that still has the filter, the monitored
// system calls then fail with ENOSYS.
func (m *Monitor) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closed {
		return nil
	}
	m.closed = true
	defer m.network.close()
	if m.server == nil {
		return nil
	}
	return m.server.stop()
}

// getErrno converts a handler's error to the error number that the job receives.
func getErrno(err error) unix.Errno {
	errno, found := errors.AsType[unix.Errno](err)
	if !found {
		return unix.EPERM
	}
	return errno
}
