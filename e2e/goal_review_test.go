package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// setGoalReviewer has script review the goal. Every change is approved.
func setGoalReviewer(server *modelserver.Server, script func(modelserver.Request) modelserver.Reply) {
	server.SetReviewer(func(r modelserver.Request) modelserver.Reply {
		if r.HasTool(modelserver.GoalReviewTool) {
			return script(r)
		}
		return modelserver.Approve(r)
	})
}

// expectGoalVerdict checks goal_verdict and findings in the status of the latest mission.
func expectGoalVerdict(h *testHarness, verdict string, findings ...string) {
	h.t.Helper()
	var actual struct {
		Verdict  string `json:"goal_verdict"`
		Findings []string
	}
	requireNoError(h.t, json.Unmarshal([]byte(h.runMuster(0, "status", "--json")), &actual))
	if actual.Verdict != verdict || !slices.Equal(actual.Findings, findings) {
		h.t.Errorf("the goal is %+v, expected %s with the findings %q", actual, verdict, findings)
	}
}

func TestFindingsAndBlockedWorkGoBackToThePlanners(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	server := startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		if !r.Contains("The docs are missing") {
			return replyWithCalls(r, newEmitCall("code"), newEmitCall("impossible"), newFinishCall("done", "Code first."))
		}
		expectAllContained(t, r.Prompt(), "- impossible (did not land)", "The vendor's API is missing.", "> The file is written.")
		return replyWithCalls(r, newEmitCall("docs"), newFinishCall("done", "Docs next."))
	})
	setGoalReviewer(server, func(r modelserver.Request) modelserver.Reply {
		expectAllContained(t, r.Prompt(), "Add code and docs", "+content of code", "Code first.", "The file is written.", "The vendor's API is missing.")
		if r.Contains("+content of docs") {
			return modelserver.SubmitVerdict(r, "met")
		}
		return modelserver.SubmitVerdict(r, "unmet", "The docs are missing")
	})
	output := h.runMuster(0, "run", "-f", h.writeMission(`{goal: Add code and docs, gate: "true", atomic: true}`))
	expectAllContained(t, output, "succeeded: 2 landed, 1 withdrawn", "The goal is met")
	expectGoalVerdict(h, "met")
	expectUsageMatchesBill(t, h.runForStatus(0, "status"), server)
	expectAllContained(t, h.runMuster(0, "logs", "goal-review"), "The docs are missing")

	h.runMuster(0, "rollback", "--task", "docs")
	expectAllContained(t, h.runMuster(1, "resume"), "The goal may no longer be met")
	expectGoalVerdict(h, "unverified")
}

func TestUnmetGoalFailsAfterThreeRoundsUntilItIsReplanned(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	var planCount atomic.Int32
	server := startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		return replyWithCalls(r, newEmitCall(fmt.Sprint("file", planCount.Add(1))), newFinishCall("done", "One file."))
	})
	setGoalReviewer(server, func(r modelserver.Request) modelserver.Reply {
		if r.Contains("Forget the docs") {
			return modelserver.SubmitVerdict(r, "met")
		}
		return modelserver.SubmitVerdict(r, "unmet", "The docs are missing", "So is \x1b[2Jthe changelog")
	})
	output := h.runMuster(1, "run", "Add code and docs", "--gate", "true")
	expectAllContained(t, output, "failed: 3 landed", "not met after round 3", "- The docs are missing", "muster replan")
	if strings.Contains(output, "\x1b") {
		t.Errorf("a finding reached the terminal unescaped: %q", output)
	}
	expectGoalVerdict(h, "unmet", "The docs are missing", "So is \x1b[2Jthe changelog")
	reviewCount := server.ReviewCount()
	h.runMuster(1, "resume")
	if planCount.Load() != 3 || server.ReviewCount() != reviewCount {
		t.Errorf("resume made model calls, or the planners ran %d times, expected 3", planCount.Load())
	}
	h.runMuster(0, "replan", "Forget the docs")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("succeeded", "file4=landed"))
}

func TestGoalWithoutATaskNeedsAVerdict(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	server := startPlanningModel(t, h, func(modelserver.Request) modelserver.Reply { return modelserver.ReplyText("There is nothing to do.") })
	setGoalReviewer(server, func(modelserver.Request) modelserver.Reply { return modelserver.ReplyText("The goal is met.") })
	expectAllContained(t, h.runMuster(1, "run", "Keep it as it is", "--gate", "true"), "the review of the goal gave no verdict", "muster resume")
	setGoalReviewer(server, modelserver.Approve)
	expectAllContained(t, h.runMuster(0, "resume"), "The goal is met", "There is nothing to do.")
}

func TestGoalReviewWaitsForBudget(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	server := startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		return replyWithCalls(r, newFinishCall("done", "The given task is enough."))
	})
	mission := `{goal: Add numbers, gate: "true", budget: {tokens: 30000}, tasks: [{task_id: A, run: seq 15000 > numbers}]}`
	expectAllContained(t, h.runMuster(3, "run", "-f", h.writeMission(mission)), "the review of the goal needs more budget")
	h.runMuster(0, "budget", "--add", "1M")
	expectUsageMatchesBill(t, h.runForStatus(0, "resume"), server)
}

func TestGoalReviewCoversALargeDiffInSeveralRepositories(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	other := newHarness(t, "existing", "the client's\n")
	server := startPlanningModel(t, h, func(modelserver.Request) modelserver.Reply { return modelserver.ReplyText("Nothing to add.") })
	setGoalReviewer(server, func(r modelserver.Request) modelserver.Reply {
		switch {
		case !r.Contains("+last line"):
			return modelserver.SubmitVerdict(r, "met")
		case r.Turn == 0:
			return replyWithCalls(r, modelserver.NewCall("search", toolArgs{"pattern": "client's|last line"}), modelserver.NewCall("read_file", toolArgs{"path": "server/huge", "limit": 1}))
		}
		expectAllContained(t, r.Prompt(), "b/server/z", "server/huge", "The diff has 3 parts")
		expectAllContained(t, r.LastMessage(), "client/existing:1:", "server/z:1:", "1\t1\n")
		return modelserver.SubmitVerdict(r, "unmet", "The last line is wrong")
	})
	h.runMuster(1, "run", "-f", h.writeMission(fmt.Sprintf(`
goal: Add numbers
gate: "true"
repos: {server: {path: %s}, client: {path: %s}}
tasks:
  - {task_id: A, repo: client, run: seq 40000 > numbers}
  - {task_id: B, repo: server, run: seq 300000 > huge; echo last line > z}`, h.repo, other.repo)))
	expectGoalVerdict(h, "unmet", "The last line is wrong")
}

func TestGoalNeedsItsReviewersKeyBeforeAnythingIsSpent(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	server := startSingleFileModel(t)
	h.env = append(h.env, server.Env("anthropic")...)
	expectExitWithStderr(h, 2, "OPENAI_API_KEY", "run", "-f", h.writeMission(`{goal: Add a file, gate: "true", review: openai/gpt-4.1}`))
	if count := server.RequestCount(); count > 0 {
		t.Errorf("the planner made %d model calls, expected none", count)
	}
}
