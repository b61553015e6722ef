package client

import (
	"fmt"
	"testing"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

func (f *fixture) storeBlob(content string) job.Blob {
	blob, err := f.bus.PutBlob(f.ctx, testMissionID, []byte(content))
	requireNoError(f.t, err)
	return blob
}

func TestResolveMissionID(t *testing.T) {
	f := newFixture(t)
	_, err := f.bus.Append(f.ctx, "mission002", 0, []byte("[]"), []byte(`{"id":"mission002"}`))
	requireNoError(t, err)

	actual, err := f.ResolveMissionID(f.ctx, "MISSION001")
	requireNoError(t, err)
	expectEqual(t, "the id", actual, testMissionID)
	_, err = f.ResolveMissionID(f.ctx, "mission")
	expectRefusal(t, err, "matches several missions")
	_, err = f.ResolveMissionID(f.ctx, "other")
	expectRefusal(t, err, "there is no mission")
}

func TestRefreshMissionContinuesTheLastRead(t *testing.T) {
	f := newFixture(t)
	older, err := f.LoadMission(f.ctx, testMissionID)
	requireNoError(t, err)
	latest, err := f.LoadMission(f.ctx, testMissionID)
	requireNoError(t, err)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StatePaused})

	refreshed, err := f.RefreshMission(f.ctx, latest)
	requireNoError(t, err)
	expectEqual(t, "the latest mission is updated in place", refreshed == latest, true)
	expectEqual(t, "the state of the latest mission", refreshed.State, mission.StatePaused)
	reloaded, err := f.RefreshMission(f.ctx, older)
	requireNoError(t, err)
	expectEqual(t, "the state of the older mission", reloaded.State, mission.StatePaused)
	summary, err := f.GetSummary(f.ctx, testMissionID)
	requireNoError(t, err)
	expectEqual(t, "the state in the summary", summary.State, mission.StatePaused)
}

func TestFollowFromPassesOnlyNewEvents(t *testing.T) {
	f := newFixture(t)
	m, err := f.LoadMission(f.ctx, testMissionID)
	requireNoError(t, err)
	f.appendEvent("", 0, &mission.StateChanged{State: mission.StatePaused})

	eventCount := 0
	_, err = f.FollowFrom(f.ctx, m, func(update eventlog.Update) (bool, error) {
		eventCount += len(update.Events)
		return update.CaughtUp, nil
	})
	requireNoError(t, err)
	expectEqual(t, "the number of events", eventCount, 1)
}

func TestGetTaskLogsOmitsInterruptedGateRuns(t *testing.T) {
	f := newFixture(t)
	f.appendJob(1, job.KindAttempt, &mission.JobEnded{Failure: job.Failf(job.CauseTaskFailed, "failed"), Output: f.storeBlob("first")})
	f.appendJob(2, job.KindGate, &mission.JobEnded{Failure: job.Failf(job.CauseInterrupted, "stopped")})
	f.appendJob(3, job.KindAttempt, &mission.JobEnded{Output: f.storeBlob("second")})

	logs, err := f.GetTaskLogs(f.ctx, testMissionID, "A")
	requireNoError(t, err)
	var actual string
	for _, log := range logs {
		actual += fmt.Sprintf("job %d, attempt %d: %s; ", log.ID, log.Attempt, log.Output)
	}
	expectEqual(t, "the logs of A", actual, "job 1, attempt 1: first; job 3, attempt 2: second; ")

	logs, err = f.GetTaskLogs(f.ctx, testMissionID, "B")
	requireNoError(t, err)
	expectEqual(t, "the number of logs of B", len(logs), 0)
	_, err = f.GetTaskLogs(f.ctx, testMissionID, "missing")
	expectRefusal(t, err, "missing")
}

func TestDiffUsesTheLastAttemptThatChangedAFile(t *testing.T) {
	f := newFixture(t)
	failure := job.Failf(job.CauseTaskFailed, "failed")
	getDiff := func() error {
		_, err := f.GetDiff(f.ctx, testMissionID, "A")
		return err
	}
	f.expectRequest(getDiff(), "")

	f.appendJob(1, job.KindAttempt, &mission.JobEnded{Failure: failure, Edits: job.Blob{Object: "edits"}})
	f.appendJob(2, job.KindAttempt, &mission.JobEnded{Failure: failure})
	f.expectRequest(getDiff(), fmt.Sprintf(`diff {"repo":%q,"commit":"start","edits":{"object":"edits"}}`, f.checkout.ID))

	f.appendJob(3, job.KindAttempt, &mission.JobEnded{Change: &mission.Change{Commit: "change", ApprovalReasons: []string{"deletes a file"}}})
	f.appendEvent("A", 0, &mission.TaskStateChanged{State: mission.TaskWaiting})
	_, version, err := f.GetVersionedDiff(f.ctx, f.written, "A")
	f.expectRequest(err, fmt.Sprintf(`diff {"repo":%q,"commit":"change"}`, f.checkout.ID))
	expectEqual(t, "the version", version, "change")
}

func TestGetOwnership(t *testing.T) {
	f := newFixture(t)
	for _, testCase := range []struct {
		summary      mission.Summary
		isStandalone bool
		expected     status.Ownership
	}{
		{mission.Summary{ID: testMissionID}, true, status.Ownership{}},
		{mission.Summary{ID: testMissionID, Interrupted: true}, false, status.Ownership{RequiredCommand: "muster resume " + testMissionID}},
		{mission.Summary{ID: "unowned", IsQuiescent: true}, true, status.Ownership{IsQuiescent: true}},
		{mission.Summary{ID: "unowned"}, true, status.Ownership{RequiredCommand: "muster resume unowned"}},
		{mission.Summary{ID: "unowned"}, false, status.Ownership{RequiredCommand: "muster coordinator"}},
	} {
		expectEqual(t, "the ownership of "+testCase.summary.ID, f.GetOwnership(f.ctx, testCase.summary, testCase.isStandalone), testCase.expected)
	}
}
