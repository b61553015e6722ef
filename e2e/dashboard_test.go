package e2e

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestDashboardAPIRejectsInvalidRequests(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	id := h.runForStatus(0, "run", "-f", h.writeMission(`{task_id: A, run: echo a > a}`)).ID
	dashboard := h.startDashboard()
	mission := "/missions/" + id
	for _, request := range []string{"GET /missions", "GET /stream", "GET " + mission + "/tasks/A/diff", "POST " + mission + "/cancel", "GET /nothing"} {
		dashboard.expectResponse(401, request, "", "Authorization", "")
		dashboard.expectResponse(401, request, "", "Authorization", "Bearer "+strings.ToLower(dashboard.Token))
		dashboard.expectResponse(401, request+"?token="+dashboard.Token, "", "Authorization", "", "Cookie", "token="+dashboard.Token)
		for _, host := range []string{"muster.invalid", "localhost.invalid", "127.0.0.1.invalid:80"} {
			dashboard.expectResponse(403, request, "", "Host", host)
		}
		for _, origin := range []string{"http://muster.invalid", "null", "http://127.0.0.1", "https://" + dashboard.getAddress()} {
			dashboard.expectResponse(403, request, "", "Origin", origin)
		}
	}
	dashboard.expectResponse(200, "GET /missions", "", "Origin", "http://"+dashboard.getAddress())
	for _, testCase := range []struct {
		status               int
		request, body, cause string
	}{
		{404, "GET /missions/nothing", "", "no mission"},
		{404, "GET " + mission + "/tasks/Z/logs", "", "no task"},
		{404, "POST " + mission + "/tasks/Z/retry", "", "no task"},
		{404, "POST " + mission + "/approve", "", "no command"},
		{404, "GET " + mission + "/cancel", "", "has no GET"},
		{400, "GET /missions?limit=0", "", "limit"},
		{400, "GET /missions?cursor=nonsense", "", "cursor"},
		{400, "POST " + mission + "/tasks/A/approve", "{}", "version"},
		{400, "POST " + mission + "/tasks/A/retry", `{"hint": "x"}`, "unknown field"},
		{400, "POST " + mission + "/tasks/A/tell", `{"text": "x", "ttl": "soon"}`, "ttl"},
		{404, "POST " + mission + "/tasks/../retry", "", "no command"},
		{409, "POST " + mission + "/retry-all", "", "no task to retry"},
		{400, "POST " + mission + "/raise-total", `{"amount": "plenty"}`, "amount"},
		{409, "POST " + mission + "/cancel", "", "already succeeded"},
	} {
		requireNoError(t, checkContains(dashboard.expectResponse(testCase.status, testCase.request, testCase.body), testCase.cause))
	}

	h.runShell(`test -n "$(find "$MUSTER_HOME/dashboard.token" -perm 600)"`)
	for address, cause := range map[string]string{"0.0.0.0:0": "only on loopback", "8080": "HOST:PORT", dashboard.getAddress(): "is taken"} {
		h.startProcess("muster", "dashboard", "--listen", address).waitForStderr(cause).expectExit(2)
	}
	dashboard.process.sendSignal(syscall.SIGINT)
	dashboard.process.expectExit(0)
}

func TestStandaloneDashboardAppliesCommandsWithoutRunningJobs(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "old", "text\n")
	dashboard := h.startDashboard()
	mission := "/missions/" + h.runForStatus(3, "run", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: A, run: rm old}
