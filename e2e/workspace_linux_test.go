package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// installedProject installs 200 files, one of which holds the path of the workspace.
var installedProject = []string{
	".gitignore", "node_modules\n",
	"package.json", `{"name": "app", "version": "1.0.0", "dependencies": {"a": "1"}}`,
	"examples/demo/package.json", "{}",
	"install.sh", `set -e
echo run >> "$SIGNALS/installs"
mkdir node_modules
for i in $(seq 200); do echo installed-content > node_modules/$i; done
pwd > node_modules/path
sed 's/.*"a": "\([0-9]*\)".*/\1/' package.json > node_modules/a
`,
	".muster.yaml", `env: [SIGNALS]
setup: sh install.sh
gate: test "$(cat node_modules/path)" = "$PWD" && grep -q installed-content node_modules/7 && test ! -e node_modules/extra && echo used > node_modules/7
`,
}

func TestSetupRunsOnceForEachSetOfDependencies(t *testing.T) {
	runInEachSandboxMode(t, installedProject, func(_ *testing.T, h *testHarness) {
		s := h.runForStatus(0, h.withSignalsWritable("run", "-f", h.writeMission(`tasks:
  - {task_id: bump, run: sed -i s/1.0.0/1.0.1/ package.json}
  - {task_id: unrelated, run: "echo '{ }' > examples/demo/package.json; echo flask > examples/requirements.txt"}
  - {task_id: meddles, run: touch node_modules/extra meddled; rm node_modules/7}
  - {task_id: later, depends_on: meddles, run: test ! -e node_modules/extra && cat node_modules/7 > later}
  - {task_id: removes, run: rm -r node_modules && touch removed}`))...)
		h.expectOutput("git diff --name-only main "+s.Branch+" | xargs", "examples/demo/package.json examples/requirements.txt later meddled package.json removed")
		h.runShell("git commit -q --allow-empty -m moved && touch own && git add own && git commit -qm own")
		h.runMuster(0, h.withSignalsWritable("merge")...)
		h.expectOutput(`wc -l < "$SIGNALS/installs"`, "1")

		h.runMuster(0, h.withSignalsWritable("run", "-f", h.writeMission(`tasks:
  - {task_id: upgrade, run: "sed -i 's/\"a\": \"1\"/\"a\": \"2\"/' package.json"}
  - {task_id: uses, depends_on: upgrade, run: grep 2 node_modules/a > uses}`))...)
		h.expectOutput(`wc -l < "$SIGNALS/installs"`, "2")
		h.expectOutput(`find "$MUSTER_HOME/setup" -path '*/node_modules/9' -printf '%i\n' | sort -u | wc -l`, "1")
	})
}

func TestWorkspacesHoldNoCopyOfTheDependencies(t *testing.T) {
	t.Parallel()
	h := newHarness(t, installedProject...)
	s := h.runForStatus(0, h.withSignalsWritable("run", "-f", h.writeMission(`[{task_id: A, run: pwd > a}, {task_id: B, run: touch b}]`))...)
	h.expectOutput(`grep -rlx installed-content "$MUSTER_HOME" | wc -l`, "200")
	h.expectOutput("git show "+s.Branch+":a", h.runShell("pwd -P"))
}

