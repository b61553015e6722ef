package mcp

import (
	"context"
	"errors"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec/loader"
)

// sessionHost implements Host with a session.Supervisor, for the missions of one repository.
type sessionHost struct {
	supervisor *session.Supervisor
	repository *checkout.Checkout
}

// NewSessionHost returns a Host that serves the missions of repository through supervisor.
func NewSessionHost(supervisor *session.Supervisor, repository *checkout.Checkout) Host {
	return &sessionHost{supervisor: supervisor, repository: repository}
}

func (h *sessionHost) ListMissions(ctx context.Context) (summaries []mission.Summary, err error) {
	err = h.supervisor.WithSession(ctx, func(s *session.Session) (err error) {
		summaries, err = s.ListRepositoryMissions(ctx, h.repository)
		return err
	})
	return summaries, err
}

func (h *sessionHost) PrepareDraft(ctx context.Context, file []byte, flags loader.Flags) (*submission.Draft, error) {
	return submission.LoadDraft(ctx, submission.Input{Flags: flags, File: &loader.File{Name: "mission_file", Data: file}})
}

func (h *sessionHost) StartMission(ctx context.Context, draft *submission.Draft) error {
	return h.supervisor.StartMission(ctx, draft)
}

func (h *sessionHost) WithMission(ctx context.Context, prefix string, access Access, handle func(Target) error) error {
	return h.supervisor.WithSession(ctx, func(s *session.Session) error {
		m, err := h.loadMission(ctx, s, prefix)
		if err != nil {
			return err
		}
		if access != AccessRead {
			if err := s.EnsureCoordinator(ctx); err != nil {
				return err
			}
		}
		target := Target{Client: s.Client, Mission: m}
		if access != AccessRun {
			return handle(target)
		}
		target.Checkouts = s.FindCheckouts(ctx, m)
		err = handle(target)
		if _, refused := errors.AsType[*job.RefusedError](err); !refused { // after any other error, the request may have been applied
			h.supervisor.ResumeMission(m.ID)
		}
		return err
	})
}

// loadMission loads the mission that prefix selects, and refuses one of another repository.
func (h *sessionHost) loadMission(ctx context.Context, s *session.Session, prefix string) (*mission.Mission, error) {
	missionID, err := s.FindMissionID(ctx, prefix)
	if err != nil {
		return nil, err
	}
	m, err := s.LoadMission(ctx, missionID)
	if err != nil {
		return nil, err
	}
	repoIDs, err := s.IdentifyRepository(ctx, h.repository)
	if err != nil {
		return nil, err
	}
	if !repoIDs.HasMission(m.Summary()) {
		return nil, job.Refusef("mission %s is in another repository than this server: call list for those that are here", missionID)
	}
	return m, nil
}

func (h *sessionHost) GetRunner(missionID string) *session.BackgroundRun {
	if !h.supervisor.HasRun(missionID) {
		return nil
	}
	return h.supervisor.ResumeMission(missionID)
}
