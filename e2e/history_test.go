package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// createHistory makes three commits on main, a merge among them, with an annotated and a lightweight tag.
const createHistory = `echo one > a; git add -A; git commit -qm one --author 'Ann <ann@example.com>'; git tag -am release v1.0
	git switch -qc side; echo side > side; commit; git switch -q main; echo two >> a; commit; git tag light
	git merge -q --no-edit side; git branch -qd side; echo three >> a; commit
	`

// historyQueries must print the same in a workspace as in the checkout.
const historyQueries = `git log --format='%H %an %s'; git describe --always; git tag; git rev-parse --is-shallow-repository`

// Each case runs prepare after createHistory. Muster runs in dir. queries are run in addition to historyQueries.
var historyCases = []struct{ name, prepare, dir, queries string }{
	{"on main", "", ".", "git blame a; git log -p; git rev-parse main; git fsck --no-dangling"},
	{
		"on a feature branch behind main",
		"git switch -qc feature HEAD^; echo f > f; commit", ".",
		"git diff main...HEAD; git rev-parse feature; git log -p main",
	},
	{
		"clone with another default branch",
		"git branch -m stable; git clone -q . ../clone; cd ../clone; git switch -qc feature; echo f > f; commit", "../clone",
		"git symbolic-ref refs/remotes/origin/HEAD; git diff origin/HEAD...HEAD; git rev-parse stable origin/stable",
	},
	{"detached HEAD in a linked worktree", "git worktree add -q --detach ../linked HEAD^", "../linked", "git blame a; git log main"},
	{"shallow clone", "git clone -q --depth 2 file://$PWD ../clone", "../clone", "git blame a; git rev-parse origin/main"},
	{
		"blobless clone", "git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD ../clone", "../clone",
		"git diff --name-only v1.0...HEAD",
	},
	{"treeless clone", "git config uploadpack.allowFilter true; git clone -q --filter=tree:0 file://$PWD ../clone", "../clone", ""},
	{
		"SHA-256", "git init -q -b main --object-format=sha256 ../sha256; cd ../sha256\n" + createHistory, "../sha256",
		"git blame a; git log -p",
	},
}

// formatQueryMission returns a mission whose task writes the output of queries to the file answers.
func formatQueryMission(queries string) string {
	return fmt.Sprintf("tasks: [{task_id: A, run: %q}]", "(set -e; "+queries+") > answers")
}

// expectSameQueryOutput compares what the task of formatQueryMission wrote with the output of queries in the checkout.
func expectSameQueryOutput(h *testHarness, queries string) {
	h.t.Helper()
	h.runScript("(" + queries + ") > ../expected; git show result:answers | diff ../expected -")
}

func TestWorkspaceOnRemoteWorkerHasHistory(t *testing.T) {
	t.Parallel()
	f := newIsolatedFleet(t)
	var missions []submittedMission
	for _, c := range historyCases {
		h := f.configureClient(newHarness(t, "a", "a\n"))
		h.runScript(createHistory + c.prepare)
		h.repo = filepath.Join(h.repo, c.dir)
		missions = append(missions, f.submitMission(h, formatQueryMission(historyQueries+"\n"+c.queries)))
	}
	f.runWorker(missions...)
	for i, c := range historyCases {
		t.Run(c.name, func(t *testing.T) {
			m := missions[i]
			m.t = t
			m.fetchAndExpect("succeeded")
			expectSameQueryOutput(m.testHarness, historyQueries+"\n"+c.queries)
		})
	}
}

// runOnResultBranch runs a mission on a new branch named result, and expects getExitCode.
func runOnResultBranch(h *testHarness, exitCode int, mission string) {
	h.t.Helper()
	h.runShell("git update-ref -d refs/heads/result")
	h.runMuster(exitCode, "run", "--branch", "result", "-f", h.writeMission(mission))
}

