package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/e2e/modelserver"
)

// replyForGoldenMission plans one task, whose agent asks two questions and then writes a file.
func replyForGoldenMission(request modelserver.Request) modelserver.Reply {
	if request.HasTool("emit_task") {
		return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{
			"task_id": "agent", "title": "Set the timeout", "instructions": "Set the timeout", "affected_files": []string{"timeout"},
			"validation": toolArgs{"test_command": "test -s timeout"},
		}))(request)
	}
	return modelserver.ReplyInOrder(
		modelserver.CallTool("ask_human", toolArgs{"question": "How long?"}),
		modelserver.CallTool("ask_human", toolArgs{"question": "And retries?"}),
		modelserver.CallTool("write_file", toolArgs{"path": "timeout", "content": "30\n"}),
	)(request)
}

// At most one job is runnable at any point of this mission, so its events have the same order in every run.
// It has no reviews, since a review and a gate run start in either order.
func TestGoldenMission(t *testing.T) {
	t.Parallel()
	r := newGoldenRecorder(newHarness(t, "one", "1\n", "two", "2\n", "three", "3\n"), replyForGoldenMission)
	newGitHubServer(r.testHarness)
	r.maskCurrentUser()
	submitted := r.runMuster(0, "submit", "--json", "--key", "golden", "-f", r.writeMission(
		"{goal: Add a timeout, branch: result, review: none, gate: test ! -e broken, require_approval: [plan, deletions], budget: {tokens: 1M, usd: 5}}"))
	id := parseStatus(t, submitted).ID
	r.addLiteral(id, "<mission>")
	r.recordJSON("muster submit", submitted)
	r.runBaseGate()
	dashboard := r.startDashboard()
	path := "/missions/" + id
	resume := func(exitCode int) { r.runMuster(exitCode, "resume", "--slots", "1") }
	addAndRun := func(tasks string) {
		r.runMuster(0, "submit", "--to", id, "-f", r.writeMission(tasks))
		resume(3)
	}
	getVersion := func(task string) string {
		version := gjson.Get(r.runMuster(0, "status", "--json"), fmt.Sprintf("needs.#(task_id==%q).version", task)).Str
		return `"version": "` + version + `"`
	}

	resume(3)
	r.recordCommand(0, "diff", "planner-1")
	addAndRun("[{task_id: fails, run: 'echo attempt $MUSTER_ATTEMPT; false', max_attempts: 2}, {task_id: skipped, run: 'true', depends_on: fails}]")
	addAndRun("{task_id: breaks, run: touch broken, max_attempts: 1}")
	for _, file := range []string{"one", "two", "three"} {
		addAndRun(fmt.Sprintf("{task_id: %s, run: rm %[1]s}", file))
	}
	r.recordCommand(0, "approve", "planner-1")
	r.recordCommand(3, "resume", "--slots", "1")
	r.recordCommand(3, "watch")
	r.recordCommand(0, "tell", "agent", "Be brief", "--priority", "high")
	r.recordCommand(0, "answer", "agent", "30 seconds")
	resume(3)
	r.recordRequest(dashboard, "POST "+path+"/tasks/agent/tell", `{"text": "Use tabs", "ttl": "1h"}`)
	r.recordRequest(dashboard, "POST "+path+"/tasks/agent/answer", `{"text": "No", `+getVersion("agent")+`}`)
	resume(3)

	r.recordCommand(0, "diff", "one")
	r.recordRequest(dashboard, "GET "+path+"/tasks/one/diff", "")
	r.recordRequest(dashboard, "POST "+path+"/tasks/one/approve", "{"+getVersion("one")+"}")
	r.recordCommand(0, "reject", "two", "--reason", "Still in use")
	r.recordRequest(dashboard, "POST "+path+"/tasks/three/reject", `{"text": "Not yet", `+getVersion("three")+`}`)
	r.recordCommand(0, "budget", "--add", "1usd")
	r.recordRequest(dashboard, "POST "+path+"/raise-total", `{"amount": "500"}`)
	r.recordCommand(0, "pause")
	r.recordRequest(dashboard, "POST "+path+"/resume", "")
	resume(1)
	r.recordCommand(0, "rollback", "--task", "one", "--slots", "1")
	r.recordCommand(0, "fetch")
	r.recordGitLog("result")
	r.recordCommand(0, "pr")
	r.recordCommand(0, "merge")

	r.recordCommand(0, "retry", "fails", "--hint", "Try again")
	r.recordRequest(dashboard, "POST "+path+"/pause", "")
	r.recordRequest(dashboard, "POST "+path+"/tasks/breaks/retry", `{"text": "Try again"}`)
	r.recordRequest(dashboard, "POST "+path+"/retry-all", "")
	r.recordRequest(dashboard, "POST "+path+"/cancel", "")
	r.recordEvents("stored events", r.listStoredEvents(id))
	dashboard.process.stop()
	r.recordFinalViews(id)
	r.expectGolden("mission")
}

