package e2e

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/e2e/redistest"
)

func TestHubRunsMissionsSubmittedToItsStateDirectory(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	hub, _ := h.startHub()
	h.startProcess("muster", "serve").waitForStderr("another muster serve").expectExit(2)
	h.runMuster(0, "submit", "-f", h.writeMission(`{task_id: A, run: echo a > a}`))
	h.waitForStates("succeeded")
	if open := h.runShell(`find "$MUSTER_HOME" -maxdepth 2 -perm -044`); open != "" {
		t.Errorf("these files are readable by other users:\n%s", open)
	}
	hub.sendSignal(syscall.SIGTERM)
	hub.expectExit(0)
	requireNoError(t, h.runForStatus(0, "status").checkStates("A=landed/1"))
}

func TestRunTakesOverFromAHubThatEnds(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		h := newHarness(t)
		hub, _ := h.startHub()
		run := h.startProcess("muster", "run", "--json", "-f", writeBlockingMission(h))
		h.waitForStates("A=landed", "B=running")
		hub.sendSignal(signal)
		run.waitForStderr("takes the mission over")
		h.setFlag("go")
		s := parseStatus(t, run.expectExit(0))
		if actual := strings.Join(h.listLandedTasks(s.Branch), " "); actual != "A B" {
			t.Errorf("after %v, the branch has %q", signal, actual)
		}
	}
}

func TestHubStartsWhileAnotherCommandOwnsTheStateDirectory(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	run := h.startProcess("muster", "run", "--json", "-f", writeBlockingMission(h))
	h.waitForStates("B=running")
	h.startHub()
	h.setFlag("go")
	requireNoError(t, parseStatus(t, run.expectExit(0)).checkStates("succeeded"))
	h.runMuster(0, "submit", "-f", h.writeMission(`{task_id: C, run: echo c > c}`))
	h.waitForStates("C=landed")
}

func TestServeRefusesBadSettings(t *testing.T) {
	t.Parallel()
	m := newHarnessWithoutRepo(t)
	for args, cause := range map[string]string{
		"--listen 127.0.0.1:0":                          "Redis",
		"--dashboard 0.0.0.0:0":                         "only on loopback",
		"--listen 4222":                                 "HOST:PORT",
		"--tls-cert a --tls-key b":                      "needs --listen",
		"--listen 127.0.0.1:0 --tls-cert a --tls-key b": "no such file",
	} {
		m.startProcess("muster", append([]string{"serve"}, strings.Fields(args)...)...).waitForStderr(cause).expectExit(2)
	}
}

func TestWorkerJoinsAHubOverTLSAndSurvivesItsRestart(t *testing.T) {
	t.Parallel()
	host := newHarnessWithoutRepo(t)
	cert, key := writeCertificate(host)
	options := []string{"--redis", redistest.Start(t), "--tls-cert", cert, "--tls-key", key, "--slots", "1", "--listen"}
	hub, hubInfo := host.startHub(append(options, "127.0.0.1:0")...)
	newHarnessWithoutRepo(t).startProcess("sh", "-c", hubInfo.Join).waitForStderr("certificate").expectExit(1)
	newHarnessWithoutRepo(t, "MUSTER_NATS_CA="+cert).startProcess("sh", "-c", "exec env "+hubInfo.Join+" --drain 0s").waitForStderr("ready for jobs")

	hub.kill()
	address, err := url.Parse(hubInfo.URL)
	requireNoError(t, err)
	if _, repeated := host.startHub(append(options, address.Host)...); repeated != hubInfo {
		t.Errorf("the hub's connection details changed from %v to %v", hubInfo, repeated)
	}
	h := newHarness(t)
	h.env = append(h.env, "MUSTER_NATS_URL="+hubInfo.URL, "MUSTER_NATS_CA="+cert)
	// The hub has one slot, so both tasks can run concurrently only if the worker has joined.
	h.runMuster(0, "submit", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: A, run: 'until test -e %[1]s/go; do sleep 0.05; done; echo a > a'}
- {task_id: B, run: 'until test -e %[1]s/go; do sleep 0.05; done; echo b > b'}`, h.getFlagDirectory())))
	h.waitForStates("A=running", "B=running")
	h.setFlag("go")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("A=landed/1", "B=landed/1"))
	requireNoError(t, checkContains(host.runMuster(0, "list", "--all"), "succeeded"))
}

func TestHubPlansAndGCRemovesOnlyTheConversationsOfUnfetchedWork(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "A", "instructions": "Write a", "affected_files": []string{"a"}}))(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "a", "content": "a"}))(r)
	})
	h := newHarness(t)
	// Only the hub has a key.
	newHarnessWithoutRepo(t, append(server.Env("anthropic"), "MUSTER_HOME="+filepath.Join(h.dir, "state"))...).startHub()
	h.runMuster(0, "submit", "Write a")
	s := h.waitForStates("succeeded", "A=landed/1")
	requireNoError(t, checkContains(h.runMuster(0, "gc", "--older-than", "0s"), "conversations  "+s.ID))
	requireNoError(t, checkContains(h.runMuster(0, "gc", "--older-than", "0s"), "Removed 0 items"))
	h.runMuster(0, "fetch")
	h.runShell("git cat-file -e " + s.Branch + ":a")
}
