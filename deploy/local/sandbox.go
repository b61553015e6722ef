package local

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/sandbox"
)

// openSandbox returns the sandbox of a worker, and its network service. The caller must close the sandbox.
func openSandbox(options session.RoleOptions) (*sandbox.Sandbox, *network.Service, error) {
	service, err := network.NewService(network.Options{Limit: options.NetworkLimit, StateDirectory: options.StateDirectory})
	if err != nil {
		return nil, nil, err
	}
	jobSandbox, err := sandbox.New(sandbox.Options{
		Mode: options.Sandbox, WritablePaths: options.SandboxPaths, ReadablePaths: options.SandboxReadPaths, StateDirectory: options.StateDirectory,
		ToolchainPaths: service.ListLocalPaths(),
		PrivatePaths:   append(service.SecretFiles(), os.Getenv("MUSTER_NATS_CREDS")),
		Limits:         sandbox.Limits{Memory: options.JobMemory, Disk: options.JobDisk},
	})
	return jobSandbox, service, err
}

func checkSandbox(options session.RoleOptions) []maintenance.Finding {
	const fix = "use Linux 5.19 or later with Landlock or user namespaces, or pass --sandbox wrap:COMMAND, or --sandbox off on a disposable machine"
	jobSandbox, service, err := openSandbox(options)
	if err != nil {
		return []maintenance.Finding{maintenance.NewFinding("sandbox", "", err, maintenance.LevelFault, fix)}
	}
	defer jobSandbox.Close()
	findings := []maintenance.Finding{maintenance.NewFinding("sandbox", jobSandbox.Describe(), jobSandbox.Fault(), maintenance.LevelFault, fix)}
	for _, warning := range service.Warnings() {
		findings = append(findings, maintenance.Finding{Check: "network", Level: maintenance.LevelNote, Detail: warning})
	}
	return append(findings, checkRecordedHosts(options.StateDirectory)...)
}

// checkRecordedHosts reports the registry hosts that were derived for each repository that has had a job on this machine.
func checkRecordedHosts(stateDirectory string) []maintenance.Finding {
	var findings []maintenance.Finding
	repositories, _ := os.ReadDir(filepath.Join(stateDirectory, "work")) // it does not exist before the first job
	for _, repository := range repositories {
		hosts, err := network.FormatRecordedHosts(stateDirectory, repository.Name())
		if hosts != "" || err != nil {
			detail := fmt.Sprintf("the jobs of repository %s may reach %s", repository.Name(), hosts)
			findings = append(findings, maintenance.NewFinding("network", detail, err, maintenance.LevelNote, "remove "+filepath.Join(stateDirectory, "network")))
		}
	}
	return findings
}
