package session

import (
	"errors"
	"testing"

	"github.com/muster/muster/shared/bus"
)

func TestSubmittedMissionIsUnattended(t *testing.T) {
	f := newFixture(t)
	s := f.openSession()
	missionID, err := s.SubmitOrAttach(t.Context(), f.loadDraft(""))
	mustSucceed(t, err)
	summary, err := s.GetSummary(t.Context(), missionID)
	mustSucceed(t, err)
	if !s.IsUnattended(summary) {
		t.Error("IsUnattended is false in the session whose coordinator owns the mission")
	}
	other := f.openSession()
	mustSucceed(t, other.EnsureCoordinator(t.Context()))
	if other.IsUnattended(summary) {
		t.Error("IsUnattended is true for a mission that another session owns")
	}
}

func TestSecondSubmissionWithSameKeyAttaches(t *testing.T) {
	f := newFixture(t)
	s := f.openSession()
	firstID, err := s.SubmitOrAttach(t.Context(), f.loadDraft("nightly"))
	mustSucceed(t, err)
	secondID, err := s.SubmitOrAttach(t.Context(), f.loadDraft("nightly"))
	mustSucceed(t, err)
	latestID, err := s.FindMissionID(t.Context(), "")
	mustSucceed(t, err)
	if secondID != firstID || latestID != firstID {
		t.Errorf("the second id is %s and the latest %s, expected %s for both", secondID, latestID, firstID)
	}
}

func TestWithCoordinatorStopsCoordinatorAfterRequest(t *testing.T) {
	f := newFixture(t)
	s := f.openSession()
	draft := f.loadDraft("")
	mustSucceed(t, s.WithCoordinator(t.Context(), func() error { return s.Submit(t.Context(), &draft.SubmitRequest) }))
	if err := s.Submit(t.Context(), &f.loadDraft("").SubmitRequest); !errors.Is(err, bus.ErrNoCoordinator) {
		t.Errorf("a later submission returned %v, expected %v", err, bus.ErrNoCoordinator)
	}
}
