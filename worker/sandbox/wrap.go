package sandbox

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// parseWrapper returns the arguments that go before each command. The first word of wrapper names the user's program,
// and the rest is its arguments in shell syntax.
func parseWrapper(wrapper string) ([]string, error) {
	name, arguments, _ := strings.Cut(strings.TrimSpace(wrapper), " ")
	if name == "" {
		return nil, errors.New("name a command after the colon")
	}
	// The program is found now. Looked up in the workspace, it would be whatever the last command put there.
	program, err := findProgram(name)
	if err != nil {
		return nil, err
	}
	script := `exec "$0" ` + arguments + ` "$@"`
	output, err := exec.Command("/bin/sh", "-n", "-c", script).CombinedOutput()
	if err != nil {
		return nil, preferOutput(output, err)
	}
	return []string{"/bin/sh", "-c", script, program}, nil
}

// findProgram returns the absolute path of a program on the worker's PATH.
func findProgram(name string) (string, error) {
	program, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(program)
}

// formatWrapperVariables lists the paths for the user's program, separated as in PATH.
func formatWrapperVariables(rules []supervisor.Rule) []string {
	return []string{
		"MUSTER_SANDBOX_WRITE=" + strings.Join(supervisor.SelectPaths(rules, writable), ":"),
		"MUSTER_SANDBOX_READ=" + strings.Join(supervisor.SelectPaths(rules, readable), ":"),
		"MUSTER_SANDBOX_PRIVATE=" + strings.Join(supervisor.SelectPaths(rules, hidden), ":"),
	}
}

// preferOutput returns what a failed command printed as an error, or err if it printed nothing.
func preferOutput(output []byte, err error) error {
	if text := bytes.TrimSpace(output); len(text) > 0 {
		return errors.New(string(text))
	}
	return err
}
