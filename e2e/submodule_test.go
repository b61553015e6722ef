package e2e

import (
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// newSubmoduleHarness commits the submodule "third party/lib", which contains the submodule deep, and one that is not initialized.
func newSubmoduleHarness(t *testing.T) *testHarness {
	t.Helper()
	h := newHarness(t, ".gitignore", "*.pyc\n")
	h.runScript(`git config --global protocol.file.allow always
		for r in deep lib extra; do git init -q ../$r; (cd ../$r; echo "text of $r" > $r.txt; echo '*.o' > .gitignore; head -c 300000 /dev/urandom > bulk; commit); done
		(cd ../lib; git submodule add -q ../deep; commit)
		git submodule add -q ../lib 'third party/lib'; git submodule add -q ../extra; commit
		git submodule deinit -q extra; rm -rf .git/modules/extra; git submodule update -q --init --recursive 'third party'`)
	return h
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Turn == 1 && !r.Contains("third party/lib/deep/deep.txt") {
			t.Errorf("the planner's search returned %q", r.LastMessage())
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("search", toolArgs{"pattern": "text of deep"}))(r)
	})
	f := newIsolatedFleet(t)
	h := f.configureClient(newSubmoduleHarness(t))
	m := f.submitMission(h, `
gate: cd third*/lib && test "$(cat lib.txt deep/deep.txt | xargs)" = "text of lib text of deep" && test ! -e new
tasks:
  - {task_id: edit, max_attempts: 1, run: 'touch b; echo x >> "third party/lib/deep/deep.txt"'}
  - {task_id: add, max_attempts: 1, run: 'cd third*/lib; touch new; git add new; git commit -qm new'}
  - {task_id: remove, max_attempts: 1, run: 'rm -rf third*'}
  - {task_id: fill, max_attempts: 1, run: 'touch extra/file'}
  - task_id: read
    priority: background
    run: |
      set -e
      git submodule update --init --recursive 'third party'
      test -z "$(git status --porcelain; ls extra)"
      cat third*/lib/deep/deep.txt > a
      cd third*/lib; touch built.o cached.pyc lib.txt`)
	requireNoError(t, checkContains(m.submitStderr, "so they are empty in workspaces: extra."))
	f.runWorker(m)
	s := m.fetchAndExpect("read=landed/1", "edit=failed", "add=failed", "remove=failed", "fill=failed")
	for task, reason := range map[string]string{
		"edit": "third party/lib/deep/deep.txt was changed", "add": "third party/lib/new was changed",
		"remove": "third party/lib is a submodule", "fill": "extra is a submodule",
	} {
		requireNoError(t, checkContains(s.getTask(task).Error, reason))
	}
	h.runScript(`test "$(git show result:a)" = "text of deep"; test $(git diff --name-only HEAD result) = a`)

	// Reused workspaces follow a submodule update, and only new objects are uploaded. The linked worktree has no submodule checked out.
	before := f.getStoredBytes()
	h.runScript(`(cd third*/lib; echo newer > lib.txt; commit); commit; git worktree add -q ../linked`)
	h.repo += "/../linked"
	m = f.submitMission(h, "tasks: [{task_id: A, run: 'cat third*/lib/lib.txt third*/lib/deep/deep.txt > a'}]", "--branch", "second")
	f.runWorker(m)
	m.fetchAndExpect("A=landed/1")
	h.runScript(`test "$(git show second:a | xargs)" = "newer text of deep"`)
	if addedBytes := f.getStoredBytes() - before; addedBytes > 100_000 {
		t.Errorf("the second mission added %d bytes", addedBytes)
	}

	f.workers.startRole(server.Env("anthropic"), "planner")
	f.runWorker(f.submitMission(h, "goal: Look around\nmodel: anthropic/scripted", "--branch", "third"))
	if server.RequestCount() < 2 {
		t.Error("the planner did not search")
	}
}
