package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// mergeMission's gate fails if a file that is listed in a *.needs file is missing.
const mergeMission = `
gate: 'for f in $(cat *.needs); do test -e $f || { echo "$f is missing"; exit 1; }; done'
require_approval: []
tasks:
  - {task_id: A, run: sed -i.bak s/one/ONE/ list && rm list.bak}
  - {task_id: B, run: echo lib > b.needs, depends_on: A}
  - {task_id: C, run: mkdir -p out && echo c > out/c && rm old, depends_on: B}`

func newMergeHarness(t *testing.T) (*testHarness, missionStatus) {
	t.Helper()
	h := newHarness(t, "list", "one\n2\n3\n4\nfive\n", "lib", "", "old", "old\n", "core", "", "base.needs", "core\n", "notes", "")
	return h, h.runForStatus(0, "run", "-f", h.writeMission(mergeMission))
}

// snapshotCheckout returns the branches, index and file checksums, which a rejected merge must not change.
func snapshotCheckout(h *testHarness) string {
	return h.runShell("git for-each-ref refs/heads; git ls-files -s; find . -name .git -prune -o -type f -print | sort | xargs cksum")
}

func expectMergeRejected(h *testHarness, code int, expected ...string) {
	h.t.Helper()
	before := snapshotCheckout(h)
	p := h.startProcess("muster", "merge")
	p.expectExit(code)
	for _, text := range expected {
		requireNoError(h.t, checkContains(p.String(), text))
	}
	requireEqual(h.t, snapshotCheckout(h), before)
}

func TestMergeFastForwardsAndPreservesUncommittedWork(t *testing.T) {
	t.Parallel()
	h, s := newMergeHarness(t)
	for _, c := range []struct{ edit, file, undo string }{
		{"echo mine >> list", "list", "git checkout -q list"},
		{"echo mine >> old && git add old", "old", "git checkout -q HEAD old"},
		{"echo mine > b.needs", "b.needs", "rm b.needs"},
		{"echo out > .git/info/exclude && mkdir out && echo mine > out/c", "out/c", "rm -r out"},
		{"echo mine > out", "out", "rm out"},
		{"mkdir -p out/c && echo mine > out/c/deep", "out/c/deep", "rm -r out"},
	} {
		h.runShell(c.edit)
		expectMergeRejected(h, 1, "overwrite your uncommitted "+c.file+":")
		h.runShell(c.undo)
	}
	h.runShell("git update-index --assume-unchanged list && echo mine >> list")
	expectMergeRejected(h, 1, "list")
	h.runShell("git update-index --no-assume-unchanged list && git checkout -q list && git switch -q --detach")
	expectMergeRejected(h, 2, "HEAD is detached")
	h.runShell("git switch -q -c side && git commit -q --allow-empty -m side && git switch -q main && git merge -q --no-ff --no-commit side")
	expectMergeRejected(h, 2, "a merge is under way")

	h.runShell("git merge --abort && touch list && echo staged > notes && git add notes && echo unstaged >> notes && mkdir sub && echo new > sub/new")
	h.runShell("cd sub && muster merge")
	requireEqual(t, h.runShell("git rev-parse HEAD; git status --porcelain; cat notes out/c"), s.Head+"\nMM notes\n?? sub/\nstaged\nunstaged\nc")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "already has all"))
}

func TestMergeReplaysOntoABranchThatMoved(t *testing.T) {
	t.Parallel()
	h, s := newMergeHarness(t)
	h.runShell("git mv list renamed && echo six >> renamed && git commit -qam mine && echo mine >> renamed")
	expectMergeRejected(h, 1, "overwrite your uncommitted renamed")
	h.runShell("git checkout -q renamed && echo mine > notes")
	var r struct {
		Merged   bool
		Branches []struct {
			Replayed bool
			Commits  int
		}
	}
	p := h.startProcess("muster", "merge", "--json")
	requireNoError(t, json.Unmarshal([]byte(p.expectExit(0)), &r))
	requireNoError(t, checkContains(p.stderr.String(), "result passed the gate"))
	if landed := h.listLandedTasks("main"); !r.Merged || !r.Branches[0].Replayed || r.Branches[0].Commits != 3 || !slices.Equal(landed, []string{"A", "B", "C"}) {
		t.Fatalf("unexpected merge result %+v, with landed tasks %v", r, landed)
	}
	requireEqual(t, h.runShell("git status --porcelain; cat renamed"), " M notes\nONE\n2\n3\n4\nfive\nsix")
	head := h.runShell("git rev-parse HEAD")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "already has all"))

	// The next merge takes only the commits that have landed since.
	h.runMuster(0, "rollback", s.ID, "--task", "C")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "with 1 commit"))
	requireEqual(t, h.runShell("git rev-parse HEAD~; cat old; test ! -e out"), head+"\nold")
}

func TestMergeNamesTheTaskThatConflicts(t *testing.T) {
	t.Parallel()
	h, _ := newMergeHarness(t)
	h.runShell("echo mine >> old && git commit -qam mine")
	expectMergeRejected(h, 1, "task C conflicts with main in old", "--task=C")
	h.runMuster(0, "rollback", "--task", "C")
	h.runMuster(0, "merge")
	requireEqual(t, strings.Join(h.listLandedTasks("main"), " ")+" "+h.runShell("cat old"), "A B old\nmine")
}

