package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestSpecExpiresWithNoWorkerAndRetryRequeuesIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h := f.configureClient(newHarness(t))
	file := h.writeMission(`
- {task_id: A, run: echo a > a, ttl: 2s}
- {task_id: B, run: cat a > b, depends_on: A}`)
	p := h.startProcess("muster", "submit", "-f", file)
	p.expectExit(1)
	p.waitForStderr("no coordinator is running")

	f.startRole(nil, "coordinator")
	h.runMuster(0, "submit", "-f", file)
	s := h.waitForStates("failed", "A=expired/0", "B=skipped")
	requireNoError(t, checkContains(s.getTask("A").Error, "no worker took it within 2s"))

	f.startRole(nil, "worker")
	h.runMuster(0, "retry", "A")
	s = h.runForStatus(0, "resume")
	requireNoError(t, s.checkStates("succeeded", "A=landed/1", "B=landed/1"))
	if actual := h.runShell("git show " + s.Branch + ":b"); actual != "a" {
		t.Errorf("file b contains %q, expected a", actual)
	}
}

func TestStatusReportsThatNoWorkerCanClaimATask(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(nil, "worker")
	h := f.configureClient(newHarness(t))
	h.runMuster(0, "submit", "-f", h.writeMission(`
- {task_id: A, instructions: Think, model: openai/some-model}
- {task_id: B, run: echo b > b}`))
	requireNoError(t, checkContains(h.waitForStates("A=ready", "B=landed").getTask("A").WaitingFor, "a key for the model openai/some-model"))
}

// A coordinator that has never seen the repository rebuilds every commit from the log.
func TestAnotherCoordinatorTakesOverAndBuildsTheSameCommits(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.startRole(nil, "coordinator")
	h := f.configureClient(newHarness(t, "CHANGELOG.md", "# Changes\n"))
	var tasks strings.Builder
	for i := range 6 {
		fmt.Fprintf(&tasks, "- {task_id: T%d, run: 'echo line%[1]d >> CHANGELOG.md; head -c 100000 /dev/urandom > big%[1]d'}\n", i)
	}
	fmt.Fprintf(&tasks, "- {task_id: last, depends_on: [T0], run: 'until test -e %s/go; do sleep 0.05; done; echo z > z'}", h.getFlagDirectory())
	h.runMuster(0, "submit", "-f", h.writeMission(tasks.String()))
	f.startRole(nil, "worker")
	f.startRole(nil, "worker")
	before := h.waitForStates("T0=landed", "T1=landed", "T2=landed", "T3=landed", "T4=landed", "T5=landed", "last=running")

	first.kill()
	f.startRole(nil, "coordinator")
	h.setFlag("go")
	s := h.runForStatus(0, "resume")
	requireNoError(t, s.checkStates("succeeded", "last=landed/1"))
	if parent := h.runShell("git rev-parse " + s.Branch + "^"); parent != before.Head {
		t.Errorf("the last task landed on %s, not on %s", parent, before.Head)
	}
	if lines := h.runShell("git show " + s.Branch + ":CHANGELOG.md | sort -u | grep -c line"); lines != "6" {
		t.Errorf("the changelog has %s of 6 lines", lines)
	}
	h.runShell("git fsck --strict")
}

func TestFleetRefusesAServerWithoutCredentials(t *testing.T) {
	t.Parallel()
	m := newHarnessWithoutRepo(t)
	server := m.startProcess("nats-server", "-js", "-sd", filepath.Join(m.dir, "state"), "-a", "127.0.0.1", "-p", "-1").waitForStderr("Server is ready")
	address := regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(server.stderr.String())[1]
	m.startProcess("muster", "coordinator", "--nats", address).waitForStderr("asks for no credentials").expectExit(1)
}
