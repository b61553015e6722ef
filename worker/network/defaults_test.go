package network

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/worker/ecosystem"
)

// installFakeNpm puts an npm on the worker's PATH that runs script. It returns a function that counts its runs.
func (f *fixture) installFakeNpm(script string) (countRuns func() int) {
	directory := f.t.TempDir()
	logPath := filepath.Join(directory, "runs")
	writeFiles(f.t, directory, map[string]string{"npm": "#!/bin/sh\necho run >> " + logPath + "\n" + script + "\n"})
	f.variables["PATH"] = directory
	return func() int {
		content, _ := os.ReadFile(logPath)
		return strings.Count(string(content), "run")
	}
}

func configWithEcosystems(names ...ecosystem.Name) JobConfig {
	return JobConfig{Ecosystems: func() []ecosystem.Name { return names }}
}

func TestProbeRunsLazilyAndOnce(t *testing.T) {
	f := newFixture(t)
	f.addHost("registry.example.com", privateAddress, echoAuthorization)
	f.addHost("api.example.com", publicAddress, echoAuthorization)
	countRuns := f.installFakeNpm("echo https://registry.example.com/")
	service := f.newService()

	config := configWithEcosystems(ecosystem.Node)
	config.Allowed = parseAllowlist(t, "api.example.com")
	job := f.openJob(service, config)
	requireContains(t, job.getURL("https://api.example.com/"), "200 ")
	requireContains(t, job.getURL("http://localhost:1/"), "403 ")
	requireContains(t, f.openJob(service, configWithEcosystems()).getURL("http://registry.example.com/"), "403 ")
	if countRuns() != 0 {
		t.Fatal("npm ran before a Node project needed it")
	}

	requireContains(t, job.getURL("https://registry.example.com/"), "200 ")
	requireContains(t, job.getURL("https://other.example.com/"), "refused")
	requireContains(t, f.openJob(f.newService(), config).getURL("https://registry.example.com/"), "200 ")
	requireContains(t, f.openJob(service, configWithEcosystems(ecosystem.Go)).getURL("https://registry.example.com/"), "refused")
	if countRuns() != 1 {
		t.Errorf("npm ran %d times", countRuns())
	}
}

func TestCloseStopsARunningProbe(t *testing.T) {
	f := newFixture(t)
	pipePath := filepath.Join(t.TempDir(), "pipe")
	requireNoError(t, syscall.Mkfifo(pipePath, 0o600))
	f.installFakeNpm("exec /bin/sleep 60 > " + pipePath)
	job := f.openJob(f.newService(), configWithEcosystems(ecosystem.Node))
	var requests sync.WaitGroup
	requests.Go(func() { job.getURL("https://a.example.com/") })
	defer requests.Wait()
	pipe, err := os.Open(pipePath) // it returns when the probe has started
	requireNoError(t, err)
	defer pipe.Close()

	start := time.Now()
	requireNoError(t, job.Close())
	_, err = io.ReadAll(pipe) // it returns when the probe has exited
	if err != nil || time.Since(start) > 30*time.Second || len(job.Denials()) != 0 {
		t.Errorf("after %v: %v, with the denials %q", time.Since(start), err, job.Denials())
	}
}

func TestFailedProbeIsReportedAndNotStored(t *testing.T) {
	f := newFixture(t)
	countRuns := f.installFakeNpm("exit 3")
	for range 2 {
		job := f.openJob(f.newService(), configWithEcosystems(ecosystem.Node))
		requireContains(t, job.getURL("http://a.example.com/"), "403 ", "cannot learn the default hosts of npm: exit status 3")
		requireContains(t, job.getURL("http://b.example.com/"), "403 ")
	}
	if countRuns() != 2 {
		t.Errorf("npm ran %d times for two workers", countRuns())
	}
}