func TestGateRunsSeeNoEarlierBuildOutput(t *testing.T) {
	files := []string{".gitignore", "dist\n", "source", "sound\n"}
	runInEachSandboxMode(t, files, func(t *testing.T, h *testHarness) {
		gate := "test ! -e dist && test ! -e pipe && test ! -e $GOPATH/bin && mkdir -p dist $GOPATH/bin && mkfifo pipe"
		for _, id := range []string{"first", "second"} {
			h.runMuster(0, "run", "--branch", "result", "--gate", gate, "-f", h.writeMission("{task_id: "+id+", max_attempts: 1, run: touch "+id+"}"))
		}

		// A setup that builds the project's own sources is run again for the gate when they change.
		s := h.runForStatus(1, "run", "-f", h.writeMission(`
setup: mkdir dist && cat sour* > dist/built
gate: grep -q sound dist/built
tasks: [{task_id: breaks, max_attempts: 1, run: echo broken > source}, {task_id: other, run: touch other}]`))
		requireNoError(t, s.checkStates("breaks=failed", "other=landed"))
		s = h.runForStatus(1, "run", "-f", h.writeMission(`
setup: mkdir dist && ls > dist/built
gate: '! grep unexpected dist/built'
tasks: [{task_id: adds, max_attempts: 1, run: touch unexpected.txt}]`))
		requireNoError(t, s.checkStates("adds=failed"))
	})
}

func TestGateRunsGetTheVersionThatSetupGenerates(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", "dist\n", "package.json", `{"version": "1.0.0"}`)
	h.runMuster(0, "run", "-f", h.writeMission(`
setup: mkdir dist && cp package.json dist
gate: cmp package.json dist/package.json
tasks: [{task_id: bump, max_attempts: 1, run: sed -i s/1.0.0/1.0.1/ package.json}]`))
}

func TestEveryJobGetsSetupOutputInTheGeneralCache(t *testing.T) {
	runInEachSandboxMode(t, nil, func(_ *testing.T, h *testHarness) {
		s := h.runForStatus(0, "run", "-f", h.writeMission(`
setup: echo browser > $XDG_CACHE_HOME/tool && mkdir fixtures && head -c 2000000 /dev/zero > fixtures/large
gate: grep browser $XDG_CACHE_HOME/tool && rm $XDG_CACHE_HOME/tool
tasks:
  - {task_id: A, run: cat $XDG_CACHE_HOME/tool > fixtures/own && echo changed > $XDG_CACHE_HOME/tool}
  - {task_id: B, depends_on: A, run: grep browser $XDG_CACHE_HOME/tool > b}`))
		h.expectOutput("git diff --name-only main "+s.Branch+" | xargs", "b fixtures/own")
	})
}

func TestJobsStartFromTheUsersCachesAndNeverWriteThem(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "go.mod", "module example.com/project\n", "../home/.cache/go-build/entry", "user\n", "../home/.cache/other/token", "made-up\n",
		"../home/.cache/ms-playwright/chromium-1/chrome", "", "../home/.cache/ms-playwright/mcp-chrome/Cookies", "made-up\n")
	h.env = slices.DeleteFunc(h.env, func(entry string) bool { return strings.HasPrefix(entry, "GOCACHE=") })
	run := func(exitCode int, gate, command string) {
		t.Helper()
		h.runMuster(exitCode, "run", "--gate", gate, "-f", h.writeMission(fmt.Sprintf("{task_id: A, max_attempts: 1, run: %q}", command+" && touch a")))
	}
	run(0, "grep -x user $GOCACHE/entry && echo gate > $GOCACHE/entry && test ! -e $GOCACHE/planted",
		"grep -x user $GOCACHE/entry && touch $GOCACHE/planted && cd ~/.cache && test ! -e other && test -e ms-playwright/chromium-1/chrome && test ! -e ms-playwright/mcp-chrome/Cookies && cd -")
	run(1, "if test -e a; then touch $GOCACHE/planted; exit 1; fi", "true")
	run(0, "test ! -e $GOCACHE/planted", "grep -x gate $GOCACHE/entry")
	h.expectOutput("cat ~/.cache/go-build/*", "user")
}

func TestAGateThatFailsOnTheBaseExplainsTheWorkspace(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", ".env\n", ".env", "PORT=1\n")
	s := h.runForStatus(1, "run", "--gate", "cat .env", "-f", h.writeMission("{task_id: A, run: touch a}"))
	requireNoError(t, checkContains(s.Error, ".env is in your checkout but not in the workspace"))
	requireNoError(t, checkContains(s.Error, "If it passes in your checkout"))
}
