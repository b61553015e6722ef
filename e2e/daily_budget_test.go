package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

// dailyStatus is the part of a command's JSON that describes the daily budget.
type dailyStatus struct {
	DailyBudget *struct {
		Tokens struct{ Budget, Used, Reserved int64 }
	} `json:"daily_budget"`
	WaitingUntil time.Time `json:"waiting_until"`
}

func (h *testHarness) runForDailyStatus(args ...string) (s dailyStatus) {
	h.t.Helper()
	requireNoError(h.t, json.Unmarshal([]byte(h.runMuster(0, append(args, "--json")...)), &s))
	return s
}

func checkWaitsForDailyBudget(s missionStatus) error {
	if s.Tokens.Reserved > 0 {
		return fmt.Errorf("mission %s has calls in flight", s.ID)
	}
	return checkContains(s.WaitingFor, "the daily budget of")
}

func TestDailyBudgetHoldsForTwelveMissionsWhenACoordinatorIsKilled(t *testing.T) {
	t.Parallel()
	const missionCount = 12
	const limit = 1_000_000
	open := make(chan struct{})
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		reply := replyIndefinitely(r)
		reply.BlockUntil = open
		return reply
	})
	f := newFleet(t)
	killed := f.startRole(nil, "coordinator")
	f.startRole(nil, "coordinator")
	f.startRole(server.Env("anthropic"), "worker", "--slots", fmt.Sprint(missionCount))
	h := f.configureClient(newHarness(t))
	h.runMuster(0, "budget", "--daily", "1M")
	file := h.writeMission(formatAgentTasks(1))
	var submissions []*process
	for range missionCount {
		submissions = append(submissions, h.startProcess("muster", "submit", "--json", "-f", file))
	}
	var ids []string
	for _, submission := range submissions {
		ids = append(ids, parseStatus(t, submission.expectExit(0)).ID)
	}
	requireNoError(t, waitUntil(func() error { return checkAtLeast(server.RequestCount(), missionCount, "requests") }))
	killed.kill()
	close(open)
	for _, id := range ids {
		requireNoError(t, waitUntil(func() error { return checkWaitsForDailyBudget(h.runForStatus(0, "status", id)) }))
	}

	s := h.runForDailyStatus("status", ids[0])
	bill := server.Bill().Total()
	counted := s.DailyBudget.Tokens.Used + s.DailyBudget.Tokens.Reserved
	t.Logf("the bill is %d, and Muster counts %d, of %d", bill, counted, limit)
	if bill > counted || counted > limit || bill < limit*8/10 {
		t.Error("expected a bill over 80% of the cap, and a count between the two")
	}
	if wait := time.Until(s.WaitingUntil); wait < 23*time.Hour || wait > 26*time.Hour {
		t.Errorf("the mission goes on in %v, expected about a day", wait)
	}
	// The waiting missions hold no slot.
	h.runForStatus(0, "run", "-f", h.writeMission("{gate: 'true', tasks: [{task_id: A, run: touch a}]}"))
}

func TestDailyBudgetCountsEarlierSpendingAndCanBeRaisedAndRemoved(t *testing.T) {
	t.Parallel()
	const turnCount = 4
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("bash") && r.Turn < turnCount {
			reply := modelserver.CallTool("bash", toolArgs{"command": fmt.Sprintf("echo %d >> turns", r.Turn)})
			reply.OutputTokens = min(r.MaxOutput, 8000)
			return reply
		}
		return modelserver.ReplyText("Done.")
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	file := h.writeMission(formatAgentTasks(1))
	requireNoError(t, checkContains(h.runMuster(0, "budget", "--daily", "show"), "no daily budget"))
	expectExitWithStderr(h, 2, "none removes it", "budget", "--daily", "0")
	expectExitWithStderr(h, 2, "takes no MISSION", "budget", "--daily", "1M", "--add", "1M")

	// One mission is deleted and one is kept before there is a cap.
	h.runForStatus(0, "run", "-f", file)
	h.runMuster(0, "gc", "--older-than", "0s")
	h.runForStatus(0, "run", "-f", file)
	earlierBill := server.Bill().Total()
	limit := earlierBill + 30_000
	if tokens := h.runForDailyStatus("budget", "--daily", fmt.Sprint(limit)).DailyBudget.Tokens; tokens.Used != earlierBill || tokens.Budget != limit {
		t.Fatalf("the daily budget is %+v, expected %d used of %d", tokens, earlierBill, limit)
	}

	run := h.startProcess("muster", "run", "--json", "-f", file).waitForStderr("waits for the daily budget")
	h.waitForStatus(checkWaitsForDailyBudget)
	if bill := server.Bill().Total(); bill == earlierBill || bill > limit {
		t.Errorf("the bill is %d, expected one between %d and %d", bill, earlierBill, limit)
	}
	requireNoError(t, checkContains(h.runMuster(0, "budget"), "Daily budget: "))
	h.runMuster(0, "budget", "--daily", "5M,100usd")
	s := parseStatus(t, run.expectExit(0))
	h.expectOutput("git show "+s.Branch+":turns | tr -d '\n'", "0123")

	backup := filepath.Join(t.TempDir(), "backup")
	h.runMuster(0, "backup", backup)
	restored := newHarnessWithoutRepo(t)
	restored.runMuster(0, "restore", backup)
	if tokens := restored.runForDailyStatus("budget").DailyBudget.Tokens; tokens.Used != server.Bill().Total() || tokens.Budget != 5_000_000 {
		t.Errorf("the restored daily budget is %+v, and the bill %d", tokens, server.Bill().Total())
	}
	requireNoError(t, checkContains(newMCPClient(h).callTool("status", toolArgs{}).raw, `"daily_budget"`))

	dashboard := h.startDashboard()
	requireNoError(t, checkContains(dashboard.expectResponse(200, "GET /daily-budget", ""), `"budget":5000000`))
	dashboard.expectResponse(409, "POST /daily-budget", `{}`)
	requireEqual(t, strings.TrimSpace(dashboard.expectResponse(200, "POST /daily-budget", `{"amount":"none"}`)), `{"daily_budget":null}`)
}
