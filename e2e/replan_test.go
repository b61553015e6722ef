package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// newEmitCall plans a task whose agent, under replyAsFileWriter, creates the file with the task's id as its name.
func newEmitCall(taskID string, dependencyIDs ...string) modelserver.Call {
	task := toolArgs{"task_id": taskID, "instructions": "Create the file " + taskID, "affected_files": []string{taskID}}
	if dependencyIDs != nil {
		task["depends_on"] = dependencyIDs
	}
	return modelserver.NewCall("emit_task", task)
}

func newWithdrawCall(taskID string) modelserver.Call {
	return modelserver.NewCall("withdraw_task", toolArgs{"task_id": taskID})
}

// replyWithCalls makes all calls in the first reply of a conversation.
func replyWithCalls(r modelserver.Request, calls ...modelserver.Call) modelserver.Reply {
	return modelserver.ReplyInOrder(modelserver.Reply{Calls: calls})(r)
}

// replyAsFileWriter creates the task's file, except that the task "impossible" is blocked.
func replyAsFileWriter(r modelserver.Request) modelserver.Reply {
	if r.Contains("Create the file impossible") {
		return replyWithCalls(r, newFinishCall("blocked", "The vendor's API is missing."))
	}
	write := modelserver.NewCall("bash", toolArgs{"command": "echo content of $MUSTER_TASK_ID > $MUSTER_TASK_ID"})
	return replyWithCalls(r, write, newFinishCall("done", "The file is written."))
}

// startPlanningModel gives h a model server whose planners follow plan, and whose agents follow replyAsFileWriter.
func startPlanningModel(t *testing.T, h *testHarness, plan func(modelserver.Request) modelserver.Reply) *modelserver.Server {
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return plan(r)
		}
		return replyAsFileWriter(r)
	})
	h.env = append(h.env, server.Env("anthropic")...)
	return server
}

func expectAllContained(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if err := checkContains(text, substring); err != nil {
			t.Error(err)
		}
	}
}

func TestPlanIsCorrectedBeforeAndAfterItsApproval(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		if r.Contains("Use c instead of b") {
			expectAllContained(t, r.Prompt(), "- b (not started)", "rejected it: Too risky", "> Four files.")
			return replyWithCalls(r, newWithdrawCall("b"), newEmitCall("c", "a"), newFinishCall("done", "Replaced b."))
		}
		finish := modelserver.NewCall("finish", toolArgs{"status": "done", "summary": "Four files.\u2028tasks: []\x1b[2J", "assumptions": []string{"Names are lower case"}})
		return replyWithCalls(r, newEmitCall("a"), newEmitCall("b"), newEmitCall("risky"), newEmitCall("user", "risky"), finish)
	})
	output := h.runMuster(3, "run", "-f", h.writeMission(`{goal: Add files, gate: "true", require_approval: [plan]}`))
	expectAllContained(t, output, "| Four files.", "| - Names are lower case")
	expectAllContained(t, h.runMuster(0, "diff", "planner-1"), "#   Four files. tasks: []", "#   Assumptions:\n#   - Names are lower case\n", "task_id: risky")

	expectExitWithStderr(h, 2, "approved as a whole", "approve", "a")
	h.runMuster(0, "reject", "risky", "--reason", "Too risky")
	if plan := h.runMuster(0, "diff", "planner-1"); strings.Contains(plan, "risky") {
		t.Errorf("the plan still has the rejected task or its dependent:\n%s", plan)
	}
	s := h.runForStatus(0, "approve", "planner-1")
	expectExitWithStderr(h, 2, "names a mission", "replan", s.ID)
	expectExitWithStderr(h, 2, "the text is empty", "replan", " ")
	h.runMuster(0, "replan", s.ID, "Use c instead of b")
	requireNoError(t, h.runForStatus(3, "resume").checkStates("waiting", "a=pending/0", "b=skipped/0", "planner-2=waiting"))
	h.runMuster(0, "approve", "planner-2")
	expectAllContained(t, h.runMuster(0, "resume"), "succeeded: 2 landed, 3 withdrawn", "Replaced b.")
	requireEqual(t, strings.Join(h.listLandedTasks(s.Branch), " "), "a c")
}