func TestMergeNamesTheTaskThatFailsTheGate(t *testing.T) {
	t.Parallel()
	h, _ := newMergeHarness(t)
	h.runShell("git rm -q lib && git commit -qm mine")
	expectMergeRejected(h, 1, "task B fails on top of main", "lib is missing")
	h.runShell("git revert --no-edit HEAD && git rm -q core && git commit -qm broken")
	expectMergeRejected(h, 1, "the gate fails on your own main", "core is missing")
}

func TestMergeRunsTaskTestsAndListsUnlandedTasks(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "lib", "")
	h.runMuster(1, "run", "-f", h.writeMission(`
- {task_id: A, run: touch a, validation: {test_command: test -e a -a -e lib}}
- {task_id: B, run: exit 1, max_attempts: 1}`))
	h.runShell("git rm -q lib && git commit -qm mine")
	expectMergeRejected(h, 1, "task A fails on top of main")
	h.runShell("git revert --no-edit HEAD && touch more && git add more && git commit -qm more")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "these tasks did not land: B (failed)"))
	h.runShell("test -e a")
}

func TestMergeDetectsASquashMerge(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "a", "0\n")
	s := h.runForStatus(0, "run", "-f", h.writeMission(`[{task_id: A, run: echo 1 > a}, {task_id: B, run: echo 2 > a, depends_on: A}]`))
	h.runShell("git merge -q --squash " + s.Branch + " && git commit -qm squashed")
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "already has all"))
}

func TestMergeAbortsIfTheBranchMovesDuringTheGate(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.runMuster(0, "run", "-f", h.writeMission(`
env: [SIGNALS]
gate: 'while test -e slow -a ! -e $SIGNALS/go; do sleep 0.05; done'
tasks: [{task_id: A, run: touch a}]`))
	h.runShell("touch slow && git add slow && git commit -qm slow")
	p := h.startProcess("muster", "merge", "--sandbox", "off").waitForStderr("Checking as mission")
	h.runShell("git commit -q --allow-empty -m meanwhile && touch $SIGNALS/go")
	requireNoError(t, checkContains(p.expectExit(1), "moved or left meanwhile"))
	requireEqual(t, h.runShell("git log -1 --format=%s; git status --porcelain"), "meanwhile")
}

func TestMergeChecksEveryRepositoryBeforeItChangesOne(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.runShell("git init -q ../lib && cd ../lib && touch core && git add . && git commit -qm base")
	h.runMuster(0, "run", "-f", h.writeMission(`
repos: {app: {path: repo, gate: test ! -e veto -o ! -e app}, lib: {path: lib, gate: test -e core}}
tasks:
  - {task_id: L, repo: lib, run: touch lib}
  - {task_id: A, repo: app, run: touch app, depends_on: L}`))
	h.runShell("touch veto && git add veto && git commit -qm mine")
	expectMergeRejected(h, 1, "app: task A fails on top of main")
	h.runShell("test ! -e ../lib/lib && git mv veto other && git commit -qm better && cd ../lib && touch mine && git add . && git commit -qm mine")
	h.runMuster(0, "merge")
	h.runShell("test -e app -a -e ../lib/lib")
}

func TestMergeIsGatedOnTheFleet(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	f.startRole(nil, "worker")
	h := f.configureClient(newHarness(t))
	h.runMuster(0, "run", "-f", h.writeMission(`{gate: test ! -e veto -o ! -e a, tasks: [{task_id: A, run: touch a}]}`))
	h.runShell("touch veto && git add veto && git commit -qm mine")
	expectMergeRejected(h, 1, "task A fails on top of main")
	h.runShell("git mv veto other && git commit -qm better && muster merge && test -e a")
}

func TestMergeGatesWithTheMissionsHooksAndReport(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", ".env\nmade\nready\nreport.xml\n", ".env", "SETTING=made-up-value\n", "suite", `set -e
test -e .env -a -e made -a -e ready
{ echo '<testsuite><testcase name="red"><failure/></testcase><testcase name="fits">'
  test ! -e veto -o ! -e b || echo '<failure/>'
  echo '</testcase></testsuite>'; } > report.xml
exit 1`)
	h.runMuster(0, "run", "-f", h.writeMission(`
{gate: sh suite, gate_report: report.xml, setup: touch made, before: touch ready, after: rm ready, copy: [.env],
 tasks: [{task_id: A, run: touch a}, {task_id: B, run: touch b}]}`))
	h.runShell("touch veto && git add veto && git commit -qm mine")
	expectMergeRejected(h, 1, "task B fails on top of main", "fits")
	h.runShell("git mv veto other && git commit -qm better && muster merge && test -e a -a -e b")
}

func TestMergeDoesNotResumeAnInterruptedMission(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	p := h.startProcess("muster", "run", "--sandbox", "off", "--gate", "true", "-f", h.writeMission(quickAndSlowMission))
	s := h.waitForStates("quick=landed", "slow=running/1")
	p.sendSignal(syscall.SIGTERM)
	p.expectExit(130)
	// As after a crash, the commits have yet to be fetched.
	h.runShell("git branch -q -D " + s.Branch + " && touch mine $SIGNALS/go && git add mine && git commit -qm mine")
	requireNoError(t, checkContains(h.runMuster(0, "merge", "--sandbox", "off"), "only part of mission"))
	requireNoError(t, h.runForStatus(0, "status", s.ID).checkStates("slow=ready/1"))
}
