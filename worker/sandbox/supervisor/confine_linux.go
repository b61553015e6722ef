package supervisor

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/worker/sandbox/seccomp"
)

// keptCapabilities are what builds use when they run as root. Others, such as CAP_SYS_ADMIN and CAP_PERFMON, would let a
// command bypass its confinement.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// firstServicePort is above the ephemeral range. In a network namespace, the worker's listeners have the same ports in
// every job, so the variables that name them do not invalidate cached test results.
const firstServicePort = 61001

// confinement is what remains of a job's restrictions outside its thread.
type confinement struct {
	// monitor is set for Seccomp isolation.
	monitor  *seccomp.Monitor
	nextPort int
}

// confineThread restricts the calling thread, which must be locked, permanently.
func confineThread(isolation Isolation, spec Spec) (*confinement, error) {
	c := &confinement{nextPort: firstServicePort}
	abi := getLandlockABI(spec.MaxLandlockABI)
	switch isolation {
	case Namespaces:
		if err := enterNamespaces(spec); err != nil {
			return nil, err
		}
		if abi < minLandlockABI {
			return c, dropPrivileges()
		}
		return c, errors.Join(dropPrivileges(), applyLandlock(abi, spec.Rules))
	case Seccomp:
		if abi < minLandlockABI {
			return nil, errors.New("Landlock is missing or too old: it needs Linux 5.19 with Landlock enabled") //nolint:staticcheck // a proper noun
		}
		rules := append(subtractHidden(spec.Rules), Rule{"/proc", Listable})
		for _, path := range seccomp.ReadableProcPaths() {
			rules = append(rules, Rule{path, Readable})
		}
		if err := errors.Join(dropPrivileges(), applyLandlock(abi, rules)); err != nil {
			return nil, err
		}
		c.monitor = seccomp.NewMonitor(seccomp.Config{WritablePaths: SelectPaths(rules, Writable), OpenNetwork: spec.OpenNetwork, LandlockABI: abi})
		return c, c.monitor.RestrictThread()
	}
	return c, nil
}

func dropPrivileges() error {
	// This also keeps root from regaining its capabilities at exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	// With no inheritable capability the ambient set is emptied, so the commands of a user who is not root have none.
	kept := [2]unix.CapUserData{{Effective: held[0].Effective & keptCapabilities, Permitted: held[0].Permitted & keptCapabilities}}
	if err := unix.Capset(&header, &kept[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}

// listen returns a listener, and the port at which the job reaches it.
func (c *confinement) listen(port int, callOnThread func(func())) (file *os.File, visiblePort int, err error) {
	if c.monitor != nil {
		return c.listenThroughMonitor(port)
	}
	for {
		visiblePort = port
		if port == 0 {
			visiblePort = c.nextPort
			c.nextPort++
		}
		callOnThread(func() { file, err = listenOnAllAddresses(visiblePort) })
		if port != 0 || !errors.Is(err, unix.EADDRINUSE) {
			return file, visiblePort, err
		}
	}
}

// listenOnAllAddresses covers 127.0.0.1 and ::1, which are all that the calling thread's network namespace has.
func listenOnAllAddresses(port int) (*os.File, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

func (c *confinement) listenThroughMonitor(port int) (*os.File, int, error) {
	file, err := c.monitor.Listen(port)
	if err != nil || port != 0 {
		return file, port, err
	}
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	defer listener.Close()
	return file, listener.Addr().(*net.TCPAddr).Port, nil
}

func (c *confinement) listDenials() []string {
	if c.monitor == nil {
		return nil
	}
	return c.monitor.Denials()
}

func (c *confinement) close() error {
	if c.monitor == nil {
		return nil
	}
	return c.monitor.Close()
}
