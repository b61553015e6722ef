package session

import (
	"testing"

	"github.com/muster/muster/coordinator/client"
)

func TestSupervisorRunsMissionUntilItEnds(t *testing.T) {
	f := newFixture(t)
	supervisor := f.manager.NewSupervisor(t.Context(), "test", RoleOptions{})
	defer supervisor.Close()
	draft := f.loadDraft("")
	missionID := draft.Config.ID
	if supervisor.HasRun(missionID) {
		t.Error("HasRun is true before StartMission")
	}
	mustSucceed(t, supervisor.StartMission(t.Context(), draft))
	receiveValue(t, f.launcher.roleStarts)
	run := supervisor.ResumeMission(missionID)
	if supervisor.ResumeMission(missionID) != run {
		t.Error("ResumeMission started a second run for a running mission")
	}
	mustSucceed(t, supervisor.WithSession(t.Context(), func(s *Session) error {
		return s.Cancel(t.Context(), client.CancelRequest{MissionID: missionID})
	}))
	receiveValue(t, run.Done)
	mustSucceed(t, run.Err)
	if supervisor.serverSession != nil || supervisor.activeCount != 0 {
		t.Errorf("%d sessions and %d runs remain, expected none", supervisor.sessionCount, supervisor.activeCount)
	}
}

func TestSupervisorLimitsConcurrentRuns(t *testing.T) {
	f := newFixture(t)
	supervisor := f.manager.NewSupervisor(t.Context(), "test", RoleOptions{})
	defer supervisor.Close()
	supervisor.activeCount = maxBackgroundRuns
	if err := supervisor.StartMission(t.Context(), f.loadDraft("")); !isRefusal(err) {
		t.Errorf("StartMission returned %v, expected a refusal", err)
	}
	if supervisor.sessionCount != 0 {
		t.Errorf("%d sessions remain after the refusal, expected none", supervisor.sessionCount)
	}
}