func TestGateComparesWithBaseBranch(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "a\n")
	runOnResultBranch(h, 1, `gate: git diff --name-only main...HEAD | xargs -r -n1 sh -n
tasks:
  - {task_id: good, run: echo true > good.sh}
  - {task_id: bad, run: echo 'if (' > bad.sh, max_attempts: 1}`)
	h.runScript(`test "$(git diff --name-only main result)" = good.sh`)

	// The gate of muster merge sees main at its current commit.
	runOnResultBranch(h, 0, `gate: git diff --name-only main...HEAD > .git/changed && test -z "$(grep -vx b .git/changed)"
tasks: [{task_id: A, run: touch b}]`)
	h.runScript("touch later; commit")
	h.runMuster(0, "merge")
	h.runScript("test -e b")
}

func TestWorkspaceOmitsPrivateObjects(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "a\n")
	h.runScript(createHistory + `git remote add origin https://user:made-up-password@example.com/project.git
		git switch -qc private; echo SECRET-branch > p; commit; git switch -q main
		echo SECRET-stash >> a; git stash -q
		echo SECRET-staged > .env; git add .env; git rm -qf .env; git repack -adkq`)
	runOnResultBranch(h, 0, formatQueryMission("git cat-file --batch-all-objects --batch | tr -d '\\0'; git for-each-ref; cat .git/config"))
	h.runScript(`git show result:answers > ../answers; grep -aq Ann ../answers; test -z "$(grep -a 'SECRET\|made-up-password\|private' ../answers)"`)
}

// Missions on one base reuse a workspace. Each sees the refs as of its submission, even if an earlier job changed them.
func TestRefsFollowTheMission(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "a\n")
	h.runScript(createHistory + "git clone -q --depth 1 file://$PWD ../clone")
	h.repo = filepath.Join(h.repo, "../clone")
	queries := historyQueries + "; git rev-parse main origin/HEAD"
	for _, change := range []string{"true", "git fetch -q --deepen 1", "git fetch -q --unshallow --tags", "git tag -am next v2.0", "git tag -d v1.0"} {
		h.runScript(change)
		runOnResultBranch(h, 0, fmt.Sprintf(`tasks:
  - {task_id: A, run: 'git tag mine; git update-ref -d refs/heads/main; echo damaged > .git/refs/remotes/origin/HEAD'}
  - {task_id: B, depends_on: A, run: %q}`, "(set -e; "+queries+") > answers"))
		expectSameQueryOutput(h, queries)
	}
}

func TestHistoryIsSentOnceAndSurvivesGCAndRestore(t *testing.T) {
	t.Parallel()
	const historySize = 2 << 20
	const queries = historyQueries + "; git show v0:large | cksum"
	f := newIsolatedFleet(t)
	h := f.configureClient(newHarness(t, "a", "a\n"))
	h.runScript(fmt.Sprintf("head -c %d /dev/urandom > large; commit; git tag v0; git rm -q large; commit", historySize))
	// Submit more missions than the maximum number of history layers.
	var last submittedMission
	for i := range 18 {
		if i > 0 {
			h.runMuster(0, "cancel", last.id)
		}
		h.runScript("echo more >> a; commit")
		last = f.submitMission(h, formatQueryMission(queries))
	}
	if size := f.getStoredBytes(); size < historySize || size > historySize*3/2 {
		t.Errorf("the fleet stores %d bytes, expected one copy of a history of %d bytes", size, historySize)
	}
	f.operator.runMuster(0, "gc", "--older-than", "0s")
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	f.operator.runMuster(0, "backup", backup)

	restored := newHarnessWithoutRepo(t)
	restored.repo = h.repo
	restored.runMuster(0, "restore", backup)
	restored.runMuster(0, "resume", last.id)
	expectSameQueryOutput(h, queries)
	if output := restored.runMuster(0, "gc", "--older-than", "0s"); !strings.Contains(output, "layer-") {
		t.Errorf("gc did not remove the history with its last mission: %s", output)
	}
}
