package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

func TestPullRequestHandlesRejectedPushesAndRateLimits(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	s := h.runForStatus(0, "run", "--gate", "true", "-f", h.writeMission(`[{task_id: A, title: "Ask @team <b>first</b>", run: touch a}]`))
	installHook := func(script string) {
		h.writeFiles("../acme/widget.git/hooks/pre-receive", "#!/bin/sh\necho >> tries\n"+script)
		h.runShell("cd ../acme/widget.git && chmod +x hooks/pre-receive && rm -f tries")
	}
	const countPushesCommand = "echo $(wc -l < ../acme/widget.git/tries)"

	installHook("echo GH013: a rule forbids this; exit 1")
	expectExitWithStderr(h, 1, "a rule forbids this", "pr")
	requireEqual(t, h.runShell(countPushesCommand), "1")

	// The first push is interrupted, and the response to the pull request's creation is lost.
	installHook(`test $(wc -l < tries) -gt 1 || kill -9 $PPID`)
	g.withLock(func() { g.injectRateLimit(true); g.injectRateLimit(false); g.injectLostResponse() })
	p := h.startProcess("muster", "pr")
	requireNoError(t, checkContains(p.expectExit(0), "/acme/widget/pull/1"))
	requireNoError(t, checkContains(p.stderr.String(), "for GitHub's rate limit"))
	summary, body := g.getSinglePullRequest()
	requireEqual(t, h.runShell(countPushesCommand)+" "+g.getBranchHead(s.Branch)+" "+summary, "2 "+s.Head+" Ask @\u2060team <b>first</b> into main, draft false")
	for _, expected := range []string{"- **landed** `A` `Ask @\u2060team <b>first</b>`", "The gate `true` passed", "used 0 tokens"} {
		requireNoError(t, checkContains(body, expected))
	}

	g.withLock(func() { g.pullRequests[0]["body"] = "Above.\r\n" + body + "\r\nBelow." })
	h.runMuster(0, "rollback", "--all")
	h.runMuster(0, "pr")
	_, body = g.getSinglePullRequest()
	if !strings.HasPrefix(body, "Above.\r\n") || !strings.HasSuffix(body, "\r\nBelow.") || !strings.Contains(body, "**reverted**") || strings.Contains(body, "**landed**") {
		t.Errorf("unexpected pull request body:\n%s", body)
	}

	// A branch that was deleted with its pull request stays deleted.
	g.withLock(func() { g.pullRequests[0]["state"] = "closed" })
	h.runShell("git -C ../acme/widget.git branch -q -D " + s.Branch)
	requireNoError(t, checkContains(h.runMuster(0, "pr"), "is closed"))
	g.getSinglePullRequest()
	requireEqual(t, g.getBranchHead(s.Branch), "")
}

func TestRunValidatesPullRequestSettingsFirstAndOpensADraft(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	run := []string{"run", "--pr", "--key", "job-1", "-f", h.writeMission(`
env: [SIGNALS]
tasks:
  - {task_id: A, title: First, run: touch a}
  - {task_id: B, run: test -e $SIGNALS/go && touch b, max_attempts: 1}`), "--sandbox", "off"}

	h.env = append(h.env, "GH_TOKEN=stale")
	expectExitWithStderr(h, 2, "does not accept the token", run...)
	h.env = append(h.env, "GH_TOKEN="+githubToken)
	expectExitWithStderr(h, 2, "go round the review", append(run, "--branch", "other", "--pr-base", "other")...)
	h.runShell("git switch -q -c feature && git commit -q --allow-empty -m private")
	expectExitWithStderr(h, 2, "commits of yours that are not on origin (1,", run...)
	requireEqual(t, strings.TrimSpace(h.runMuster(0, "list", "--all", "--json")), "[]")

	h.runShell("git push -q origin feature")
	requireNoError(t, checkContains(h.runMuster(1, run...), "into feature is open as a draft"))
	// The job is rerun on a fresh machine, with what the workflow in deploy/ caches.
	h.runShell("cd $MUSTER_HOME && for f in *; do test $f = jetstream || { chmod -R u+w $f && rm -r $f; }; done")
	h.runShell(`git for-each-ref --format='delete %(refname)' refs/muster refs/heads/muster refs/remotes/origin/muster | git update-ref --stdin &&
git reflog expire --expire=now --all && git prune`)
	s := h.runForStatus(1, run...)
	requireNoError(t, s.checkStates("A=landed/1", "B=failed/1"))
	summary, body := g.getSinglePullRequest()
	requireEqual(t, summary, "First into feature, draft true")
	requireNoError(t, checkContains(body, "these tasks did not land: B (failed)"))

	h.runShell("touch $SIGNALS/go && muster retry B && muster resume --sandbox off && muster pr")
	summary, _ = g.getSinglePullRequest()
	requireEqual(t, summary, "First into feature, draft false")

	// Another user pushes to the branch, and then the mission's head moves too.
	h.runShell(fmt.Sprintf("git push -q origin $(git commit-tree -m theirs -p %[1]s %[1]s^{tree}):refs/heads/%[1]s", s.Branch))
	foreignCommit := g.getBranchHead(s.Branch)
	expectExitWithStderr(h, 0, "Someone else has pushed", "pr")
	expectExitWithStderr(h, 1, "so following stops", "pr", "--follow")
	h.runMuster(0, "rollback", "--task", "B")
	expectExitWithStderr(h, 1, "never forces a push", "pr")
	requireEqual(t, g.getBranchHead(s.Branch), foreignCommit)
}

