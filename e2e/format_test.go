package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

const (
	cloneFixtureCommand  = `git clone -q "$FIXTURE/repo.bundle" . && git remote set-url origin https://example.com/fixture.git`
	unpackFixtureCommand = `mkdir -m 700 "$MUSTER_HOME" && tar -xzf "$FIXTURE/state.tar.gz" -C "$MUSTER_HOME"`
)

// runWithFixture runs test on the data of an earlier release: a repository with its state directory, and then
// with a backup of that. The files in testdata/format* never change.
func runWithFixture(t *testing.T, format string, test func(*testing.T, *testHarness)) {
	t.Parallel()
	fixture, err := filepath.Abs(filepath.Join("testdata", format))
	requireNoError(t, err)
	for name, unpack := range map[string]string{
		"state directory": unpackFixtureCommand,
		"backup":          `muster restore "$FIXTURE/backup.tar.gz"`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarnessWithoutRepo(t, "FIXTURE="+fixture)
			h.runShell(cloneFixtureCommand + " && " + unpack)
			test(t, h)
		})
	}
}

// One mission has ended. The other has landed some tasks, one of them through a merge and one with a
// change in the object store, and waits for approval.
func TestFormat1Opens(t *testing.T) {
	runWithFixture(t, "format1", func(t *testing.T, h *testHarness) {
		requireNoError(t, h.runForStatus(0, "status").checkStates("waiting", "first=landed/1", "second=landed/1", "large=landed/1", "retried=landed/2", "delete=waiting/1", "last=pending/0"))
		requireNoError(t, checkContains(h.runMuster(0, "logs", "retried"), "not yet"))
		requireNoError(t, checkContains(h.runMuster(0, "diff", "delete"), "-old"))

		h.runMuster(0, "approve", "delete")
		s := h.runForStatus(0, "resume")
		actual := slices.Sorted(slices.Values(h.listLandedTasks(s.Branch)))
		expected := []string{"delete", "first", "large", "last", "retried", "second"}
		if !slices.Equal(actual, expected) {
			t.Errorf("unexpected tasks on the branch: %v", actual)
		}
		if actual := h.runShell("git show " + s.Branch + ":CHANGELOG.md | sort | xargs"); actual != "first second start" {
			t.Errorf("the changelog has %q", actual)
		}

		ended := h.runShell(`muster list | grep ' ended ' | cut -d ' ' -f 1`)
		requireNoError(t, h.runForStatus(0, "fetch", ended).checkStates("succeeded", "kept=landed", "undone=reverted"))
		if actual := h.runShell("git diff --name-only main ended"); actual != "kept" {
			t.Errorf("the ended mission changed %q", actual)
		}
	})
}

// questionScript is a model script that asks a question between two commands.
var questionScript = modelserver.ReplyInOrder(
	modelserver.Reply{Calls: []modelserver.Call{
		modelserver.NewCall("bash", toolArgs{"command": "echo before >> steps"}), modelserver.NewCall("ask_human", toolArgs{"question": "How long?"}),
	}},
	modelserver.CallTool("bash", toolArgs{"command": "echo after >> steps"}),
)

// One mission has passed its until command, and recorded a lesson. The other has a failing test suite and a key, and
// waits for an answer, with a saved conversation and an unread message.
func TestFormat2Opens(t *testing.T) {
	runWithFixture(t, "format2", func(t *testing.T, h *testHarness) {
		h.env = append(h.env, modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
			if r.Turn == 0 || !r.Contains("30 seconds") || !r.Contains("Keep it short") {
				t.Errorf("turn %d lacks the conversation, the answer or the message: %s", r.Turn, r.LastMessage())
			}
			return questionScript(r)
		}).Env("anthropic")...)
		requireNoError(t, h.runForStatus(0, "status").checkStates("waiting", "each/docs/a=landed/1", "each/docs/b=landed/1", "asks=waiting", "last=pending/0"))
		lessons := h.runMuster(0, "lessons", "list")
		requireNoError(t, checkContains(lessons, "The suite needs its setup first"))
		requireNoError(t, checkContains(lessons, "error: not yet"))
		requireNoError(t, checkContains(h.runMuster(0, "stats"), "2 missions"))

		h.runMuster(0, "answer", "asks", "30 seconds")
		s := h.runForStatus(1, "run", "--key", "nightly", "A goal that the key overrides")
		requireNoError(t, s.checkStates("asks=landed", "last=landed/1", "breaks=failed/1"))
		requireNoError(t, checkContains(s.getTask("breaks").Error, "newly failing: green"))
		h.expectOutput("git show waiting:steps waiting:docs/b | xargs", "before after b more")

		ended, _, _ := strings.Cut(h.runShell("muster list | grep ' ended '"), " ")
		requireNoError(t, checkContains(h.runMuster(0, "resume", ended), "The goal is met"))
	})
}

// One mission was interrupted. The other has two landed tasks that were recovered from refs, whose commits
// only the log holds, and waits for approval.
func TestFormat3Opens(t *testing.T) {
	runWithFixture(t, "format3", func(t *testing.T, h *testHarness) {
		requireNoError(t, h.runForStatus(0, "status").checkStates("waiting", "logged=landed/1", "recovered=landed/1", "later=landed/0", "last=waiting/1"))
		h.runMuster(0, "approve", "last")
		requireNoError(t, h.runForStatus(0, "resume").checkStates("succeeded", "later=landed/0"))
		actual := h.listLandedTasks("recovered")
		expected := []string{"logged", "recovered", "later", "last"}
		if !slices.Equal(actual, expected) {
			t.Errorf("the branch has %v, expected %v", actual, expected)
		}
		h.expectOutput("git ls-tree --name-only recovered | xargs", "later logged")

		interrupted, _, _ := strings.Cut(h.runShell("muster list | grep ' interrupted '"), " ")
		requireNoError(t, checkContains(h.runForStatus(0, "status", interrupted).WaitingFor, "muster resume"))
		requireNoError(t, h.runForStatus(0, "resume", interrupted).checkStates("succeeded", "slow=landed/2"))
	})
}
