package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// newMultiRepoHarness runs commands in the repository web, whose siblings are api and docs.
func newMultiRepoHarness(t *testing.T, files ...string) *testHarness {
	t.Helper()
	h := newHarness(t, append(files, "uses", "hello\n")...)
	h.runShell("for r in api docs; do git init -q ../$r && (cd ../$r && echo hello > name && git add . && git commit -qm base); done")
	return h
}

// multiRepoRenameMission breaks web's gate with a change in api, and fixes it in web. Nothing lands in docs.
const multiRepoRenameMission = `
repos: {api: {path: api, gate: 'true'}, web: {path: repo, gate: cmp uses $MUSTER_REPOS/api/name}, docs: docs}
tasks:
  - {task_id: rename, repo: api, run: echo greet > name}
  - {task_id: look, depends_on: rename, run: 'true'}
  - {task_id: follow, depends_on: look, run: cp $MUSTER_REPOS/api/name uses}`

func TestAPlanAcrossRepositoriesRunsAsItsGoalWould(t *testing.T) {
	t.Parallel()
	h := newMultiRepoHarness(t, ".muster.yaml", "{gate: cmp uses $MUSTER_REPOS/api/name, env: [OWN=web]}")
	h.writeFiles("../api/.muster.yaml", "{gate: test $OWN = api, env: [OWN=api]}")
	h.env = append(h.env, modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		switch {
		case r.Turn > 0:
			return modelserver.ReplyText("Done.")
		case r.HasTool("emit_task"):
			return modelserver.CallTool("emit_task", toolArgs{"task_id": "note", "instructions": []string{"Write a note"}})
		}
		return modelserver.CallTool("write_file", toolArgs{"path": "note", "content": "note"})
	}).Env("anthropic")...)
	file := h.writeMission("{goal: Take notes, repos: {api: api, web: repo}}")
	h.writeFiles("../plans/run.yaml", h.runMuster(0, "run", "-f", file, "--plan-only", "--key", "job"), "../plans/resume.yaml", h.runMuster(0, "resume"))
	for _, from := range [][]string{{"../plans/run.yaml", "--key", "job"}, {"../plans/resume.yaml"}, {file}} {
		s := h.runForStatus(0, append([]string{"run", "-f"}, from...)...)
		h.runShell("git cat-file -e " + s.Branch + ":note && git -C ../api cat-file -e " + s.Branch + ":note")
	}
}

func TestAddedTasksGoToTheCurrentRepository(t *testing.T) {
	t.Parallel()
	h := newMultiRepoHarness(t)
	id := strings.TrimSpace(h.runMuster(0, "submit", "--branch", "result", "-f", h.writeMission(multiRepoRenameMission)))
	h.writeFiles("../more.yaml", "[{task_id: each, for_each: name, run: 'cp {file} copy'}, {task_id: page, repo: DOCS, run: touch page}]",
		"../gate.yaml", "{repos: {api: {path: api, gate: 'false'}}, tasks: [{task_id: X, run: 'true'}]}")
	expectExitWithStderr(h, 2, "cannot change the mission's gate of api", "submit", "--to", id, "-f", "../gate.yaml")
	h.runShell("cd .. && ! muster submit --to " + id + " -f more.yaml && cd api && muster submit --to " + id + " -f ../more.yaml")
	h.runMuster(0, "resume")
	requireEqual(t, h.runShell("git show result:uses; git -C ../docs ls-tree --name-only result"), "greet\nname\npage")
	h.runShell("git -C ../api cat-file -e result:copy")
}

func TestMergeAcrossRepositoriesGatesTheResultsTogether(t *testing.T) {
	t.Parallel()
	h := newMultiRepoHarness(t)
	s := h.runForStatus(0, "run", "-f", h.writeMission(multiRepoRenameMission))
	h.runShell("git -C ../docs switch -q --detach && for r in api repo; do (cd ../$r && touch mine && git add mine && git commit -qm mine); done")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "Nothing landed in docs"))
	requireEqual(t, h.runShell("cat uses ../api/name"), "greet\ngreet")

	h.runMuster(0, "rollback", "--all")
	h.runShell(fmt.Sprintf("git branch -f %s $(git commit-tree -m fixup -p %[1]s %[1]s^{tree})", s.Branch))
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "commits that are not the mission's"))
	requireEqual(t, h.runShell("cat uses ../api/name"), "hello\nhello")
}

