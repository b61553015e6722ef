package session

import (
	"context"
	"errors"
	"testing"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
)

func TestCancelledRunRecordsInterrupt(t *testing.T) {
	f := newFixture(t)
	_, results, interrupt := f.startRun(f.openSession(), RunOptions{})
	if hasPeers := receiveValue(t, f.launcher.roleStarts); hasPeers {
		t.Error("a role in embedded mode has HasPeers set")
	}
	interrupt()
	result := receiveValue(t, results)
	if !errors.Is(result.err, context.Canceled) || !result.mission.Interrupted || result.mission.State.IsTerminal() {
		t.Errorf("error %v, state %s, interrupted %t; expected an interrupted mission that has not ended", result.err, result.mission.State, result.mission.Interrupted)
	}
}

func TestCancelOnExitCancelsMission(t *testing.T) {
	f := newFixture(t)
	_, results, interrupt := f.startRun(f.openSession(), RunOptions{CancelOnExit: true})
	receiveValue(t, f.launcher.roleStarts)
	interrupt()
	if actual := receiveValue(t, results).mission.State; actual != mission.StateCancelled {
		t.Errorf("the state is %s, expected %s", actual, mission.StateCancelled)
	}
}

func TestFailedRoleEndsRun(t *testing.T) {
	f := newFixture(t)
	f.launcher.roleErr = errors.New("the worker has failed")
	_, results, _ := f.startRun(f.openSession(), RunOptions{})
	if err := receiveValue(t, results).err; !errors.Is(err, f.launcher.roleErr) {
		t.Errorf("Wait returned %v, expected the role's error", err)
	}
}

func TestRunEndsWhenAnotherSessionCancelsMission(t *testing.T) {
	f := newFixture(t)
	missionID, results, _ := f.startRun(f.openSession(), RunOptions{})
	receiveValue(t, f.launcher.roleStarts)
	mustSucceed(t, f.openSession().Cancel(t.Context(), client.CancelRequest{MissionID: missionID}))
	result := receiveValue(t, results)
	if result.err != nil || result.mission.State != mission.StateCancelled {
		t.Errorf("error %v and state %s, expected a cancelled mission and no error", result.err, result.mission.State)
	}
}

func TestRunTakesOverWhenHubExits(t *testing.T) {
	f := newFixture(t)
	options, err := f.manager.CompleteRoleOptions(RoleOptions{})
	mustSucceed(t, err)
	hub, err := f.manager.OpenHub(t.Context(), HubAddress{}, options)
	mustSucceed(t, err)
	mustSucceed(t, hub.AcceptLocalClients())
	if _, err := f.manager.OpenHub(t.Context(), HubAddress{}, options); !isRefusal(err) {
		t.Errorf("a second hub returned %v, expected a refusal", err)
	}
	s := f.openSession()
	if s.RequiresResume() || s.IsStandalone() {
		t.Fatal("the session is in embedded mode although a hub is running")
	}
	_, results, interrupt := f.startRun(s, RunOptions{})
	hub.Close()
	if hasPeers := receiveValue(t, f.launcher.roleStarts); hasPeers {
		t.Error("the role that took over has HasPeers set")
	}
	interrupt()
	if result := receiveValue(t, results); !result.mission.Interrupted || !s.RequiresResume() {
		t.Errorf("Wait returned %v, expected an interrupted mission in embedded mode", result.err)
	}
}