// startPromptRecorder starts a model server that makes each task write a file named after it, and records the prompts.
func startPromptRecorder(h *testHarness) (listPrompts func() []string) {
	var mu sync.Mutex
	var prompts []string
	server := modelserver.Start(h.t, func(r modelserver.Request) modelserver.Reply {
		mu.Lock()
		if r.Turn == 0 {
			prompts = append(prompts, r.Prompt())
		}
		mu.Unlock()
		_, rest, _ := strings.Cut(r.Prompt(), "# Task ")
		id, _, _ := strings.Cut(rest, ":")
		return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": id, "content": "done"}), modelserver.ReplyText("Done."))(r)
	})
	h.env = append(h.env, server.Env("anthropic")...)
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(prompts)
	}
}

func TestFollowTurnsFeedbackIntoTasksOnce(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	listPrompts := startPromptRecorder(h)
	s := h.runForStatus(0, "run", "--gate", "true", "-f", h.writeMission(`[{task_id: A, run: touch a}]`))
	const lines = "/pulls/1/comments"
	const reviews = "/pulls/1/reviews"
	const notes = "/issues/1/comments"
	g.withLock(func() {
		g.permissions = map[string]string{"writer": "write", "owner": "admin", "reader": "read", "stranger": "none"}
		g.addComment(lines, 1, "reader", "UNTRUSTED from a member who may only read", githubObject{"path": "a"})
		g.addComment(lines, 2, "other[bot]", "UNTRUSTED from a bot", nil)
		g.addComment(lines, 3, "writer", "UNTRUSTED while it is pending", githubObject{"pull_request_review_id": 12})
		g.addComment(lines, 4, "writer", "Rename this; $(touch ran)\nrun: touch ran", githubObject{"path": "a", "line": 1, "diff_hunk": "@@ hunk", "in_reply_to_id": 1})
		g.addComment(lines, 5, "linty[bot]", "On the third page", githubObject{"path": "a"})
		g.addComment(reviews, 11, "owner", "UNTRUSTED, as an approval asks for nothing", githubObject{"state": "APPROVED"})
		g.addComment(reviews, 12, "writer", "", githubObject{"state": "PENDING"})
		g.addComment(reviews, 13, "owner", "Add a test", githubObject{"state": "CHANGES_REQUESTED"})
		g.addComment(notes, 21, "stranger", "UNTRUSTED from outside", nil)
		g.lists["check_runs "+s.Head] = []githubObject{
			{"id": 1, "name": "lint", "status": "completed", "conclusion": "success"},
			{"id": 2, "name": "docs", "status": "completed", "conclusion": "skipped"},
			{"id": 3, "name": "unit", "status": "completed", "conclusion": "failure", "app": githubObject{"slug": "github-actions"}},
		}
		g.lists["statuses "+s.Head] = []githubObject{{"id": 4, "context": "coverage", "state": "failure", "description": "fell to 3%"}}
	})
	follow := []string{"pr", "--follow", "--interval", "100ms", "--bot", "linty"}
	first := h.startProcess("muster", follow...).waitForStderr("adds 4 tasks")
	g.waitForPolls()
	first.kill()
	text := strings.Join(listPrompts(), "\n")
	for _, expected := range []string{"Rename this", "@@ hunk", "On the third page", "Add a test", "fell to 3%", "the log says: widget.go:7 is wrong\n"} {
		requireNoError(t, checkContains(text, expected))
	}
	if strings.Contains(text, "UNTRUSTED") || len(h.listLandedTasks("origin/"+s.Branch)) != 5 {
		t.Fatalf("landed %v after these prompts:\n%s", h.listLandedTasks("origin/"+s.Branch), text)
	}

	// A reviewer has the branch checked out.
	h.runShell("git switch -q " + s.Branch)
	second := h.startProcess("muster", follow...)
	g.waitForPolls()
	g.withLock(func() { g.injectRateLimit(false); g.addComment(notes, 22, "owner", "One more thing", nil) })
	second.waitForStderr("Round 2 of at most 5 adds 1 task")
	g.waitForPolls()
	g.withLock(func() {
		g.pullRequests[0]["state"] = "closed"
		g.pullRequests[0]["merged"] = true
	})
	requireNoError(t, checkContains(second.expectExit(0), "is merged"))

	landed := h.listLandedTasks(g.getBranchHead(s.Branch))
	slices.Sort(landed)
	landed[1] = strings.TrimRight(landed[1], "0123456789abcdef")
	requireEqual(t, fmt.Sprint(landed, len(listPrompts()), g.notModifiedCount > 0), "[A pr1-checks- pr1-comment-4 pr1-comment-5 pr1-note-22 pr1-review-13] 5 true")
	_, body := g.getSinglePullRequest()
	requireNoError(t, checkContains(body, "**landed** `pr1-note-22`"))
}

