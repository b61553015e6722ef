package mission

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func addPlannedTask(h *testHarness, assignment *job.Assignment, task string) (string, error) {
	defer h.flushOutput()
	return h.machine.AddPlannedTask(h.now, h.machine.Jobs[assignment.JobID], []json.RawMessage{[]byte(`{"instructions": "work", ` + task + `}`)})
}

func TestPlannersCannotCreateDuplicateIDsOrCycles(t *testing.T) {
	h := newHarness(t, spec.Settings{MaxTasks: new(4), Allow: []string{"src"}}, []string{"one", "two"})
	one := h.startJob("planner-1")
	two := h.startJob("planner-2")
	for _, step := range []struct {
		planner        *job.Assignment
		task, expected string
	}{
		{one, `"task_id": "T", "uses": "y", "creates": "x"`, "Accepted as task T."},
		{one, `"task_id": "T", "uses": "y", "creates": "x"`, "Accepted as task T."},
		{two, `"task_id": "T", "uses": "x", "creates": "y"`, "cycle"},
		{two, `"task_id": "T", "affected_files": "docs/a"`, "outside the files"},
		{two, `"task_id": "T", "depends_on": "planner-1"`, "planner-1"},
		{two, `"task_id": "T", "creates": "y"`, "Accepted as task T.planner-2."},
		{two, `"task_id": "U", "depends_on": "T"`, "Accepted as task U."},
		{two, `"task_id": "V", "uses": "nothing"`, "Accepted as task V."},
		{one, `"task_id": "W"`, "max_tasks"},
	} {
		if reply, err := addPlannedTask(h, step.planner, step.task); !strings.Contains(fmt.Sprint(reply, err), step.expected) || err == nil != strings.HasPrefix(step.expected, "Accepted") {
			t.Fatalf("%s returned %q and %v, expected %q", step.task, reply, err, step.expected)
		}
	}
	for _, id := range []string{"T", "U"} {
		if actual := h.machine.Task(id).ListUnmetDependencies(); !slices.Equal(actual, []string{"T.planner-2"}) {
			t.Errorf("%s waits for %v", id, actual)
		}
	}
	h.expectStates("V", "pending")
	h.finishJob(one.JobID, nil, nil)
	h.finishJob(two.JobID, nil, nil)
	h.expectStates("V", "ready")
}

func TestSplitStopsAtFiveLevelsAndIsPaidFromTheParent(t *testing.T) {
	h := newHarness(t, spec.Settings{}, nil, newAgentTask("L2", 1000))
	splitTask := func(level int) error {
		j := h.machine.Jobs[h.startJob(fmt.Sprint("L", level)).JobID]
		return h.machine.SplitTask(h.now, j, []json.RawMessage{fmt.Appendf(nil, `{"task_id": "L%d", "instructions": "work"}`, level+1)})
	}
	for level := 2; level < 5; level++ {
		h.requireSuccess(splitTask(level))
	}
	if err := splitTask(5); err == nil || len(h.machine.Tasks) != 4 {
		t.Fatalf("a split to a sixth level returned %v, and left %d tasks", err, len(h.machine.Tasks))
	}
	deepest := h.machine.Task("L5").Job
	if actual := h.machine.ReserveBudget(h.now, deepest, job.ModelCall{ID: "c", Input: job.Cost{Tokens: 600}, MaxOutput: 9000}); actual.MaxOutput != 400 {
		t.Errorf("the response is %+v, expected 400 output tokens", actual)
	}
	h.finishJob(deepest.ID, nil, h.createChange(deepest.ID, false))
	if assignment := h.startJob("L4"); !assignment.TaskInput().TestFirst || h.machine.Budget.GetAccount("L2").Used.Tokens != 1000 {
		t.Errorf("the assignment of the parent is %+v", assignment)
	}
}