func TestMergeAcrossRepositoriesNamesTheFailingTask(t *testing.T) {
	t.Parallel()
	h := newMultiRepoHarness(t)
	h.runMuster(0, "run", "-f", h.writeMission(strings.Replace(multiRepoRenameMission, "gate: cmp", "gate: test ! -e veto -o $(cat uses) = hello && cmp", 1)))
	h.runShell("for r in api repo; do (cd ../$r && touch veto && git add veto && git commit -qm mine); done")
	expectMergeRejected(h, 1, "web: task follow fails on top of main")
	requireEqual(t, h.runShell("cat ../api/name"), "hello")
}

func TestPullRequestsAcrossRepositories(t *testing.T) {
	t.Parallel()
	h := newMultiRepoHarness(t)
	web := newGitHubServer(h)
	listPrompts := startPromptRecorder(h)
	api := web.addSiblingRepo(h, "api") // docs has no remote
	s := h.runForStatus(0, "run", "--pr", "-f", h.writeMission(multiRepoRenameMission))
	for g, expected := range map[*githubServer][2]string{api: {"`rename`", "also changes `web`"}, web: {"`follow`", "also changes `api`"}} {
		summary, body := g.getSinglePullRequest()
		requireNoError(t, checkContains(summary, "into main, draft false"))
		requireNoError(t, checkContains(body, "**landed** "+expected[0]))
		requireNoError(t, checkContains(body, expected[1]))
	}

	// Both have the number 1. One is merged, and the other is still followed.
	web.withLock(func() {
		web.pullRequests[0]["state"] = "closed"
		web.pullRequests[0]["merged"] = true
	})
	api.withLock(func() {
		api.permissions["writer"] = "write"
		api.addComment("/issues/1/comments", 7, "writer", "Add a note", nil)
	})
	p := h.startProcess("muster", "pr", "--follow", "--interval", "100ms").waitForStderr("adds 1 task")
	api.waitForPolls()
	api.withLock(func() { api.pullRequests[0]["state"] = "closed" })
	requireNoError(t, checkContains(p.expectExit(0), "of api into main is closed"))
	requireEqual(t, fmt.Sprint(h.runShell("git -C ../api ls-tree --name-only "+api.getBranchHead(s.Branch)), " ", web.getBranchHead(s.Branch), " ", len(listPrompts())), "name\npr1-note-7 "+s.Head+" 1")
}

func TestAFleetWorkerRunsAndMergesAcrossRepositories(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(nil, "worker")
	h := f.configureClient(newMultiRepoHarness(t))
	h.runMuster(0, "run", "-f", h.writeMission(multiRepoRenameMission))
	h.runShell("touch mine && git add mine && git commit -qm mine && cd ../api && muster merge")
	requireEqual(t, h.runShell("cat uses ../api/name"), "greet\ngreet")
}

// setUpRepoDependency returns a mission whose task "use" reads api.txt, which the task "make" lands in another repository.
func setUpRepoDependency(h *testHarness) string {
	h.runShell("git init -q ../lib && git -C ../lib commit -q --allow-empty -m base")
	return `repos: {app: {path: repo}, lib: {path: lib}}
tasks:
- {task_id: make, repo: lib, run: echo the new signature > api.txt}
- {task_id: use, repo: app, instructions: Use it, depends_on: make, max_attempts: 1}`
}

func TestAgentReadsTheRepositoriesThatItDependsOn(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		for i, result := range r.Results {
			if found := strings.Contains(result.Text, "the new signature"); found != (i < 3) || result.IsError == found {
				t.Errorf("unexpected result of call %d: %s", i, result.Text)
			}
		}
		if !r.Contains("`$MUSTER_REPOS/lib`") {
			t.Error("the prompt does not name the other repository")
		}
		return modelserver.ReplyInOrder(modelserver.Reply{Calls: []modelserver.Call{
			modelserver.NewCall("read_file", toolArgs{"path": "$MUSTER_REPOS/lib/api.txt"}),
			modelserver.NewCall("search", toolArgs{"path": "$MUSTER_REPOS/lib", "pattern": "signature"}),
			modelserver.NewCall("bash", toolArgs{"command": "tee used < $MUSTER_REPOS/lib/api.txt"}),
			modelserver.NewCall("read_file", toolArgs{"path": "$MUSTER_REPOS/lib/../api.txt"}),
			modelserver.NewCall("list_files", toolArgs{"path": "$MUSTER_REPOS/unknown"}),
			modelserver.NewCall("write_file", toolArgs{"path": "$MUSTER_REPOS/lib/api.txt", "content": "changed"}),
		}})(r)
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	requireNoError(t, h.runForStatus(0, "run", "-f", h.writeMission(setUpRepoDependency(h))).checkStates("use=landed/1"))
}
