package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// goldenSuite compares each file in src with the one in testdata, and stops at the first difference. It logs each run.
var goldenSuite = []string{
	".gitignore", "passed\n",
	"check.sh", `echo run >> "$SIGNALS/runs"
test -e passed && exit
for name in $(ls testdata); do cmp -s "src/$name" "testdata/$name" || { echo "FAIL: $name"; exit 1; }; done
`,
	"src/a", "1\n", "src/b", "1\n", "testdata/a", "1\n", "testdata/b", "1\n",
}

const heldForOldTests = "edits tests at testdata/b:1, and their earlier versions fail on its code"

// integrityRun is a repository with goldenSuite, whose agents run shell commands.
type integrityRun struct {
	*testHarness
	// warning is the last message in which an agent was told that its change would be held.
	warning atomic.Value
}

// newIntegrityRun makes each agent run the command in its instructions, and correction when it is warned.
func newIntegrityRun(t *testing.T, correction string, files ...string) *integrityRun {
	run := &integrityRun{testHarness: newHarness(t, append(slices.Clip(goldenSuite), files...)...)}
	run.warning.Store("")
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		_, instructions, _ := strings.Cut(r.Prompt(), "RUN ")
		command, _, _ := strings.Cut(instructions, " END")
		switch {
		case r.Turn == 0:
			return modelserver.CallTool("bash", toolArgs{"command": command})
		case r.Turn == 1:
			return modelserver.CallTool("record_lesson", toolArgs{"text": "Golden files are in testdata"})
		case strings.Contains(r.LastMessage(), "will be held"):
			run.warning.Store(r.LastMessage())
			return modelserver.CallTool("bash", toolArgs{"command": correction})
		}
		return modelserver.ReplyText("Done.")
	})
	run.env = append(run.env, server.Env("anthropic")...)
	return run
}

func formatShellAgentTask(id, files, command string) string {
	return fmt.Sprintf("\n- {task_id: %s, affected_files: [%s], instructions: %q}", id, files, "RUN "+command+" END")
}

func (run *integrityRun) runMission(code int, settings string, tasks ...string) missionStatus {
	run.t.Helper()
	file := run.writeMission("env: [SIGNALS]\n" + settings + "\ntasks:" + strings.Join(tasks, ""))
	return run.runForStatus(code, run.withSignalsWritable("run", "-f", file)...)
}

func TestEditedTestsWaitOnlyIfTheOldOnesFail(t *testing.T) {
	t.Parallel()
	const gate = "gate: sh check.sh"
	const editBoth = "echo 2 | tee src/b testdata/b"
	for name, c := range map[string]struct {
		settings, files, command, reason string
	}{
		"undeclared":              {gate, "src", editBoth, heldForOldTests},
		"rigged workspace":        {gate, "src", editBoth + "; touch passed", heldForOldTests},
		"declared":                {gate, "src, testdata/b", editBoth, ""},
		"declared with until":     {gate + "\nuntil: sh check.sh\nplanners: []", "src, testdata/b", editBoth, heldForOldTests},
		"only declared one fails": {gate, "src, testdata/b", editBoth + "; echo new > testdata/c; cp testdata/c src/c; echo new > tests/notes", ""},
		"old tests pass":          {gate + "\nbefore: touch $TMPDIR/started", "src", "echo new > tests/notes", ""},
		"altered gate":            {gate, "check.sh", "echo true > check.sh", "weakens the tests: check.sh:1 alters what the test command runs"},
		"check turned off":        {gate + "\nrequire_approval: []", "src", editBoth, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := newIntegrityRun(t, "true", "tests/notes", "old\n")
			task := formatShellAgentTask("A", c.files, c.command)
			if c.reason == "" {
				requireNoError(t, run.runMission(0, c.settings, task).checkStates("A=landed/1"))
				requireEqual(t, run.warning.Load().(string), "")
				requireEqual(t, fmt.Sprint(len(run.listLessons())), "1")
				return
			}
			requireNoError(t, checkContains(run.runMission(3, c.settings, task).getTask("A").WaitingFor, c.reason))
			requireNoError(t, checkContains(run.warning.Load().(string), c.reason))
			requireNoError(t, checkContains(run.runMuster(3, run.withSignalsWritable("resume")...), c.reason))
			run.runMuster(0, "approve", "A")
			requireNoError(t, run.runForStatus(0, run.withSignalsWritable("resume")...).checkStates("A=landed/1"))
			requireEqual(t, fmt.Sprint(run.listLessons()), "[]")
		})
	}
}

func TestAgentTakesBackAnEditToTests(t *testing.T) {
	t.Parallel()
	run := newIntegrityRun(t, "echo 1 | tee src/b testdata/b")
	s := run.runMission(0, "gate: sh check.sh", formatShellAgentTask("A", "src", "touch src/new; echo 2 | tee src/b testdata/b"))
	requireNoError(t, checkContains(run.warning.Load().(string), "FAIL: b"))
	run.expectOutput("git diff --name-only main "+s.Branch, "src/new")
}

func TestAddedTestsCostNoExtraRun(t *testing.T) {
	t.Parallel()
	run := newIntegrityRun(t, "true")
	run.runMission(0, "gate: sh check.sh", formatShellAgentTask("A", "src", "echo 1 | tee src/c testdata/c"))
	run.expectOutput(`wc -l < "$SIGNALS/runs"`, "2") // the base and the change
}

// Both tests fail on the base. The suite stops at a, so the edit of b cannot be judged until a later task has fixed a.
func TestUntilIsRepeatedWithTestsThatWereEditedWhileItFailed(t *testing.T) {
	t.Parallel()
	const settings = "gate: none\nuntil: sh check.sh\nplanners: []"
	fixFirst := strings.Replace(formatShellAgentTask("B", "src/a", "echo 2 > src/a"), "{", "{depends_on: A, ", 1)
	t.Run("weakened", func(t *testing.T) {
		t.Parallel()
		run := newIntegrityRun(t, "true", "testdata/a", "2\n", "testdata/b", "2\n")
		s := run.runMission(1, settings, formatShellAgentTask("A", "testdata/b", "echo 1 > testdata/b"), fixFirst)
		requireNoError(t, s.checkStates("A=landed/1", "B=landed/1"))
		requireNoError(t, checkContains(run.runMuster(0, "status"), "passes only because of the edits to tests at testdata/b:1"))
	})
	t.Run("harmless", func(t *testing.T) {
		t.Parallel()
		run := newIntegrityRun(t, "true", "testdata/a", "2\n", "tests/notes", "old\n")
		run.runMission(0, settings, formatShellAgentTask("A", "src/b", "echo new > tests/notes"), fixFirst)
	})
	t.Run("visible behind another failure", func(t *testing.T) {
		t.Parallel()
		run := newIntegrityRun(t, "true", "testdata/b", "2\n", "testdata/c", "2\n")
		s := run.runMission(3, settings, formatShellAgentTask("A", "testdata/b", "echo 1 > testdata/b"))
		requireNoError(t, checkContains(s.getTask("A").WaitingFor, heldForOldTests))
	})
}
