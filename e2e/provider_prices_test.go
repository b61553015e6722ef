package e2e

import (
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/e2e/modelserver"
)

// expectDollarsUsed compares the cost of the latest mission with the server's bill at one price for every token.
func (h *testHarness) expectDollarsUsed(server *modelserver.Server, dollarsPerMillion float64) {
	h.t.Helper()
	expected := float64(server.Bill().Total()) * dollarsPerMillion / 1e6
	if actual := gjson.Get(h.runMuster(0, "status", "--json"), "usd.used").Float(); expected == 0 || math.Abs(actual-expected) > 1e-6 {
		h.t.Errorf("the mission cost $%v, expected $%v", actual, expected)
	}
}

func TestUnknownModelIsChargedTheHighestPrice(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, touchTaskFileScript)
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	output := h.runMuster(0, "run", "--budget", "5usd", "--model", "anthropic/claude-opus-9", "-f", h.writeMission(formatAgentTasks(1)))
	requireNoError(t, checkContains(output, "anthropic/claude-opus-9, so its calls are charged at its provider's highest price"))
	bill := server.Bill()
	expected := (10*float64(bill.Input) + float64(bill.CacheRead) + 12.5*float64(bill.CacheWrite) + 50*float64(bill.Output)) / 1e6
	h.expectDollarsUsed(server, expected*1e6/float64(bill.Total()))
}

func TestSubmittersModelsFileHoldsOnAFleet(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, touchTaskFileScript)
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(server.Env("openai"), "worker")
	h := f.configureClient(newHarness(t))
	h.env = append(h.env, "MUSTER_MODELS_FILE="+filepath.Join(h.dir, "models.yaml"))
	submit := []string{"submit", "--budget", "5usd", "--model", "openai/private", "-f", h.writeMission("review: none\ntasks:\n" + formatAgentTasks(1))}

	h.writeFiles("../models.yaml", "openai/private: {price: {input: 7}}")
	requireNoError(t, checkContains(h.runShell("muster "+strings.Join(submit, " ")+" 2>&1 || true"), "price needs both input and output"))

	h.writeFiles("../models.yaml", "openai/private: {price: {input: 7, output: 7, cache_write: 7}}")
	h.runMuster(0, submit...)
	h.waitForStates("succeeded")
	h.expectDollarsUsed(server, 7)
}

func TestRefusedTaskIsNotRetried(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(modelserver.Request) modelserver.Reply {
		return modelserver.Reply{Status: http.StatusBadRequest, Code: "content_filter", Message: "This looks like malware."}
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("openai")...)
	s := h.runForStatus(1, "run", "-f", h.writeMission("{task_id: A, instructions: Work}"))
	requireNoError(t, s.checkStates("A=failed/1"))
	requireNoError(t, checkContains(s.getTask("A").Error, "refused the request: This looks like malware."))
	if server.RequestCount() != 1 {
		t.Errorf("%d requests were sent, expected 1", server.RequestCount())
	}
}

func TestRejectionOfEveryTaskStopsTheMission(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(modelserver.Request) modelserver.Reply {
		return modelserver.Reply{Status: http.StatusBadRequest, Message: "Requests need a cost center."}
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(1, "run", "--slots", "3", "--model", "anthropic/claude-sonnet-5-6", "-f", h.writeMission(formatAgentTasks(20)))
	requireNoError(t, checkContains(s.Error, "Requests need a cost center."))
	if server.RequestCount() >= 20 {
		t.Errorf("%d requests were sent, expected fewer than one for each task", server.RequestCount())
	}
}