// runBaseGate runs the gate on the base commit, which would otherwise run concurrently with the planner. The hub has
// no API key, so it cannot claim the planner's job.
func (r *goldenRecorder) runBaseGate() {
	hub, _ := newHarnessWithoutRepo(r.t, "MUSTER_HOME="+r.getStatePath()).startHub()
	defer hub.stop()
	requireNoError(r.t, waitUntil(func() error { return checkContains(r.runMuster(0, "events", "--json"), `"job.ended"`) }))
}

// recordFinalViews starts new servers, which cannot have cached an earlier state of the mission.
func (r *goldenRecorder) recordFinalViews(id string) {
	dashboard := r.startDashboard()
	client := newMCPClient(r.testHarness)
	r.recordCommand(0, "list")
	r.recordMissionViews(dashboard, client, id)
	r.recordStreamEvent(dashboard, "/stream", "missions")
	r.recordStreamEvent(dashboard, "/stream?mission="+id, "mission")
	r.recordToolCall(client, "wait", toolArgs{"mission": id})
	r.recordToolCall(client, "diff", toolArgs{"mission": id, "task_id": "agent"})
}

func TestGoldenHub(t *testing.T) {
	t.Parallel()
	r := newGoldenRecorder(newHarness(t), modelserver.ReplyInOrder())
	r.recordTypes("muster run", r.runMuster(0, "run", "--json", "-f", r.writeMission("{task_id: A, run: touch a}")))
	r.recordCommandTypes("backup", "../backup.tar.gz")
	r.recordCommandTypes("gc", "--dry-run", "--older-than", "0s")
	r.recordCommandTypes("doctor", "--sandbox", "off")
	r.recordTypes("muster restore", r.runShell(`MUSTER_HOME="$PWD/../restored" muster restore ../backup.tar.gz --json`))
	standalone := r.startDashboard()
	r.recordTypes("muster dashboard", standalone.process.stdout.String())
	standalone.process.stop()

	dashboard := r.startHubWithDashboard("127.0.0.1:0", "--slots", "1")
	r.recordTypes("muster serve", dashboard.process.stdout.String())
	id := strings.TrimSpace(r.runMuster(0, "submit", "-f", r.writeMission(
		"[{task_id: A, affected_files: a, run: 'echo started; sleep 600'}, {task_id: B, depends_on: A, instructions: Work, budget: {tokens: 100}}]")))
	r.addLiteral(id, "<mission>")
	path := "/missions/" + id
	dashboard.waitForResponse(path+"/tasks/A/logs", `\nstarted`)
	r.recordRequest(dashboard, "GET "+path+"/jobs/1/output", "")
	r.recordRequest(dashboard, "POST "+path+"/tasks/B/raise", `{"amount": "500"}`)
	r.recordCommandTypes("fleet")
	r.recordTypes("GET /fleet", dashboard.expectResponse(200, "GET /fleet", ""))
	r.recordTypes("GET /missions/missing", dashboard.expectResponse(404, "GET /missions/missing", ""))
	origin := *dashboard
	origin.API = "http://" + dashboard.getAddress()
	r.recordTypes("GET /greeting", origin.expectResponse(200, "GET /greeting?challenge=1", ""))
	r.recordCommand(0, "cancel")
	r.expectGolden("hub")
}
