package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const metricsToken = "made-up-metrics-token"

var monitoredEnv = []string{"MUSTER_MONITOR=127.0.0.1:0", "MUSTER_METRICS_TOKEN=" + metricsToken}

// getMonitorEndpoint requests path from the monitoring address of p, and returns the status code, a space and the body.
func getMonitorEndpoint(p *process, path, token string) string {
	p.t.Helper()
	address := regexp.MustCompile(`address\W+([\d.:]+)`).FindStringSubmatch(p.waitForStderr("address").stderr.String())[1]
	request, err := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
	requireNoError(p.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	requireNoError(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	requireNoError(p.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func waitForMonitorResponse(p *process, path string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		requireNoError(p.t, waitUntil(func() error { return checkContains(getMonitorEndpoint(p, path, metricsToken), part) }))
	}
}

func TestHubExportsEveryMetricThatIsDeployedOrDocumented(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.env = slices.Concat(h.env, monitoredEnv, startSingleFileModel(t).Env("anthropic"))
	hub, _ := h.startHub()
	s := h.runForStatus(0, "run", "Write a", "--gate", "true")
	waitForMonitorResponse(hub, "/metrics", `muster_missions_ended_total{state="succeeded"} 1`, `muster_tasks_ended_total{state="landed"} 1`,
		`muster_missions{state="succeeded"} 1`, `muster_jobs_ended_total{kind="plan",outcome="ok"} 1`,
		`muster_worker_jobs_total{kind="attempt",outcome="ok"} 1`, `muster_worker_slots{role="planner"} 16`)
	metrics := getMonitorEndpoint(hub, "/metrics", metricsToken)

	var tokens float64
	for _, sample := range regexp.MustCompile(`(?m)^muster_model_tokens_total\S* (\S+)`).FindAllStringSubmatch(metrics, -1) {
		var n float64
		requireNoError(t, json.Unmarshal([]byte(sample[1]), &n))
		tokens += n
	}
	if tokens == 0 || int64(tokens) != s.Tokens.Used {
		t.Errorf("the metrics count %v tokens, and the mission %d", tokens, s.Tokens.Used)
	}
	if strings.Contains(metrics, s.ID) || strings.Contains(metrics, "only-task") {
		t.Errorf("a label names the mission or its task:\n%s", metrics)
	}
	for _, file := range []string{"../deploy/monitoring/alerts.yaml", "../deploy/monitoring/grafana.json", "../docs/operations.md"} {
		text, err := os.ReadFile(file)
		requireNoError(t, err)
		selectors := regexp.MustCompile(`\b(muster_\w+)(?:\{(\w+=)\\?("\w+))?`).FindAllStringSubmatch(string(text), -1)
		if len(selectors) < 10 {
			t.Errorf("%s names only %d metrics", file, len(selectors))
		}
		for _, s := range selectors {
			if !regexp.MustCompile(`(?m)^` + s[1] + `(_sum)?\b.*` + s[2] + s[3]).MatchString(metrics) {
				t.Errorf("%s names %s, which is not exported", file, s[0])
			}
		}
	}
	for _, line := range []string{`"msg":"job ended"`, `"msg":"job.ended"`} { // the worker's, and the coordinator's
		lines := strings.Split(hub.stderr.String(), "\n")
		if !slices.ContainsFunc(lines, func(l string) bool {
			var ids struct {
				Mission, Task, Trace string
				Attempt              int
			}
			return strings.Contains(l, line) && json.Unmarshal([]byte(l), &ids) == nil && ids.Mission == s.ID && ids.Task == "only-task" && ids.Attempt > 0 && len(ids.Trace) == 32
		}) {
			t.Errorf("no log line with %s has every id: %s", line, hub)
		}
	}
}

func TestEachRoleServesHealthToAnyoneAndMetricsForItsToken(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	coordinator := f.startRole(monitoredEnv, "coordinator")
	planner := f.startRole(slices.Concat(monitoredEnv, startSingleFileModel(t).Env("anthropic")), "planner")
	worker := f.startRole(monitoredEnv, "worker", "--drain", "1m")
	tokenless := f.startRole(nil, "coordinator", "--monitor", "127.0.0.1:0")
	for _, p := range []*process{coordinator, planner, worker, tokenless} {
		for _, path := range []string{"/healthz", "/readyz"} {
			if actual := getMonitorEndpoint(p, path, ""); actual != "200 ok\n" {
				t.Errorf("%s of %v: %s", path, p.cmd.Args, actual)
			}
		}
		for _, token := range []string{"", "wrong"} {
			if actual := getMonitorEndpoint(p, "/metrics", token); !strings.HasPrefix(actual, "40") {
				t.Errorf("%v did not reject the token %q: %s", p.cmd.Args, token, actual)
			}
		}
	}
	tokenless.stop()
	waitForMonitorResponse(planner, "/metrics", `muster_worker_slots{role="planner"} 16`, "muster_nats_connected 1")

	h := f.configureClient(newHarness(t))
	h.runMuster(0, "submit", "-f", writeBlockingMission(h))
	h.waitForStates("A=landed", "B=running")
	waitForMonitorResponse(coordinator, "/metrics", `muster_tasks{state="running"} 1`, `muster_jobs{kind="attempt"} 1`, "muster_log_readable 1")
	waitForMonitorResponse(worker, "/metrics", `muster_worker_slots_busy{role="worker"} 1`)

	// While it drains, the worker is healthy but not ready, so a supervisor neither routes to it nor restarts it.
	worker.sendSignal(syscall.SIGTERM)
	waitForMonitorResponse(worker, "/readyz", "503 ")
	waitForMonitorResponse(worker, "/healthz", "200 ok")
	h.setFlag("go")
	worker.expectExit(0)
}

func TestRoleIsNotReadyWithoutNATS(t *testing.T) {
	t.Parallel()
	m := newHarnessWithoutRepo(t)
	server := m.startProcess("nats-server", "-js", "-sd", "data", "-a", "127.0.0.1", "-p", "-1", "--user", "muster", "--pass", "made-up")
	f := &fleet{t: t, natsURL: "nats://muster:made-up@" + getNATSAddress(server)}
	coordinator := f.startRole(monitoredEnv, "coordinator")
	fleetEndpoint := f.configureClient(newHarnessWithoutRepo(t, "MUSTER_FLEET_TOKEN=made-up")).startProcess("muster", "fleet", "--listen", "127.0.0.1:0")
	waitForMonitorResponse(fleetEndpoint, "/readyz", "200 ok")
	server.stop()
	for _, p := range []*process{coordinator, fleetEndpoint} {
		waitForMonitorResponse(p, "/readyz", "503 ")
		waitForMonitorResponse(p, "/healthz", "200 ok")
	}
	waitForMonitorResponse(coordinator, "/metrics", "muster_nats_connected 0")
}
