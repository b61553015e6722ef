package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/redistest"
)

// isolatedFleet has one worker, with a worker's NATS permissions and no git-lfs. The worker runs only while the
// submitters' repositories and remotes are inaccessible, and keeps its state directory between runs.
type isolatedFleet struct {
	*fleet
	workers          *fleet
	operator, worker *testHarness
}

func newIsolatedFleet(t *testing.T, workerEnv ...string) *isolatedFleet {
	t.Helper()
	accounts, err := os.ReadFile("../deploy/nats/accounts.conf")
	requireNoError(t, err)
	m := newHarnessWithoutRepo(t, `MUSTER_NATS_PASSWORD="made-up-one"`, `MUSTER_NATS_WORKER_PASSWORD="made-up-two"`)
	m.writeFiles("server.conf", "listen: \"127.0.0.1:-1\"\njetstream {store_dir: data}\n"+string(accounts))
	address := getNATSAddress(m.startProcess("nats-server", "-c", "server.conf").waitForStderr("Server is ready"))
	f := &isolatedFleet{fleet: &fleet{t: t, natsURL: "nats://muster:made-up-one@" + address}, workers: &fleet{t: t, natsURL: "nats://worker:made-up-two@" + address}}
	f.startRole(nil, "coordinator")
	f.operator = f.configureClient(newHarnessWithoutRepo(t))
	f.worker = f.workers.configureClient(newHarnessWithoutRepo(t, append(workerEnv, "MUSTER_REDIS_URL="+redistest.Start(t))...))
	f.worker.runShell(`mkdir bin && printf '#!/bin/sh\nexit 127\n' > bin/git-lfs && chmod +x bin/git-lfs`)
	f.worker.env = append(f.worker.env, "PATH="+filepath.Join(f.worker.repo, "bin")+":"+os.Getenv("PATH"))
	return f
}

// submittedMission is a mission, with the harness that submitted it.
type submittedMission struct {
	*testHarness
	id, submitStderr string
}

// submitMission submits a mission on the branch "result". Its commands ignore the system git configuration.
func (f *isolatedFleet) submitMission(h *testHarness, mission string, args ...string) submittedMission {
	h.t.Helper()
	file := filepath.Join(h.dir, "mission.yaml")
	requireNoError(h.t, os.WriteFile(file, []byte("branch: result\nrequire_approval: []\nenv: [GIT_CONFIG_NOSYSTEM=1]\n"+mission), 0o644))
	p := h.startProcess("muster", append([]string{"submit", "-f", file}, args...)...)
	return submittedMission{h, strings.TrimSpace(p.expectExit(0)), p.stderr.String()}
}

// runWorker runs the worker until missions have ended.
func (f *isolatedFleet) runWorker(missions ...submittedMission) {
	f.t.Helper()
	for _, m := range missions {
		requireNoError(f.t, os.Rename(m.dir, m.dir+"-away"))
		defer func() { requireNoError(f.t, os.Rename(m.dir+"-away", m.dir)) }()
	}
	defer f.worker.startProcess("muster", "worker", "--drain", "0s", "--slots", "2").stop()
	for _, m := range missions {
		requireNoError(f.t, waitUntil(func() error {
			if s := f.operator.runForStatus(0, "status", m.id); s.State != "succeeded" && s.State != "failed" {
				return fmt.Errorf("the mission has not ended: %+v", s)
			}
			return nil
		}))
	}
}

// fetchAndExpect runs muster fetch, and checks expectedStates.
func (m submittedMission) fetchAndExpect(expectedStates ...string) missionStatus {
	m.t.Helper()
	s := m.runForStatus(0, "fetch", m.id)
	requireNoError(m.t, s.checkStates(expectedStates...))
	return s
}

// getStoredBytes returns the size of a backup, which approximates the fleet's stored data.
func (f *isolatedFleet) getStoredBytes() int64 {
	f.t.Helper()
	file := filepath.Join(f.t.TempDir(), "backup.tar.gz")
	f.operator.runMuster(0, "backup", file)
	info, err := os.Stat(file)
	requireNoError(f.t, err)
	return info.Size()
}
