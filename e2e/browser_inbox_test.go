//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestBrowserRaisesABudgetAndDecidesOnAPlan(t *testing.T) {
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case !r.HasTool("emit_task"):
			return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "mktemp made.XXXXXX"}))(r)
		case r.Contains("Add the docs too"):
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "DOCS", "instructions": "Write the docs"}))(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "CODE", "instructions": "Write the code"}))(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	dashboard := h.startHubWithDashboard("127.0.0.1:0")
	id := strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission("{goal: Add a feature, budget: {tokens: 1000}, require_approval: [plan]}")))
	b := openBrowser(t, dashboard.URL)
	b.waitForText("td", "Add a feature")
	b.navigateTo("/inbox")
	b.clickElement("article button", "Raise budget")
	b.pressKeys("5usd")
	b.clickElement("dialog button", "Raise")
	b.waitForText("dialog", "no cap in dollars")
	b.saveScreenshots("raise")
	evaluateScript[string](b, `document.querySelector('dialog input').value = '1M'`)
	b.clickElement("dialog button", "Raise")

	b.waitForText("article .file", "Write the code")
	b.saveScreenshots("plan")
	first := getJSON[apiPage](dashboard, "/inbox").Items[0]
	b.clickElement("article button", "Reject")
	b.waitForText("dialog", "with a hint")
	b.clickElement("dialog button", "Reject")
	b.clickElement("article button", "Retry")
	b.pressKeys("Add the docs too")
	b.clickElement("dialog button", "Retry")
	b.waitForText("article .file", "Write the docs")
	dashboard.expectResponse(409, "POST /missions/"+id+"/tasks/"+first.Task+"/approve", `{"version": "`+first.Version+`"}`)
	b.clickElement("article button", "Approve")
	h.waitForStates("DOCS=landed")
	dashboard.waitForResponse("/missions/"+id, `"tokens":{"budget":1001000`)
}

func TestBrowserRejectsOneTaskAndReplans(t *testing.T) {
	h := newHarness(t)
	server := startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		switch {
		case r.Contains("Add the docs too"):
			return replyWithCalls(r, newEmitCall("docs"))
		case r.Contains("The docs are missing"):
			return modelserver.ReplyText("I cannot help.")
		}
		return replyWithCalls(r, newEmitCall("code"), newEmitCall("risky"), newFinishCall("done", "Two files."))
	})
	setGoalReviewer(server, func(r modelserver.Request) modelserver.Reply {
		return modelserver.SubmitVerdict(r, "unmet", "The docs are missing <b>here</b>")
	})
	dashboard := h.startHubWithDashboard("127.0.0.1:0")
	id := strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission("{goal: Add a feature, require_approval: [plan]}")))
	h.waitForStates("planner-1=waiting")
	b := openBrowser(t, dashboard.URL)
	b.waitForText("td", "Add a feature")
	b.navigateTo("/inbox")
	b.waitForText("article", "Two files.")
	b.navigateTo("/missions/" + id + "/tasks/risky")
	b.clickElement(".drawer button", "Reject")
	b.clickElement("dialog button", "Reject")
	b.waitForText(".drawer", "withdrawn")

	h.runMuster(0, "approve", "planner-1")
	b.navigateTo("/missions/" + id + "/tasks")
	b.waitForText("details", "The docs are missing <b>here</b>")
	h.waitForStates("failed", "code=landed", "risky=skipped")
	b.clickElement("button", "Replan")
	b.pressKeys("Add the docs too")
	b.clickElement("dialog button", "Replan")
	h.waitForStates("docs=pending", "planner-3=waiting")
}

func TestBrowserShowsAMissionOverSeveralRepositories(t *testing.T) {
	h := newHarness(t, "old", "the server's\n")
	other := newHarness(t, "old", "the client's\n", "client", "")
	dashboard := h.startHubWithDashboard("127.0.0.1:0", "--gate-slots", "2")
	id := strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission(fmt.Sprintf(`
repos:
  server: {path: %s, gate: 'test ! -e api || until test -e %s/go; do sleep 0.05; done'}
  client: {path: %s, gate: test -e client}
tasks:
  - {task_id: API, title: Add the endpoint, repo: server, run: echo a > api}
  - {task_id: DROP, title: Drop the old call, repo: client, run: rm old}`, h.repo, h.getFlagDirectory(), other.repo))))
	h.waitForStates("API=queued", "DROP=waiting")
	b := openBrowser(t, dashboard.URL)
	b.waitForText("td", "Add the endpoint")
	b.navigateTo("/missions/" + id)
	b.waitForText(".heading", "server: muster/", "client: muster/")
	b.waitForText(".list-row", "in client")
	b.saveScreenshots("repos-tasks")
	b.navigateTo("/missions/" + id + "/queue")
	b.waitForText(".tab", "test -e client", "Add the endpoint", "The queue is empty")
	b.saveScreenshots("repos-queue")
	b.navigateTo("/missions/" + id + "/tasks/DROP")
	b.waitForText(".drawer article", "in client", "-the client's")
	if text := evaluateScript[string](b, `document.querySelector('.drawer').innerText`); strings.Contains(text, "Message") {
		t.Errorf("the drawer of a command task has a Message button: %s", text)
	}
	b.clickElement(".drawer button", "Approve")
	h.setFlag("go")
	b.waitForText(".heading", "succeeded")
}

func TestBrowserDisablesApproveDuringALayoutShift(t *testing.T) {
	h := newHarness(t, "a", "first\n", "b", "second\n")
	h.runMuster(3, "run", "-f", h.writeMission("[{task_id: A, run: rm a}, {task_id: B, run: rm b}]"))
	b := openBrowser(t, h.startDashboard().URL)
	b.waitForText("#connection", "Live")
	b.navigateTo("/inbox")
	b.waitForText("article", "-first", "-second", "lines in 1 file")
	if !evaluateScript[bool](b, `new Promise(done => {
		const [first, second] = document.querySelectorAll('[data-key=Approve]');
		new MutationObserver(() => first.isConnected || done(second.disabled)).observe(document.body, {childList: true, subtree: true});
		first.click();
	})`) {
		t.Error("the second Approve button was enabled during the layout shift")
	}
	b.clickElement("button:enabled", "Approve")
	b.waitForText("main", "Nothing needs you")
}

func TestBrowserRetriesOnlyTheTaskWhoseIdIsDots(t *testing.T) {
	h := newHarness(t)
	id := h.runForStatus(1, "run", "-f", h.writeMission(`[{task_id: "..", run: 'false', max_attempts: 1}, {task_id: B, run: 'false', max_attempts: 1}]`)).ID
	b := openBrowser(t, h.startDashboard().URL)
	b.waitForText("#connection", "Live")
	b.navigateTo("/missions/" + id + "/tasks/..")
	b.clickElement(".drawer article button", "Retry")
	b.clickElement("dialog button", "Retry")
	h.waitForStates("..=ready", "B=failed")
}
