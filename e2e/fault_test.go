package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// Both tasks start concurrently, so the second change needs a three-way merge.
const twoEditsMission = `
gate: grep -q one f || grep -q five f || grep -q 3 f
tasks:
  - {task_id: A, run: sed 1s/$/one/ f > t && mv t f && touch added}
  - {task_id: B, run: sed 5s/$/five/ f > t && mv t f}
`

func newTwoEditsHarness(t *testing.T) *testHarness { return newHarness(t, "f", "1\n2\n3\n4\n5\n") }

func expectTwoEditsLanded(h *testHarness, s missionStatus) {
	h.t.Helper()
	requireNoError(h.t, s.checkStates("succeeded", "A=landed", "B=landed"))
	landed := slices.Sorted(slices.Values(h.listLandedTasks(s.Branch)))
	if actual := h.runShell("git show " + s.Branch + ":f"); actual != "1one\n2\n3\n4\n5five" || !slices.Equal(landed, []string{"A", "B"}) {
		h.t.Errorf("landed tasks %v, file f %q; expected both edits", landed, actual)
	}
	h.runShell("git fsck --strict")
}

// installKillingGit returns a PATH variable with a git wrapper. The first time that it runs command, the wrapper kills its
// parent process. when is "before" or "after" the real git runs.
func installKillingGit(t *testing.T, command, when string) (path string, wasTriggered func() bool) {
	realGit, err := exec.LookPath("git")
	requireNoError(t, err)
	dir := t.TempDir()
	kill := "kill -9 $PPID"
	gitCommand := realGit + ` "$@"`
	if when == "after" {
		kill = gitCommand + "; " + kill
	}
	script := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *' %s '*) if mkdir %s/struck 2>/dev/null; then %s; exit 1; fi;; esac\nexec %s\n", command, dir, kill, gitCommand)
	// A child process writes the file: exec fails with ETXTBSY if a concurrent fork inherits a descriptor that is open for writing.
	requireNoError(t, exec.Command("sh", "-c", `printf %s "$1" > "$0" && chmod +x "$0"`, filepath.Join(dir, "git"), script).Run())
	return "PATH=" + dir + ":" + binaryDirectory + ":" + os.Getenv("PATH"), func() bool {
		_, err := os.Stat(filepath.Join(dir, "struck"))
		return err == nil
	}
}

// killOnRecord kills target when it publishes the first log record that contains text.
func killOnRecord(t *testing.T, url, text string, target *process) {
	conn, err := nats.Connect(url, nats.NoReconnect())
	requireNoError(t, err)
	t.Cleanup(conn.Close)
	_, err = conn.Subscribe("muster.log.*", func(msg *nats.Msg) {
		if strings.Contains(string(msg.Data), text) {
			target.sendSignal(syscall.SIGKILL)
		}
	})
	requireNoError(t, err)
	requireNoError(t, conn.Flush())
}

// The steps between producing a change and updating the branch.
var (
	recordSteps = []string{`"task.queued"`, `"purpose":"queue"`, `"task.landed"`, `"mission.succeeded"`}
	gitSteps    = []string{"ls-files", "merge-file", "pack-objects --revs --stdout --quiet --delta-base-offset --compression=1", "unpack-objects", "update-ref"}
)

func TestKillAtEachStepOfLandingInOneProcess(t *testing.T) {
	t.Parallel()
	for _, step := range gitSteps {
		for _, when := range []string{"before", "after"} {
			t.Run(when+" "+strings.Fields(step)[0], func(t *testing.T) {
				h := newTwoEditsHarness(t)
				h.runMuster(0, "submit", "-f", h.writeMission(twoEditsMission))
				path, wasTriggered := installKillingGit(t, step, when)
				h.env = append(h.env, path)
				h.runMuster(-1, "resume")
				if !wasTriggered() {
					t.Fatal("the process was not killed by the git wrapper")
				}
				expectTwoEditsLanded(h, h.runForStatus(0, "resume"))
			})
		}
	}
	for _, step := range recordSteps {
		t.Run(step, func(t *testing.T) {
			h := newTwoEditsHarness(t)
			wait := fmt.Sprintf("run: until test -e %s/go; do sleep 0.02; done; sed", h.getFlagDirectory())
			run := h.startProcess("muster", "run", "-f", h.writeMission(strings.ReplaceAll(twoEditsMission, "run: sed", wait))).waitForStderr("B started")
			var server struct{ Address, Token string }
			requireNoError(t, json.Unmarshal([]byte(h.runShell(`cat "$MUSTER_HOME/server.json"`)), &server))
			killOnRecord(t, "nats://muster:"+server.Token+"@"+server.Address, step, run)
			h.setFlag("go")
			run.expectExit(-1)
			expectTwoEditsLanded(h, h.runForStatus(0, "resume"))
		})
	}
}

