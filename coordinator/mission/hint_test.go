package mission

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestHintReachesSubtasksAndTheTaskThatWasSplit(t *testing.T) {
	parent := newAgentTask("A", 0)
	parent.MaxAttempts = 1
	h := newHarness(t, spec.Settings{}, nil, parent)
	h.finishJob(h.startJob("A").JobID, job.Failf(job.CauseTaskFailed, "wrong"), nil)
	h.requireSuccess(h.machine.RetryTasks(h.now, "A", "first hint", "user"))
	splitting := h.machine.Jobs[h.startJob("A").JobID]
	h.requireSuccess(h.machine.SplitTask(h.now, splitting, []json.RawMessage{[]byte(`{"task_id": "sub", "instructions": ["work"]}`)}))
	if feedback := h.produceChange("sub", false).TaskInput().Feedback; !strings.Contains(feedback, "first hint") {
		t.Errorf("the subtask's feedback %q lacks its parent's hint", feedback)
	}

	assignment := h.startJob("A")
	if !assignment.TaskInput().TestFirst {
		t.Error("the agent runs again although its subtasks have followed the hint")
	}
	h.finishJob(assignment.JobID, job.Failf(job.CauseTaskFailed, "wrong"), nil)
	h.requireSuccess(h.machine.RetryTasks(h.now, "A", "second hint", "user"))
	assignment = h.startJob("A")
	if assignment.TaskInput().TestFirst || !strings.Contains(assignment.TaskInput().Feedback, "second hint") {
		t.Errorf("after a hint, TestFirst is %v and the feedback is %q", assignment.TaskInput().TestFirst, assignment.TaskInput().Feedback)
	}
}
