package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// newFailingSuiteHarness commits a Go project with two bugs. The test reports the second only after the first is fixed.
func newFailingSuiteHarness(t *testing.T, script func(modelserver.Request) modelserver.Reply) *testHarness {
	h := newHarness(t, "go.mod", "module example.com/sum\n\ngo 1.24\n", ".muster.yaml", "env: [GOCACHE]\n",
		"one.go", "package sum\n\nconst One = 0\n", "two.go", "package sum\n\nconst Two = 0\n",
		"sum_test.go", `package sum

import "testing"

func TestSum(t *testing.T) {
	if One != 1 {
		t.Fatal("One is wrong")
	}
	if Two != 2 {
		t.Fatal("Two is wrong")
	}
}
`)
	h.env = append(h.env, modelserver.Start(t, script).Env("anthropic")...)
	return h
}

// newFixScript plans one task for the failure in its prompt. The task's agent sets the constant to value(name).
func newFixScript(plans *atomic.Int32, value func(name string) int) func(modelserver.Request) modelserver.Reply {
	return func(r modelserver.Request) modelserver.Reply {
		name := "One"
		if strings.Contains(r.Prompt(), "Two is wrong") || !r.HasTool("emit_task") && r.Contains("Correct Two") {
			name = "Two"
		}
		switch {
		case r.Turn > 0:
			return modelserver.ReplyText("Done.")
		case r.HasTool("emit_task") && !r.Contains(name+" is wrong"):
			return modelserver.ReplyText("I was not shown what fails.")
		case r.HasTool("emit_task"):
			plans.Add(1)
			return modelserver.CallTool("emit_task", toolArgs{"task_id": "fix", "instructions": []string{"Correct " + name}, "validation": toolArgs{"test_command": "go build ."}})
		}
		return modelserver.CallTool("write_file", toolArgs{"path": strings.ToLower(name) + ".go", "content": fmt.Sprintf("package sum\n\nconst %s = %d\n", name, value(name))})
	}
}

func TestUntilIsMetInTheSecondRound(t *testing.T) {
	t.Parallel()
	var plans atomic.Int32
	h := newFailingSuiteHarness(t, newFixScript(&plans, func(name string) int { return map[string]int{"One": 1, "Two": 2}[name] }))
	s := h.runForStatus(0, "run", "Make the failing tests pass", "--until", "go test ./...", "--sandbox-path", goCacheDirectory)
	requireNoError(t, s.checkStates("succeeded", "fix=landed/1", "fix.planner-2=landed/1"))
	requireNoError(t, checkContains(h.runMuster(0, "status"), "(it passes; round 2 of 3)"))

	// A goal that is already met costs nothing.
	h.runShell("git merge -q " + s.Branch + " && go test ./...")
	requireNoError(t, checkContains(h.runMuster(0, "run", "--until", "go test ./...", "--sandbox-path", goCacheDirectory), "The goal is met"))
	if n := plans.Load(); n != 2 {
		t.Errorf("the planners ran %d times, expected 2", n)
	}

	h.runMuster(0, "resume", s.ID)
	h.runMuster(0, "rollback", s.ID, "--task", "fix.planner-2", "--sandbox-path", goCacheDirectory)
	requireNoError(t, checkContains(h.runMuster(1, "resume", s.ID), "The goal may no longer be met"))
}

func TestUntilThatIsNeverMetFailsAfterThreeRounds(t *testing.T) {
	t.Parallel()
	var plans atomic.Int32
	h := newFailingSuiteHarness(t, newFixScript(&plans, func(string) int { return 10 + int(plans.Load()) }))
	output := h.runMuster(1, "run", "--until", "go test ./...", "--sandbox-path", goCacheDirectory)
	requireNoError(t, checkContains(output, "failed: 3 landed"))
	requireNoError(t, checkContains(output, "the goal is not met after round 3 of planning"))
	requireNoError(t, checkContains(output, "One is wrong"))
	h.runMuster(1, "resume")
	if n := plans.Load(); n != 3 {
		t.Errorf("the planners ran %d times, expected 3", n)
	}
}
