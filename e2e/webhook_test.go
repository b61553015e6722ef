package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	signing "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/muster/muster/coordinator/webhook"
	"github.com/muster/muster/e2e/modelserver"
)

// startWebhookReceiver points the webhook of h at a server that verifies signatures, and returns a function that lists the actions received.
func startWebhookReceiver(h *testHarness) (listActions func() string) {
	const secret = "whsec_bWFkZS11cC1zZWNyZXQ="
	signer, err := signing.NewWebhook(secret)
	requireNoError(h.t, err)
	var mu sync.Mutex
	var actions []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m webhook.Message
		body, _ := io.ReadAll(r.Body)
		if err := signer.Verify(body, r.Header); err != nil || json.Unmarshal(body, &m) != nil {
			h.t.Errorf("%v: %s", err, body)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, n := range m.PendingActions {
			actions = append(actions, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", n.Kind, n.Task, n.Text, n.Evidence)))
		}
	}))
	h.t.Cleanup(server.Close)
	h.env = append(h.env, "MUSTER_WEBHOOK_URL="+server.URL, "MUSTER_WEBHOOK_SECRET="+secret)
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(slices.Sorted(slices.Values(actions)), "\n")
	}
}

func TestWebhookReceivesEachPendingActionOnceBeforeRunExits(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "old", "old")
	h.env = append(h.env, modelserver.Start(t, modelserver.ReplyInOrder(modelserver.CallTool("ask_human", toolArgs{"question": "Which port?"}))).Env("anthropic")...)
	listActions := startWebhookReceiver(h)
	h.runMuster(3, "run", "--gate", "true", "-f", h.writeMission(`
- {task_id: fine, run: echo a > a}
- {task_id: deletes, run: rm old}
- {task_id: asks, instructions: Listen}
- {task_id: poor, instructions: Listen, budget: {tokens: 10}}
- {task_id: fails, run: 'echo the-evidence; false', max_attempts: 2}`))
	first := listActions()
	for _, action := range []string{"approval deletes: ", "answer asks: Which port?", "budget poor: ", "retry fails: ", "the-evidence"} {
		requireNoError(t, checkContains(first, action))
	}
	if strings.Count(first, "retry fails") != 1 || strings.Contains(first, "fine") {
		t.Errorf("the webhook received a duplicate or unexpected action:\n%s", first)
	}
	h.runMuster(0, "reject", "deletes")
	h.runMuster(3, "resume")
	if repeated := listActions(); repeated != first {
		t.Errorf("no action is new, but the webhook received:\n%s", repeated)
	}
}

func TestWebhookReportsAPlanAndAStoppedMission(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.env = append(h.env, startSingleFileModel(t).Env("anthropic")...)
	listActions := startWebhookReceiver(h)
	h.runMuster(3, "run", "-f", h.writeMission(`{goal: Write a, require_approval: [plan]}`))
	requireNoError(t, checkContains(listActions(), "plan planner-1: "))
	h.runMuster(1, "run", "--gate", "false", "-f", h.writeMission(`{task_id: A, run: echo a > a}`))
	requireNoError(t, checkContains(listActions(), "repair : "))
}

func TestFailingWebhookAffectsNoTaskAndLeaksNoURL(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	h := newHarness(t)
	file := h.writeMission("- {task_id: A, run: 'env; false', max_attempts: 1}\n- {task_id: B, run: echo b > b}")
	for url, code := range map[string]int{server.URL + "/made-up-secret": 1, "made-up-secret": 2} {
		h.env = append(h.env, "MUSTER_WEBHOOK_URL="+url)
		p := h.startProcess("muster", "run", "-v", "-f", file)
		p.expectExit(code)
		if strings.Contains(p.waitForStderr("webhook").String(), "made-up-secret") {
			t.Errorf("the output contains the webhook URL: %s", p)
		}
	}
	requireNoError(t, h.runForStatus(0, "status").checkStates("A=failed/1", "B=landed/1"))
}
