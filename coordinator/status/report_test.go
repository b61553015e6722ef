package status

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestReportSplitsTimeAndCountsFailureOnce(t *testing.T) {
	failure := job.Failf(job.CauseTaskFailed, "the test failed")
	log := newTestLog(t, spec.Task{ID: "A"})
	log.transitionTask("A", mission.TaskReady, nil)
	log.advanceClock(1)
	log.startJob("A", 1, job.KindAttempt)
	log.transitionTask("A", mission.TaskRunning, nil)
	log.advanceClock(10)
	log.appendEvent("A", 1, &mission.JobEnded{TestDuration: 3 * time.Second, Failure: failure})
	log.transitionTask("A", mission.TaskAwaitingBase, failure)
	log.advanceClock(4)
	log.transitionTask("A", mission.TaskPending, failure)
	log.advanceClock(85)
	log.transitionTask("A", mission.TaskReady, nil)
	log.advanceClock(5)

	report := log.buildReport(Ownership{})
	expectEqual(t, "the time", report.Overview.Time, TimeBreakdown{Waiting: 6, Agent: 7, Test: 3, Gate: 4})
	expectEqual(t, "the number of error groups", len(report.Errors), 1)
	expectEqual(t, "the number of failures", report.Errors[0].Count, 1)
	expectEqual(t, "the number of jobs", len(report.Jobs), 1)
	expectEqual(t, "the job's cause", report.Jobs[0].Cause, job.CauseTaskFailed)

	unowned := log.buildReport(Ownership{RequiredCommand: "muster resume m"})
	expectEqual(t, "the waiting time up to the last activity", unowned.Overview.Time.Waiting, 1)
}

func TestReportsAreImmutableAndShareUnchangedItems(t *testing.T) {
	log := newTestLog(t, spec.Task{ID: "A"}, spec.Task{ID: "B"})
	log.startAttempt("A", 1)
	log.startAttempt("B", 2)
	first := log.buildReport(Ownership{})

	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the test failed", Detail: "output"}
	log.appendEvent("B", 2, &mission.JobEnded{Failure: failure})
	log.transitionTask("B", mission.TaskFailed, failure)
	second := log.buildReport(Ownership{})

	if changed := ListChanged(first.Tasks, second.Tasks); len(changed) != 1 || changed[0].ID != "B" {
		t.Errorf("the changed tasks are %+v, expected only B", changed)
	}
	if changed := ListChanged(first.Jobs, second.Jobs); len(changed) != 1 || changed[0].ID != 2 {
		t.Errorf("the changed jobs are %+v, expected only job 2", changed)
	}
	expectEqual(t, "the end of the job in the first report", first.Jobs[1].Ended, time.Time{})
	expectEqual(t, "the detail in the row", second.FindTask("B").Detail, "")
	expectEqual(t, "the detail in the details", second.FindTask("B").GetDetails().Detail, "output")
	expectEqual(t, "the mission title of the action", second.Actions[0].MissionTitle, "Goal")
}

func TestErrorGroupIsBounded(t *testing.T) {
	groups := errorGroups{indexes: map[errorKey]int{}}
	failure := &job.Failure{Cause: job.CauseTaskFailed, Reason: "the test failed", Detail: strings.Repeat("x", 2*maxEvidenceBytes) + "end"}
	for i := range 2 * maxGroupTaskIDs {
		groups.addFailure(&mission.Event{TaskID: strings.Repeat("A", i+1)}, failure)
	}
	groups.addFailure(&mission.Event{}, job.Failf(job.CauseInterrupted, "stopped"))

	expectEqual(t, "the number of groups", len(groups.groups), 1)
	group := groups.groups[0]
	expectEqual(t, "Count", group.Count, 2*maxGroupTaskIDs)
	expectEqual(t, "the number of task ids", len(group.TaskIDs), maxGroupTaskIDs)
	expectEqual(t, "whether Evidence is within its limit", len(group.Evidence) <= maxEvidenceBytes, true)
	expectEqual(t, "whether Evidence has the end of the output", strings.HasSuffix(group.Evidence, "xxend"), true)
}

func TestCriticalPathUsesTimeAndIncludesUnstartedTasks(t *testing.T) {
	planner := &mission.Task{Spec: spec.Task{ID: "plan"}, IsPlanner: true}
	newPlannedTask := func(id string, dependencies ...*mission.Task) *mission.Task {
		return &mission.Task{Spec: spec.Task{ID: id}, Parent: planner, Deps: dependencies}
	}
	slow := newPlannedTask("slow")
	quick := newPlannedTask("quick")
	next := newPlannedTask("next", quick)
	tasks := []*mission.Task{planner, newPlannedTask("unstarted", next, slow), slow, quick, next}
	seconds := map[*mission.Task]float64{planner: 1, slow: 10, quick: 2, next: 2}

	path := findCriticalPath(tasks, func(task *mission.Task) float64 { return seconds[task] })
	expectEqual(t, "the critical path", strings.Join(slices.Sorted(maps.Keys(path)), " "), "plan slow unstarted")
}
