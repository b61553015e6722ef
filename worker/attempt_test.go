package worker

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestCommandTaskReturnsItsEditsWithoutThoseOfTheTestCommand(t *testing.T) {
	h := newTestHarness(t)
	result := h.runJob(h.newAttempt(spec.Task{
		Run: "echo new > a; echo $MUSTER_TASK_ID > b", Validation: spec.Validation{TestCommand: "grep new a && touch test-output"},
	}))
	h.expectSuccess(result, "a=new", "b=A")
	h.expectLeaseCount(0)
}

func TestFailedCommandKeepsItsEditsAndTheNextJobStartsClean(t *testing.T) {
	h := newTestHarness(t)
	result := h.runJob(h.newAttempt(spec.Task{Run: "echo partial > a; exit 3"}))
	h.expectFailure(result, job.CauseTaskFailed, "exited with code 3")
	h.expectEdits(result.archive, "a=partial")
	h.expectSuccess(h.runJob(h.newAttempt(spec.Task{Run: "cp a b"})), "b=old")
}

func TestHookEditsAreExcludedAndTheAfterHookRunsAfterAFailure(t *testing.T) {
	h := newTestHarness(t)
	j := h.newAttempt(spec.Task{Run: "echo task >> $TRACE; echo new > b; false"})
	j.Hooks.Before = "echo before >> $TRACE; echo hook > a; touch server.pid"
	j.Hooks.After = "echo after >> $TRACE"
	result := h.runJob(j)
	h.expectFailure(result, job.CauseTaskFailed, "exited with code 1")
	h.expectEdits(result.archive, "b=new")
	h.expectTrace("before", "task", "after")
}

func TestSetupIsRetriedAndItsSnapshotIsReused(t *testing.T) {
	h := newTestHarness(t)
	for range 2 {
		j := h.newAttempt(spec.Task{Run: "cp installed/package b"})
		j.Hooks.Setup = "echo setup >> $TRACE; test $(wc -l < $TRACE) -gt 1 && mkdir installed && echo v1 > installed/package"
		h.expectSuccess(h.runJob(j), "b=v1")
	}
	h.expectTrace("setup", "setup")
}

func TestSetupFailureOnTheBaseIsFatal(t *testing.T) {
	h := newTestHarness(t)
	j := h.newAttempt(spec.Task{Run: "echo task >> $TRACE"})
	j.Hooks.Setup = "echo setup >> $TRACE; false"
	h.expectFailure(h.runJob(j), job.CauseFatal, "so no task can run")
	h.expectTrace(slices.Repeat([]string{"setup"}, job.MaxSetupRuns)...)
}

func TestInvalidAssignmentRunsNoCommand(t *testing.T) {
	h := newTestHarness(t)
	h.expectFailure(h.runJob(h.newJob("review", nil)), job.CauseWorkerLost, "upgrade Muster")
	j := h.newAttempt(spec.Task{Run: "echo task >> $TRACE"})
	j.Network = []string{"*"}
	h.expectFailure(h.runJob(j), job.CauseFatal, "network:")
	h.expectTrace()
}

func TestAgentChangeExcludesTheTestCommandsFiles(t *testing.T) {
	h := newTestHarness(t)
	j, _ := h.newAgentAttempt(newBashReply("echo new > a"))
	j.TaskInput().Task.Validation.TestCommand = "grep new a && touch test-output"
	h.expectSuccess(h.runJob(j), "a=new")
	h.expectEdits(h.coordinator.progress.Edits, "a=new")
}

func TestSplitIsRejectedWhileTheWorkspaceHasEdits(t *testing.T) {
	h := newTestHarness(t)
	newSplitReply := func(taskID string) modelserver.Reply {
		return modelserver.CallTool(spec.SplitTool, modelserver.Args{"tasks": []modelserver.Args{{"task_id": taskID}}})
	}
	j, _ := h.newAgentAttempt(newBashReply("touch b"), newSplitReply("rejected"), newBashReply("rm b"), newSplitReply("accepted"))
	result := h.runJob(j)
	if !errors.Is(result.err, job.ErrJobEnded) || fmt.Sprintf("%s", h.coordinator.subtasks) != `[{"task_id":"accepted"}]` {
		t.Errorf("got the error %v and the subtasks %s", result.err, h.coordinator.subtasks)
	}
}

func TestFileToolsAndCommandsShareTMPDIRWithoutMounts(t *testing.T) {
	h := newTestHarness(t)
	j, _ := h.newAgentAttempt(
		modelserver.CallTool("write_file", modelserver.Args{"path": "$TMPDIR/scratch", "content": "new"}), newBashReply(`cp "$TMPDIR/scratch" a`),
	)
	h.expectSuccess(h.runJob(j), "a=new")
}
