package session

import (
	"context"

	"github.com/muster/muster/coordinator/branchmerge"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/bus"
)

// FetchResult loads a mission, reconciles it with its refs, and fetches its commits into all of its repositories.
func (s *Session) FetchResult(ctx context.Context, missionID string) (*mission.Mission, client.Checkouts, error) {
	m, err := s.LoadMission(ctx, missionID)
	if err != nil {
		return nil, nil, err
	}
	checkouts := s.FindCheckouts(ctx, m)
	m, err = s.reconcileRefs(ctx, m, checkouts)
	if err != nil {
		return nil, nil, err
	}
	return m, checkouts, s.FetchAllRepos(ctx, m, checkouts)
}

// MergeResult merges the result of finished into the current branch of each checkout. If a branch has moved since
// the mission started, the merged tree must first pass the gate, which runs with options.
func (m *Manager) MergeResult(ctx context.Context, finished *mission.Mission, checkouts client.Checkouts, options RunOptions) ([]*branchmerge.BranchUpdate, error) {
	merge, err := branchmerge.Prepare(ctx, finished, checkouts)
	if err != nil {
		return nil, err
	}
	if merge.NeedsGate() {
		m.notifyf("The branch has moved since the mission began, so the result is gated again on top of it.")
		if err := m.runMergeGate(ctx, merge, options); err != nil {
			return nil, err
		}
	}
	if err := merge.Apply(ctx); err != nil {
		return nil, err
	}
	return merge.Updates, nil
}

// runMergeGate uses a new session. The caller's coordinator may have adopted the merged mission in order to serve a
// fetch, and a worker in that session would continue the mission if it is unfinished.
func (m *Manager) runMergeGate(ctx context.Context, merge *branchmerge.Merge, options RunOptions) error {
	s, err := m.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	options.CancelOnExit = true // only this call uses the check's result
	return merge.RunGate(ctx, func() *bus.Bus { return s.bus }, func(check *client.SubmitRequest) (*mission.Mission, error) {
		run, err := s.NewRunner(options).Start(ctx, &submission.Draft{SubmitRequest: *check})
		if err != nil {
			return nil, err
		}
		run.checkouts = nil // a check has no branch
		m.notifyf("Checking as mission %s.", check.Config.ID)
		return run.Wait(ctx)
	})
}
