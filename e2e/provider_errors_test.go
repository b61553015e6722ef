package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

func TestOutageFailsNoTaskAndLimitsRetries(t *testing.T) {
	t.Parallel()
	const slots = 8
	const outage = 20 * time.Second
	var refused atomic.Int64
	startTime := sync.OnceValue(time.Now)
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if time.Since(startTime()) < outage {
			refused.Add(1)
			return modelserver.Reply{Status: http.StatusServiceUnavailable}
		}
		return touchTaskFileScript(r)
	})
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	for range 2 {
		f.startRole(server.Env("anthropic"), "worker", "--slots", fmt.Sprint(slots/2))
	}
	h := f.configureClient(newHarness(t))
	// The outage is longer than the task timeout.
	h.runMuster(0, "submit", "-f", h.writeMission(strings.ReplaceAll(formatAgentTasks(slots), "}", ", timeout: 15s}")))
	h.waitForStatus(func(s missionStatus) error { return checkContains(s.getTask("T0").WaitingFor, "is unavailable: 503") })
	s := h.runForStatus(0, "resume")
	for i := range slots {
		requireNoError(t, s.checkStates(fmt.Sprintf("T%d=landed/1", i)))
	}
	t.Logf("the server rejected %d requests during the outage", refused.Load())
	if refused.Load() > 30 {
		t.Error("expected at most 30 requests during the outage")
	}
}

func TestFallbackModelTakesOver(t *testing.T) {
	t.Parallel()
	unavailableServer := modelserver.Start(t, func(modelserver.Request) modelserver.Reply {
		return modelserver.Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Hour}
	})
	availableServer := modelserver.Start(t, touchTaskFileScript)
	h := newHarness(t)
	h.env = append(append(h.env, unavailableServer.Env("anthropic")...), availableServer.Env("openai")...)
	s := h.runForStatus(0, "run", "-f", h.writeMission("fallback_model: openai/gpt-4.1\ntasks:\n"+formatAgentTasks(1)))
	requireNoError(t, s.checkStates("T0=landed/1"))
	expectUsageMatchesBill(t, s, availableServer)
	if unavailableServer.RequestCount() != 1 {
		t.Errorf("the model that sent Retry-After: 3600 received %d requests, expected 1", unavailableServer.RequestCount())
	}
}

func TestProxyErrorIsChargedAndTheTaskStillLands(t *testing.T) {
	t.Parallel()
	const failedRequests = 3
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Number <= failedRequests {
			return modelserver.Reply{Status: http.StatusGatewayTimeout}
		}
		if len(r.Tools) == 0 {
			return modelserver.ReplyText("pong")
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "a", "content": "a"}))(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(0, "run", "--budget", "200k", "-f", h.writeMission(formatAgentTasks(1)))
	requireNoError(t, s.checkStates("T0=landed/1"))
	if charged := s.Tokens.Used - server.Bill().Total(); charged < 8000 {
		t.Errorf("the failed requests were charged %d tokens, expected a whole reservation", charged)
	}
}

func TestStatusReportsFallbackToTheLargeModel(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if strings.Contains(r.Model, "haiku") {
			return modelserver.Reply{Status: http.StatusNotFound, Message: "No such model here."}
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "echo a > a"}))(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	h.runMuster(0, "run", "-f", h.writeMission("{task_id: A, instructions: Work}"))
	requireNoError(t, checkContains(h.runMuster(0, "status"), "sonnet-5-6: it stood in, because the small model was not available"))
}

func TestInvalidKeyStopsTheMissionAndResumeContinuesIt(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "a", "content": "a"})))
	h := newHarness(t)
	validEnv := slices.Concat(h.env, server.Env("anthropic"))
	h.env = append(slices.Clone(validEnv), "ANTHROPIC_API_KEY=sk-wrong-0123456789")
	s := h.runForStatus(1, "run", "-f", h.writeMission("{task_id: A, instructions: Write a}"))
	requireNoError(t, checkContains(s.Error, "ANTHROPIC_API_KEY"))
	if server.RequestCount() > 1 {
		t.Errorf("%d requests were sent with an invalid key, expected 1", server.RequestCount())
	}
	h.env = validEnv
	requireNoError(t, h.runForStatus(0, "resume").checkStates("A=landed"))
}