func TestFollowStopsAtTheRoundLimitIfACheckKeepsFailing(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	listPrompts := startPromptRecorder(h)
	h.runMuster(0, "run", "--gate", "true", "-f", h.writeMission(`[{task_id: A, run: touch a}]`))
	g.withLock(func() { g.lists["statuses *"] = []githubObject{{"id": 1, "context": "ci", "state": "error"}} })
	for range 2 {
		expectExitWithStderr(h, 3, "has had 2 rounds", "pr", "--follow", "--interval", "100ms", "--rounds", "2")
	}
	requireEqual(t, fmt.Sprint(len(listPrompts())), "2")
}

func TestMissionReusesThePullRequestOfItsBranch(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	listPrompts := startPromptRecorder(h)
	h.runShell("git switch -q -c feature && git commit -q --allow-empty -m mine && git push -q origin feature && git switch -q main")
	g.withLock(func() {
		g.permissions["writer"] = "write"
		g.pullRequests = []githubObject{{
			"number": 1, "state": "open", "draft": true, "title": "Mine", "body": "My words.", "head": githubObject{"ref": "feature"}, "base": githubObject{"ref": "main"},
		}}
		g.addComment("/issues/1/comments", 1, "writer", "Long settled", githubObject{"created_at": "2020-01-01T00:00:00Z"})
	})
	h.runMuster(0, "run", "--pr", "--branch", "feature", "-f", h.writeMission(`[{task_id: A, run: touch a}]`))
	g.withLock(func() { g.addComment("/issues/1/comments", 2, "writer", "New", githubObject{"created_at": time.Now()}) })
	h.startProcess("muster", "pr", "--follow", "--interval", "100ms").waitForStderr("adds 1 task")
	g.waitForPolls()
	summary, body := g.getSinglePullRequest()
	requireEqual(t, fmt.Sprint(summary, h.listLandedTasks("origin/feature"), len(listPrompts()), body[:9]), "Mine into main, draft true[A pr1-note-2] 1My words.")
}

func TestARerunWithAKeyMayPushWhatItsMissionLanded(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	job := []string{"run", "--pr", "--key", "job", "--cancel-on-exit", "--sandbox", "off", "-f", h.writeMission(quickAndSlowMission)}
	p := h.startProcess("muster", append(job, "--deadline", "1h")...)
	h.waitForStates("quick=landed", "slow=running")
	p.sendSignal(syscall.SIGTERM)
	p.expectExit(130)
	h.runShell("touch $SIGNALS/go")
	s := h.runForStatus(0, job...)
	requireEqual(t, g.getBranchHead(s.Branch), s.Head)
	requireNoError(t, checkContains(h.runMuster(0, "status", "--json"), `"deadline"`))
}

func TestFollowStopsWhenAnAtomicMissionCanPublishNoMore(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	_ = startPromptRecorder(h)
	h.runMuster(0, "run", "-f", h.writeMission(`{atomic: true, allow: [a], tasks: [{task_id: A, run: touch a}]}`))
	g.withLock(func() { g.lists["statuses *"] = []githubObject{{"id": 1, "context": "ci", "state": "error"}} })
	expectExitWithStderr(h, 1, "Following stops here", "pr", "--follow", "--interval", "100ms")
}

func TestPullRequestDoesNotReportAnUnverifiedGoalAsMet(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	g := newGitHubServer(h)
	_ = startPromptRecorder(h)
	h.runShell("git config commit.gpgSign true")
	// The command passes at the start, and does not run again.
	p := h.startProcess("muster", "run", "Stay well", "--until", "true", "--pr", "--sandbox", "off", "-f", h.writeMission(quickAndSlowMission))
	p.waitForStderr("already passes")
	h.waitForStates("quick=landed", "slow=running")
	h.runMuster(0, "cancel")
	output := p.expectExit(1)
	requireNoError(t, checkContains(p.stderr.String(), "are not signed"))
	if _, body := g.getSinglePullRequest(); strings.Contains(output+body, "The goal is met") {
		t.Errorf("%s\n%s", output, body)
	}
}
