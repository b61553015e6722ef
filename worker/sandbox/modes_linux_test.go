package sandbox

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/muster/muster/e2e/sandboxtest"
	"github.com/muster/muster/worker/filetree"
)

const unprivilegedID = 65534

// TestEveryLinuxModeHasTheSameGuards runs the tests named TestGuard in child processes, as a user who is not root.
func TestEveryLinuxModeHasTheSameGuards(t *testing.T) {
	directory := createSharedDirectory(t)
	executable := filepath.Join(directory, "sandbox.test")
	own, err := os.Stat("/proc/self/exe")
	if err == nil {
		err = filetree.CopyFile("/proc/self/exe", executable, own)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, variant := range []struct {
		name      string
		start     func(*exec.Cmd) error
		variables []string
	}{
		{"namespaces", (*exec.Cmd).Start, []string{modeVariable + "=namespaces"}},
		{"user namespaces denied", sandboxtest.StartWithoutUserNamespaces, []string{modeVariable + "=seccomp"}},
		{"user namespaces denied, Landlock of Linux 6.8", sandboxtest.StartWithoutUserNamespaces, []string{modeVariable + "=seccomp", oldKernelVariable + "=1"}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			t.Parallel()
			var output bytes.Buffer
			command := exec.Command(executable, "-test.run=^TestGuard", "-test.v")
			command.Dir = directory
			command.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=" + directory}, variant.variables...)
			command.Stdout = &output
			command.Stderr = &output
			if os.Geteuid() == 0 {
				command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: unprivilegedID, Gid: unprivilegedID}}
			}
			if err := variant.start(command); err != nil {
				t.Fatal(err)
			}
			if err := command.Wait(); err != nil || !bytes.Contains(output.Bytes(), []byte("--- PASS: TestGuard")) {
				t.Errorf("%v\n%s", err, &output)
			}
		})
	}
}

// createSharedDirectory returns a directory with a short path that every user can write.
func createSharedDirectory(t *testing.T) string {
	directory, err := os.MkdirTemp("/tmp", "")
	if err == nil {
		err = os.Chmod(directory, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = filetree.RemoveAll(directory) })
	return directory
}
