// Package probe asks an installed toolchain which hosts it downloads from by default.
package probe

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
	"github.com/muster/muster/worker/network/registry"
)

// outputTimeout limits the wait for a child process that keeps the output pipe open.
const outputTimeout = time.Second

// Probe is a way to detect one toolchain's default hosts: from its output, or from the connections that it makes.
type Probe struct {
	// Program is the toolchain's command.
	Program string
	// Executable is the path of Program.
	Executable string

	ecosystems []ecosystem.Name
	// supersededBy lists programs that make this probe redundant if they are installed.
	supersededBy []string
	// script is run by sh, with Executable as $0, in a temporary directory. It runs no downloaded package.
	script string
	files  map[string]string
	// parseOutput returns the URLs in the script's output. It is nil if only the connections count.
	parseOutput func(output string) []string
}

// SelectProbes returns the probes for ecosystems whose programs are in searchPath, the cheapest first.
func SelectProbes(ecosystems []ecosystem.Name, searchPath string) []Probe {
	isUsed := func(name ecosystem.Name) bool { return slices.Contains(ecosystems, name) }
	isInstalled := func(program string) bool { return registry.FindExecutable(program, searchPath) != "" }
	var selected []Probe
	for _, candidate := range probes {
		if !slices.ContainsFunc(candidate.ecosystems, isUsed) || slices.ContainsFunc(candidate.supersededBy, isInstalled) {
			continue
		}
		candidate.Executable = registry.FindExecutable(candidate.Program, searchPath)
		if candidate.Executable != "" {
			selected = append(selected, candidate)
		}
	}
	return selected
}

// Run runs the probe in directory, which also gets its caches, and returns the endpoints that it printed.
func (p Probe) Run(ctx context.Context, directory string, environment []string) ([]endpoint.Endpoint, error) {
	for name, content := range p.files {
		err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600)
		if err != nil {
			return nil, err
		}
	}
	command := exec.CommandContext(ctx, "/bin/sh", "-ec", p.script, p.Executable)
	command.Dir = directory
	command.Env = slices.Concat(environment, quietVariables, []string{"PWD=" + directory})
	for _, name := range cacheVariables {
		command.Env = append(command.Env, name+"="+filepath.Join(directory, "cache", name))
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = outputTimeout
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Program, err)
	}
	if p.parseOutput == nil {
		return nil, nil
	}
	return registry.FindEndpoints(strings.Join(p.parseOutput(string(output)), " ")), nil
}