func TestKillAtEachStepOfLandingInAFleet(t *testing.T) {
	t.Parallel()
	for _, step := range slices.Concat(recordSteps, gitSteps[1:3]) {
		t.Run("coordinator at "+strings.Fields(step)[0], func(t *testing.T) {
			f := newFleet(t)
			path, _ := installKillingGit(t, step, "after")
			first := f.startRole([]string{path}, "coordinator")
			killOnRecord(t, f.natsURL, step, first)
			h := f.configureClient(newTwoEditsHarness(t))
			h.runMuster(0, "submit", "-f", h.writeMission(twoEditsMission))
			f.startRole(nil, "worker")
			first.expectExit(-1)
			f.startRole(nil, "coordinator")
			s := h.runForStatus(0, "resume")
			expectTwoEditsLanded(h, s)
			requireNoError(t, s.checkStates("A=landed/1", "B=landed/1"))
		})
	}
}

func TestKilledWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]string{"with a change": "ls-files", "with a gate": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.startRole(nil, "coordinator")
			path, _ := installKillingGit(t, step, "after")
			first := f.startRole([]string{path}, "worker")
			if step == "" {
				killOnRecord(t, f.natsURL, `"purpose":"queue"`, first)
			}
			h := f.configureClient(newTwoEditsHarness(t))
			h.runMuster(0, "submit", "-f", h.writeMission(twoEditsMission))
			first.expectExit(-1)
			f.startRole(nil, "worker")
			expectTwoEditsLanded(h, h.runForStatus(0, "resume"))
		})
	}
}

func TestFrozenProcessIsFencedAfterReplacement(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"worker", "coordinator"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			suspended := map[string]*process{"coordinator": f.startRole(nil, "coordinator"), "worker": f.startRole(nil, "worker")}[role]
			h := f.configureClient(newHarness(t))
			h.runMuster(0, "submit", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: A, max_attempts: 1, affected_files: a, run: 'until test -e %s/go; do sleep 0.05; done; echo $MUSTER_ATTEMPT >> a'}
- {task_id: B, depends_on: A, run: 'until test -e %[1]s/end; do sleep 0.05; done; touch b'}`, h.getFlagDirectory())))
			h.waitForStates("A=running")
			suspended.sendSignal(syscall.SIGSTOP)
			h.setFlag("go")
			startTime := time.Now()
			f.startRole(nil, role)
			before := h.waitForStates("A=landed", "B=running")
			t.Logf("the mission continued after %s", time.Since(startTime).Round(100*time.Millisecond))

			suspended.sendSignal(syscall.SIGCONT)
			if role == "coordinator" {
				suspended.waitForStderr("taken a mission over")
			}
			h.setFlag("end")
			s := h.runForStatus(0, "resume")
			requireNoError(t, s.checkStates("B=landed/1"))
			expected := map[string]string{"worker": "2", "coordinator": "1"}[role]
			if actual := h.runShell("git show " + s.Branch + ":a"); actual != expected || s.getTask("A") != before.getTask("A") || len(h.listLandedTasks(s.Branch)) != 2 {
				t.Errorf("file a contains %q, and the task changed from %+v to %+v", actual, before.getTask("A"), s.getTask("A"))
			}
		})
	}
}

func TestWorkerDrainsWithoutConsumingAnAttempt(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	noDrainWorker := f.startRole(nil, "worker")
	h := f.configureClient(newHarness(t))
	h.runMuster(0, "submit", "-f", h.writeMission(fmt.Sprintf("{task_id: A, max_attempts: 1, run: 'until test -e %s/go; do sleep 0.05; done; touch a'}", h.getFlagDirectory())))
	h.waitForStates("A=running")
	noDrainWorker.sendSignal(syscall.SIGTERM)
	noDrainWorker.expectExit(0)

	drainingWorker := f.startRole(nil, "worker", "--drain", "10m")
	h.waitForStates("A=running/2")
	drainingWorker.sendSignal(syscall.SIGTERM)
	h.setFlag("go")
	drainingWorker.expectExit(0)
	requireNoError(t, h.runForStatus(0, "resume").checkStates("A=landed/2"))
}

func TestMalformedMessageBlocksNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	conn, err := nats.Connect(f.natsURL)
	requireNoError(t, err)
	defer conn.Close()
	for i, body := range []string{"not json", "", `{"mission": "*", "number": 2}`, `{"mission": "nosuch", "number": 3, "task": {"task_id": "A"}}`} {
		_, err := conn.Request(fmt.Sprint("muster.jobs.fleet.command.2.nosuch.", i), []byte(body), waitTimeout)
		requireNoError(t, err)
	}
	worker := f.startRole(nil, "worker", "--slots", "1")
	h := f.configureClient(newTwoEditsHarness(t))
	expectTwoEditsLanded(h, h.runForStatus(0, "run", "-f", h.writeMission(twoEditsMission)))
	worker.waitForStderr("a malformed message on the work queue was discarded")
}