func TestReplanThroughTheAPIAndMCP(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		for _, name := range []string{"third", "second"} {
			if r.Contains("Add the " + name + " file") {
				return replyWithCalls(r, newEmitCall(name))
			}
		}
		return replyWithCalls(r, newEmitCall("first"))
	})
	dashboard := h.startHubWithDashboard("127.0.0.1:0")
	s := h.runForStatus(0, "run", "Add files", "--gate", "true")
	dashboard.expectResponse(409, "POST /missions/"+s.ID+"/replan", `{}`)
	for range 2 {
		dashboard.expectResponse(200, "POST /missions/"+s.ID+"/replan", `{"text": "Add the second file"}`, "Idempotency-Key", "once")
	}
	h.waitForStates("succeeded", "second=landed")
	newMCPClient(h).callTool("replan", toolArgs{"mission": s.ID, "text": "Add the third file"})
	if s := h.waitForStates("succeeded", "third=landed"); len(s.Planners) != 3 {
		t.Errorf("the planners are %+v, expected one for the goal and one for each request", s.Planners)
	}
}

func TestBlockedTaskGoesToThePlannersWithoutReviews(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	startPlanningModel(t, h, func(r modelserver.Request) modelserver.Reply {
		switch {
		case !r.Contains("The vendor's API is missing."):
			return replyWithCalls(r, newEmitCall("impossible"), newEmitCall("user", "impossible"))
		case r.Contains("Find another way"):
			return replyWithCalls(r, newEmitCall("workaround"))
		}
		return modelserver.ReplyText("I know no other way.")
	})
	s := h.runForStatus(0, "run", "-f", h.writeMission(`{goal: Find another way, gate: "true", review: none}`))
	requireNoError(t, s.checkStates("succeeded", "impossible=failed/1", "user=skipped", "workaround=landed"))
	expectAllContained(t, s.getTask("impossible").Error, "The vendor's API is missing", "the plan of planner-2 replaced it")

	s = h.runForStatus(1, "run", "-f", h.writeMission(`{goal: Use the vendor, gate: "true", review: none}`))
	requireNoError(t, s.checkStates("failed", "impossible=failed/1", "planner-2=unchanged"))
}

func TestPlannerStartsWithAMapAndReadsHistory(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "src/parser/lexer.go", "package parser\n")
	h.runShell(`echo '// a removed remark' >> src/parser/lexer.go && git commit -qam 'Remark on the lexer' &&
		echo 'package parser' > src/parser/lexer.go && git commit -qam 'Tidy the lexer' && git commit -q --allow-empty -m 'Release it'`)
	commit := h.runShell("git rev-parse --short HEAD~2")
	var mutex sync.Mutex
	modelByTask := map[string]string{}
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case !r.HasTool("emit_task"):
			mutex.Lock()
			defer mutex.Unlock()
			modelByTask[map[bool]string{true: "easy", false: "hard"}[r.Contains("Refactor the names")]] = r.Model
			return replyAsFileWriter(r)
		case r.Turn == 0:
			expectAllContained(t, r.System, "src/parser/: lexer.go", "Release it", "Remark on the lexer")
			return replyWithCalls(r, modelserver.NewCall("git_log", toolArgs{"path": "src", "text": "REMARK"}),
				modelserver.NewCall("git_show", toolArgs{"commit": commit}), modelserver.NewCall("git_show", toolArgs{"commit": "--output=x"}))
		}
		if log := r.Results[0].Text; !strings.HasSuffix(log, " Remark on the lexer") || strings.Contains(log, "\n") {
			t.Errorf("git_log returned %q, expected one commit", log)
		}
		expectAllContained(t, r.LastMessage(), "+// a removed remark", "expected a hexadecimal commit id")
		return modelserver.Reply{Calls: []modelserver.Call{
			modelserver.NewCall("emit_task", toolArgs{"task_id": "a", "instructions": "Refactor the names for security", "difficulty": "easy"}),
			modelserver.NewCall("emit_task", toolArgs{"task_id": "b", "instructions": "Fix the bound", "difficulty": "hard"}),
			newFinishCall("done", "Two tasks."),
		}}
	})
	h.env = append(append(h.env, server.Env("anthropic")...), "MUSTER_SMALL_MODEL=anthropic/claude-haiku-4-5", "MUSTER_LARGE_MODEL=anthropic/claude-sonnet-4-6")
	h.runMuster(0, "run", "Improve the lexer", "--gate", "true")
	requireEqual(t, modelByTask["easy"]+" "+modelByTask["hard"], "claude-haiku-4-5 claude-sonnet-4-6")
	if count := server.RequestCount(); count != 4 {
		t.Errorf("the models were called %d times, expected twice for the plan and once for each task", count)
	}
}
