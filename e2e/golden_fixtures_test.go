package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// goldenFixtures specifies how to finish the waiting mission of each stored format.
var goldenFixtures = []struct {
	name string
	// unblockCommand resolves the mission's pending action, and exitCode is that of the resume that follows.
	unblockCommand []string
	exitCode       int
	// approvedTask's change has its timestamp in the log, so its commit has the same hash in every run.
	approvedTask string
}{
	{"format1", []string{"approve", "delete"}, 0, "delete"},
	{"format2", []string{"answer", "asks", "30 seconds"}, 1, ""},
	{"format3", []string{"approve", "last"}, 0, "last"},
}

func TestGoldenFixtures(t *testing.T) {
	t.Parallel()
	for _, fixture := range goldenFixtures {
		t.Run(fixture.name, func(t *testing.T) {
			t.Parallel()
			r, missionIDs := openGoldenFixture(t, fixture.name)
			r.recordReadOnlyViews(missionIDs)
			r.expectGolden(fixture.name + "-stored")

			r.isReadOnly = false
			for _, id := range missionIDs {
				r.recordFixtureCommits(id)
			}
			r.recordCommand(0, fixture.unblockCommand...)
			final := r.runMuster(fixture.exitCode, "resume", "--slots", "1", "--json")
			status := parseStatus(t, final)
			if fixture.approvedTask != "" {
				r.markCommitsStable(status.getTask(fixture.approvedTask).Commit)
				r.recordGitLog(status.getTask(fixture.approvedTask).Commit)
			}
			// Tasks that run concurrently land in either order, so the other commits are not compared.
			r.recordJSON("muster resume", gjson.Get(final, `{state,branch,"tasks":tasks.#.{task_id,state,attempts,error}}`).Raw)
			r.appendSection("git ls-tree", r.runShell("git ls-tree -r "+status.Branch))
			r.expectGolden(fixture.name + "-resumed")
		})
	}
}

// openGoldenFixture unpacks a fixture's state directory, and returns the ids of its missions, the newest first.
func openGoldenFixture(t *testing.T, name string) (r *goldenRecorder, missionIDs []string) {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	requireNoError(t, err)
	r = newGoldenRecorder(newHarnessWithoutRepo(t, "FIXTURE="+path), questionScript)
	r.runShell(cloneFixtureCommand + " && " + unpackFixtureCommand)
	r.isReadOnly = true
	for _, id := range gjson.Get(r.runMuster(0, "list", "--json"), "#.id").Array() {
		missionIDs = append(missionIDs, id.Str)
	}
	return r, missionIDs
}

// recordReadOnlyViews records what each front end shows of a fixture, without any request that may append to its log.
func (r *goldenRecorder) recordReadOnlyViews(missionIDs []string) {
	dashboard := r.startDashboard()
	defer dashboard.process.stop()
	client := newMCPClient(r.testHarness)
	for _, id := range missionIDs {
		for _, event := range r.listStoredEvents(id) {
			r.stableText += event.Raw
		}
	}
	r.stableText += r.runMuster(0, "lessons", "list", "--json")
	r.recordCommand(0, "list")
	r.recordCommand(0, "lessons", "list")
	r.recordCommand(0, "stats")
	r.recordToolCall(client, "list", toolArgs{})
	for _, path := range []string{"/missions", "/missions?limit=1", "/inbox", "/stats"} {
		r.recordRequest(dashboard, "GET "+path, "")
	}
	for _, id := range missionIDs {
		r.recordEvents("muster events "+id, r.listPrintedEvents(id))
		r.recordMissionViews(dashboard, client, id)
	}
	requireNoError(r.t, client.Close())
}

// recordMissionViews records every view of a mission, and of its last two tasks that ran, but for their diffs.
func (r *goldenRecorder) recordMissionViews(dashboard *dashboardClient, client *mcpClient, id string) {
	status := r.recordCommand(0, "status", id)
	r.recordCommand(0, "budget", id)
	r.recordToolCall(client, "status", toolArgs{"mission": id})
	for _, suffix := range []string{"", "/tasks", "/jobs", "/errors", "/inbox"} {
		r.recordRequest(dashboard, "GET /missions/"+id+suffix, "")
	}
	tasks := gjson.Get(status, "tasks.#(attempts>0)#.task_id").Array()
	for _, task := range tasks[max(0, len(tasks)-2):] {
		path := "/missions/" + id + "/tasks/" + strings.ReplaceAll(task.Str, "/", "%2F")
		r.recordCommand(0, "logs", task.Str, "-m", id)
		r.recordRequest(dashboard, "GET "+path, "")
		r.recordRequest(dashboard, "GET "+path+"/logs", "")
		r.recordToolCall(client, "logs", toolArgs{"mission": id, "task_id": task.Str})
	}
}

// recordFixtureCommits records the commits that the binary rebuilds from a mission's log.
func (r *goldenRecorder) recordFixtureCommits(missionID string) {
	r.runShell(`rm -rf "$MUSTER_HOME/mirrors"`)
	head := r.runForStatus(0, "fetch", missionID).Head
	r.markCommitsStable(head)
	r.recordGitLog(head)
}

// markCommitsStable keeps the hashes and dates of revision and its ancestors from being normalized.
func (r *goldenRecorder) markCommitsStable(revision string) {
	r.stableText += strings.ReplaceAll(r.runShell("git log --format='%H %T %aI %cI' "+revision), "+00:00", "Z")
}
