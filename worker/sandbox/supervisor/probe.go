package supervisor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Probe is a command that checks its own confinement, and exits with 1 and a message if that is too permissive or too restrictive.
type Probe struct {
	// WritableDirectory must be empty.
	WritableDirectory string
	HiddenFile        string
	// WorkerEnvironment is the path of the worker's environment in /proc.
	WorkerEnvironment string
	// AllowedAddress and DeniedAddress both have a TCP listener in the worker.
	AllowedAddress, DeniedAddress string
}

const (
	probeArgument      = "--internal-sandbox-probe"
	probeArgumentCount = 7
	probeDialTimeout   = 10 * time.Second
)

// FormatArgs returns the command line that runs the probe. executable must import this package.
func (p Probe) FormatArgs(executable string) []string {
	return []string{executable, probeArgument, p.WritableDirectory, p.HiddenFile, p.WorkerEnvironment, p.AllowedAddress, p.DeniedAddress}
}

func parseProbe(args []string) Probe { return Probe{args[0], args[1], args[2], args[3], args[4]} }

func (p Probe) run() error {
	file := filepath.Join(p.WritableDirectory, "file")
	directory := filepath.Join(p.WritableDirectory, "directory")
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Mkdir(directory, 0o700)); err != nil {
		return fmt.Errorf("a command cannot write its own directory: %w", err)
	}
	if err := os.Rename(file, filepath.Join(directory, "file")); err != nil {
		return fmt.Errorf("a command cannot rename a file between directories: %w", err)
	}
	if err := dialAddress(p.AllowedAddress); err != nil {
		return fmt.Errorf("a command cannot reach the worker's proxy: %w", err)
	}
	switch {
	case canOpen(p.HiddenFile, os.O_WRONLY):
		return errors.New("a command can write outside its own directory")
	case canOpen(p.HiddenFile, os.O_RDONLY):
		return errors.New("a command can read a private file")
	case os.Chmod(p.HiddenFile, 0o400) == nil:
		return errors.New("a command can change the mode of a private file")
	case canOpen(p.WorkerEnvironment, os.O_RDONLY) && !isInPIDNamespace():
		return errors.New("a command can read the worker's environment")
	case dialAddress(p.DeniedAddress) == nil:
		return errors.New("a command can reach a service on the worker's loopback")
	}
	return nil
}

// isInPIDNamespace reports whether the supervisor is PID 1. The worker's PID may then belong to the probe itself.
func isInPIDNamespace() bool { return syscall.Getppid() == 1 }

func canOpen(path string, flag int) bool {
	file, err := os.OpenFile(path, flag, 0)
	return err == nil && file.Close() == nil
}

func dialAddress(address string) error {
	conn, err := net.DialTimeout("tcp", address, probeDialTimeout)
	if err != nil {
		return err
	}
	return conn.Close()
}
