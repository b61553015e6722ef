package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/process"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// runSelfTest runs a probe as a job in the current mode. Its files are in the state directory, since not every file
// system can hold the upper layer of an overlay.
func (s *Sandbox) runSelfTest() (err error) {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	directory, err := s.createSelfTestDirectory()
	if err != nil {
		return err
	}
	defer filetree.RemoveAll(directory) //nolint:errcheck // it holds a few empty files
	joinPath := func(name string) string { return filepath.Join(directory, name) }
	for _, name := range []string{"own", "lower", "upper", "work"} {
		err = errors.Join(err, os.Mkdir(joinPath(name), 0o700))
	}
	if err := errors.Join(err, os.WriteFile(joinPath("secret"), nil, 0o600)); err != nil {
		return err
	}
	deniedListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer deniedListener.Close()

	grant := Grant{
		Workspace: joinPath("own"), Home: joinPath("own"), Temp: joinPath("own"), Scratch: directory, Readable: []string{executable},
		Overlays: []supervisor.Mount{{Source: joinPath("upper"), Target: "overlay", Layers: []string{joinPath("lower")}, WorkDirectory: joinPath("work")}},
	}
	job, err := s.openJob(grant, Limits{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.Close()) }()
	allowedListener, err := job.Listen(0)
	if err != nil {
		return err
	}
	defer allowedListener.Close()
	return runProbe(job, executable, supervisor.Probe{
		WritableDirectory: job.Paths.Workspace, HiddenFile: joinPath("secret"), WorkerEnvironment: fmt.Sprintf("/proc/%d/environ", os.Getpid()),
		AllowedAddress: allowedListener.Addr().String(), DeniedAddress: deniedListener.Addr().String(),
	})
}

func (s *Sandbox) createSelfTestDirectory() (string, error) {
	if err := os.MkdirAll(s.options.StateDirectory, 0o700); err != nil {
		return "", err
	}
	directory, err := os.MkdirTemp(s.options.StateDirectory, "self-test-")
	if err != nil {
		return "", err
	}
	return resolvePath(directory)
}

func runProbe(job *Job, executable string, probe supervisor.Probe) error {
	var output bytes.Buffer
	command := process.Command{Args: probe.FormatArgs(executable), Dir: job.Paths.Workspace, Stdout: &output, Stderr: &output}
	exitCode, err := job.Run(context.Background(), command)
	if err != nil || exitCode == 0 {
		return err
	}
	return preferOutput(output.Bytes(), fmt.Errorf("the probe exited with code %d", exitCode))
}
