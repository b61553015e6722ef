package supervisor

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func newCommand(Isolation) (*exec.Cmd, error) {
	executable, err := os.Executable()
	return &exec.Cmd{Path: executable, SysProcAttr: &syscall.SysProcAttr{}}, err
}

func prepareProcess(isolation Isolation) error {
	if isolation != NoIsolation {
		return errors.ErrUnsupported
	}
	return nil
}

// confinement is empty on macOS, where each command starts behind sandbox-exec.
type confinement struct{}

func confineThread(Isolation, Spec) (*confinement, error) { return &confinement{}, nil }

func (*confinement) listen(int, func(func())) (*os.File, int, error) {
	return nil, 0, errors.ErrUnsupported
}

func (*confinement) listDenials() []string { return nil }

func (*confinement) close() error { return nil }
