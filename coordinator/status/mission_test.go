package status

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestTaskWaitsForDependencyAndLock(t *testing.T) {
	log := newTestLog(t,
		spec.Task{ID: "holder", AffectedFiles: []string{"a.go"}},
		spec.Task{ID: "locked", AffectedFiles: []string{"a.go"}},
		spec.Task{ID: "dependent", DependsOn: []string{"holder"}})
	log.startAttempt("holder", 1)
	log.transitionTask("locked", mission.TaskReady, nil)

	tasks := Describe(log.mission).Tasks
	expectEqual(t, "the worker of the running task", tasks[0].Worker, "worker")
	expectEqual(t, "the wait of the running task", tasks[0].WaitingFor, "")
	expectEqual(t, "the wait of the locked task", tasks[1].WaitingFor, "a.go, which task holder holds")
	expectEqual(t, "the wait of the dependent task", tasks[2].WaitingFor, "holder")
}

func TestReadyTaskWaitDependsOnWorkers(t *testing.T) {
	log := newTestLog(t, spec.Task{ID: "A", Run: "true"})
	log.transitionTask("A", mission.TaskReady, nil)
	describeWait := func(hasWorker bool) string {
		return DescribeWithWorkers(log.mission, func(job.WorkerClass) bool { return hasWorker }).Tasks[0].WaitingFor
	}

	expectEqual(t, "the wait with unknown workers", Describe(log.mission).Tasks[0].WaitingFor, "a free slot")
	expectEqual(t, "the wait without a worker", describeWait(false), "a worker: none is running")
	if actual := describeWait(true); !strings.HasPrefix(actual, "a worker to take it") {
		t.Errorf("the wait with an idle worker is %q", actual)
	}
	log.appendEvent("", 0, &mission.Interrupted{})
	expectEqual(t, "the wait after an interruption", describeWait(true), "the mission to be resumed")
	expectEqual(t, "the mission's wait", Describe(log.mission).WaitingFor, DescribeResumeWait("m"))
}

func TestChangeAwaitsApproval(t *testing.T) {
	log := newTestLog(t, spec.Task{ID: "A", AffectedFiles: []string{"a.go"}})
	log.startAttempt("A", 1)
	change := &mission.Change{Start: "base", Commit: "change", Files: []string{"a.go", "b.go"}, ApprovalReasons: []string{"deletes b.go"}}
	log.appendEvent("A", 1, &mission.JobEnded{Worker: "worker", Change: change})
	log.transitionTask("A", mission.TaskWaiting, nil)

	current := Describe(log.mission)
	task := current.Tasks[0]
	expectEqual(t, "NeedsApproval", task.NeedsApproval, true)
	expectEqual(t, "WaitingFor", task.WaitingFor, "approval: it deletes b.go")
	expectEqual(t, "UndeclaredFiles", strings.Join(task.UndeclaredFiles, ","), "b.go")
	expectEqual(t, "the action's version", current.PendingActions[0].Version, "change")
	expectEqual(t, "the number of waiting tasks", current.CountTaskStates()[mission.TaskWaiting], 1)
}

func TestTaskHasErrorOnlyInTerminalState(t *testing.T) {
	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the test failed", Detail: "output"}
	log := newTestLog(t, spec.Task{ID: "A"})
	log.transitionTask("A", mission.TaskPending, failure)
	expectEqual(t, "the error of a pending task", Describe(log.mission).Tasks[0].Error, "")
	log.transitionTask("A", mission.TaskFailed, failure)
	expectEqual(t, "the error of a failed task", Describe(log.mission).Tasks[0].Error, failure.Reason)
}

func TestInboxOmitsSupersededFailures(t *testing.T) {
	newSummary := func(id string, state mission.State) mission.Summary {
		return mission.Summary{ID: id, Repo: "repo", State: state, PendingActionCount: 1}
	}
	mergeCheck := newSummary("check", mission.StateFailed)
	mergeCheck.CheckedMissionID = "latest"
	summaries := []mission.Summary{
		mergeCheck, newSummary("latest", mission.StateFailed), newSummary("older", mission.StateFailed), newSummary("waiting", mission.StateWaiting),
	}
	var inboxIDs []string
	for _, item := range DescribeList(summaries, func(mission.Summary) Ownership { return Ownership{} }) {
		if item.InInbox {
			inboxIDs = append(inboxIDs, item.ID)
		}
	}
	expectEqual(t, "the inbox", strings.Join(inboxIDs, ","), "latest,waiting")
}

func TestSortActionsPutsRetriesLast(t *testing.T) {
	newAction := func(taskID string, kind mission.ActionKind, second int64) Action {
		return Action{PendingAction: mission.PendingAction{Task: taskID, Kind: kind, Since: time.Unix(second, 0)}}
	}
	actions := []Action{newAction("C", mission.ActionRetry, 1), newAction("B", mission.ActionAnswer, 3), newAction("A", mission.ActionApproveChange, 2)}
	SortActions(actions)
	expectEqual(t, "the order", actions[0].Task+actions[1].Task+actions[2].Task, "ABC")
}
