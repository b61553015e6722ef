package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestMCPSubmitsMonitorsAndControlsAMission(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Contains("Call it widget") && r.Contains("Blue") && r.Contains("> Be brief") {
			return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "echo blue > widget"}))(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("ask_human", toolArgs{"question": "Which colour?"}))(r)
	})
	h := newHarness(t, "old", "text\n")
	h.env = append(h.env, server.Env("anthropic")...)
	c := newMCPClient(h)
	c.expectToolError("status", toolArgs{}, "no mission")
	c.expectToolError("submit", toolArgs{"mission_file": "{task_id: A, rn: ls}"}, "mission_file:1")
	started := c.callTool("submit", toolArgs{"mission_file": `
- {task_id: A, instructions: Work, max_attempts: 1}
- {task_id: B, run: rm old}`})
	question := c.waitUntilQuiescent("waiting", "A=waiting", "B=waiting").Needs[0]
	if question.Text != "Which colour?" || !strings.Contains(<-c.progress, "of 2 tasks landed") {
		t.Errorf("unexpected question or progress notification: %+v", question)
	}
	c.callTool("tell", toolArgs{"task_id": "A", "text": "Be brief"})
	c.callTool("pause", toolArgs{})
	c.expectToolError("answer", toolArgs{"task_id": "A", "version": "", "text": "Whatever it asks"}, "read it first")
	c.callTool("answer", toolArgs{"task_id": "A", "version": question.Version, "text": "Blue"})
	c.waitUntilQuiescent("paused")
	c.callTool("resume", toolArgs{})
	c.waitUntilQuiescent("A=failed")
	requireNoError(t, checkContains(c.callTool("logs", toolArgs{"task_id": "A"}).Text, "the agent changed nothing"))
	c.callTool("retry", toolArgs{"task_id": "A", "hint": "Call it widget"})
	c.waitUntilQuiescent("A=landed", "B=waiting")
	requireNoError(t, checkContains(c.callTool("diff", toolArgs{"task_id": "A"}).Text, "+blue"))

	c.expectToolError("approve", toolArgs{"task_id": "B"}, "unknown tool")
	c.expectToolError("raise_budget", toolArgs{"add": "1usd"}, "unknown tool")
	h.runMuster(0, "approve", "B")
	c.waitUntilQuiescent("succeeded")
	if files := h.runShell("git ls-tree --name-only " + started.Branch); files != "widget" {
		t.Errorf("the branch contains %q, expected widget", files)
	}
	requireNoError(t, checkContains(c.callTool("list", toolArgs{}).raw, started.ID))
	requireNoError(t, checkContains(h.runMuster(0, "events"), `through mcp "Blue"`))
	created, _, _ := strings.Cut(h.runMuster(0, "events"), "\n")
	requireNoError(t, checkContains(created, "through mcp"))
}

func TestMCPRequiresPermissionToApproveOrRaiseBudget(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "old", "text\n", ".muster.yaml", "budget: {tokens: 1000}\n")
	h.env = append(h.env, modelserver.Start(t, modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "rm old"}))).Env("anthropic")...)
	const task = "tasks: [{task_id: A, instructions: Work}]"
	c := newMCPClient(h, "--budgets", "1")
	c.expectToolError("submit", toolArgs{"mission_file": task, "budget": "1M"}, "--allow-spend")
	c.expectToolError("submit", toolArgs{"mission_file": "require_approval: []\n" + task}, "--allow-approve")
	c.expectToolError("submit", toolArgs{"mission_file": "env: [ANTHROPIC_API_KEY]\n" + task}, "--allow-secrets")
	c.callTool("submit", toolArgs{"mission_file": task})
	c.waitUntilQuiescent("waiting")
	c.expectToolError("submit", toolArgs{"mission_file": task}, "has 0.00 left")
	h.writeFiles(".muster.yaml", "budget: {tokens: 1M}\n")
	c.expectToolError("submit", toolArgs{"mission_file": task}, "--allow-spend")

	c = newMCPClient(h, "--allow-approve", "--allow-spend")
	c.callTool("raise_budget", toolArgs{"add": "1M"})
	c.waitUntilQuiescent("A=waiting")
	change := c.callTool("diff", toolArgs{"task_id": "A"})
	c.expectToolError("approve", toolArgs{"task_id": "A", "version": "another"}, "look at it again")
	c.callTool("approve", toolArgs{"task_id": "A", "version": change.Version})
	c.waitUntilQuiescent("succeeded", "A=landed")
}

func TestMCPPaginatesALargeMissionAndResumesItAfterRestart(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	var tasks strings.Builder
	fmt.Fprintf(&tasks, "- {task_id: first, run: 'until test -e %s/go; do sleep 0.05; done; false', max_attempts: 1}\n", h.getFlagDirectory())
	for i := range 4999 {
		fmt.Fprintf(&tasks, "- {task_id: T%d, run: 'true', depends_on: first}\n", i)
	}
	c := newMCPClient(h)
	c.callTool("submit", toolArgs{"mission_file": tasks.String()})
	h.waitForStates("first=running")
	if page := c.callTool("wait", toolArgs{"seconds": 1}); page.IsQuiescent || len(page.raw) > 8<<10 {
		t.Errorf("a wait that timed out returned %d bytes: %.500s", len(page.raw), page.raw)
	}
	first := c.callTool("status", toolArgs{"state": "pending"})
	if next := c.callTool("status", toolArgs{"state": "pending", "cursor": first.NextCursor}); first.Tasks[0].ID != "T0" || next.Tasks[0].ID != fmt.Sprint("T", len(first.Tasks)) {
		t.Errorf("the pages are not consecutive: %s and %s", first.raw, next.raw)
	}
	requireNoError(t, c.Close())
	h.setFlag("go")
	c = newMCPClient(h)
	c.callTool("resume", toolArgs{})
	c.waitUntilQuiescent("failed", "first=failed/2")
}

func TestMCPUsesAFleetAndOnlyItsOwnRepository(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	c := newMCPClient(f.configureClient(newHarness(t)))
	cancelled := c.callTool("submit", toolArgs{"mission_file": "{task_id: A, run: touch a}"})
	requireNoError(t, c.callTool("cancel", toolArgs{}).checkStates("cancelled"))

	f.startRole(nil, "worker")
	h := f.configureClient(newHarness(t))
	c = newMCPClient(h)
	c.expectToolError("retry", toolArgs{"mission": cancelled.ID}, "another repository")
	started := c.callTool("submit", toolArgs{"mission_file": "{task_id: A, run: touch a}"})
	c.waitUntilQuiescent("succeeded")
	h.runShell("git show " + started.Branch + ":a")
}