- {task_id: B, max_attempts: 1, run: 'echo no luck; test -e %s/go && echo b > b'}
- {task_id: C, depends_on: A, run: echo c > c}`, h.getFlagDirectory()))).ID

	var paged []string
	for p := (apiPage{}); paged == nil || p.Next != ""; {
		p = getJSON[apiPage](dashboard, mission+"/tasks?limit=2&cursor="+p.Next)
		for _, item := range p.Items {
			paged = append(paged, item.Task)
		}
	}
	inbox := getJSON[apiPage](dashboard, "/inbox").Items
	diff := getJSON[struct{ Diff, Version string }](dashboard, mission+"/tasks/A/diff")
	if !slices.Equal(paged, []string{"A", "B", "C"}) || len(inbox) != 2 || inbox[0].Version != diff.Version || inbox[1].Task != "B" {
		t.Fatalf("tasks %v, inbox %v, diff %v", paged, inbox, diff)
	}
	requireNoError(t, checkContains(diff.Diff, "-text"))
	dashboard.waitForResponse(mission+"/errors", `"cause":"failed"`)
	dashboard.waitForResponse(mission+"/tasks/B/logs", "no luck")
	dashboard.waitForResponse("/fleet", `"consumers"`)

	requireNoError(t, checkContains(dashboard.expectResponse(409, "POST "+mission+"/tasks/A/approve", `{"version": "an older one"}`), "look at it again"))
	dashboard.expectResponse(200, "POST "+mission+"/tasks/A/approve", `{"version": "`+diff.Version+`"}`)
	dashboard.expectResponse(200, "POST "+mission+"/tasks/B/retry", `{"text": "Try now"}`)
	dashboard.waitForResponse(mission, `"waits_for_command":"muster resume `)
	h.setFlag("go")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("A=landed/1", "B=landed/2", "C=landed/1"))
	requireNoError(t, checkContains(h.runMuster(0, "events"), "through the dashboard"))
	dashboard.waitForResponse(mission, `"state":"succeeded"`)
	dashboard.waitForResponse("/stats", `"succeeded":3`)
}

func TestDashboardStreamsOnlyChangesAndSurvivesHubExit(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	hub := h.startHubWithDashboard("127.0.0.1:0")
	dashboard := h.startDashboard()
	h.runMuster(0, "submit", "-f", writeBlockingMission(h))
	id := h.waitForStates("A=landed", "B=running").ID
	hub.waitForResponse("/missions/"+id+"/tasks/B/logs", "waiting")

	_, stream := dashboard.sendRequest("GET /stream?mission="+id, "")
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	readUntil := func(text string) (received string) {
		for !strings.Contains(received, text) {
			if !lines.Scan() {
				t.Fatalf("the stream ended (%v) without %s: %s", lines.Err(), text, received)
			}
			if strings.HasPrefix(lines.Text(), `data: {"mission"`) {
				received += lines.Text()
			}
		}
		return received
	}
	requireNoError(t, checkContains(readUntil(`"task_id":"B"`), `"task_id":"A"`))

	hub.process.kill()
	readUntil(`"waits_for_command":"muster resume `)
	dashboard.expectResponse(200, "POST /missions/"+id+"/pause", "")
	h.setFlag("go")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("succeeded"))
	if updates := readUntil(`"state":"succeeded"`); strings.Contains(updates, `"task_id":"A"`) {
		t.Errorf("a task that did not change was sent again: %s", updates)
	}
}

func TestRunContinuesWhileDashboardIsSuspended(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) (h *testHarness, dashboard, run *process) {
		t.Parallel()
		h = newHarness(t)
		dashboard = h.startProcess("muster", "dashboard", "--listen", "127.0.0.1:0").waitForStderr("Open that link")
		run = h.startProcess("muster", h.withSignalsWritable("run", "--json", "-f", h.writeMission(slowMission))...)
		h.waitForStates("quick=landed", "slow=running")
		return h, dashboard, run
	}
	t.Run("SIGTSTP hands the server over", func(t *testing.T) {
		h, dashboard, run := start(t)
		dashboardEndpoint := h.runShell(`cat "$MUSTER_HOME/server.json"`)
		dashboard.sendSignal(syscall.SIGTSTP)
		requireNoError(t, waitUntil(func() error {
			endpoint, err := os.ReadFile(h.getStatePath("server.json"))
			if string(endpoint) == dashboardEndpoint {
				return fmt.Errorf("the dashboard still owns %s", h.getStatePath())
			}
			return err
		}))
		h.writeFiles("../signals/go", "")
		expectSlowMissionLanded(t, h, parseStatus(t, run.expectExit(0)))
	})
	t.Run("SIGSTOP makes the run wait and say why", func(t *testing.T) {
		h, dashboard, run := start(t)
		dashboard.sendSignal(syscall.SIGSTOP)
		h.writeFiles("../signals/go", "")
		run.waitForStderr("which does not answer")
		run.waitForStderr("the event log cannot be read") // the bus's retry timeout has passed
		dashboard.sendSignal(syscall.SIGCONT)
		expectSlowMissionLanded(t, h, parseStatus(t, run.expectExit(0)))
	})
}
