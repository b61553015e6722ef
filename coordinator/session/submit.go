package session

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
)

// SubmitOrAttach submits draft without running it. If a mission with the draft's key exists, it attaches to that
// mission instead. It returns the mission's id.
func (s *Session) SubmitOrAttach(ctx context.Context, draft *submission.Draft) (string, error) {
	existing, err := s.LoadByKey(ctx, &draft.SubmitRequest)
	if err != nil {
		return "", err
	}
	if existing != nil {
		return existing.ID, s.attach(ctx, existing, draft.Deadline)
	}
	return draft.Config.ID, s.submitDraft(ctx, draft)
}

func (s *Session) submitDraft(ctx context.Context, draft *submission.Draft) error {
	if err := s.EnsureCoordinator(ctx); err != nil {
		return err
	}
	if err := s.Submit(ctx, &draft.SubmitRequest); err != nil {
		return err
	}
	for _, note := range draft.Notes {
		s.manager.notifyf("%s", note)
	}
	return nil
}

// attach continues m, which has the key of a new submission, with that submission's deadline.
func (s *Session) attach(ctx context.Context, m *mission.Mission, deadline time.Time) error {
	s.manager.notifyf("Attaching to mission %s, which has this key and is %s. Its own goal, tasks and settings apply.", m.ID, m.State)
	if err := s.EnsureCoordinator(ctx); err != nil {
		return err
	}
	return s.Attach(ctx, client.AttachRequest{Mission: m, Checkouts: s.FindCheckouts(ctx, m), Deadline: deadline})
}
