package session

import (
	"context"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
)

// reconcileRefs is Client.ReconcileRefs, with a notice if the log was behind the refs.
func (s *Session) reconcileRefs(ctx context.Context, m *mission.Mission, checkouts client.Checkouts) (*mission.Mission, error) {
	previousSeq := m.Seq
	current, err := s.ReconcileRefs(ctx, m, checkouts)
	if err == nil && current.Seq != previousSeq {
		s.manager.notifyf("The log of mission %s was behind its refs, which show %s as landed. It is charged the %d tokens that this repository has on record.",
			m.ID, status.FormatCount(current.CountTasks(mission.TaskLanded), "task"), current.Budget.Used.Tokens)
	}
	return current, err
}

// reconcileRestoredMissions reconciles each unfinished mission before a hub can run its tasks again. A mission with
// a repository that has no local checkout is interrupted instead, so that it waits for muster resume.
func (s *Session) reconcileRestoredMissions(ctx context.Context) error {
	summaries, err := s.ListMissions(ctx)
	if err != nil {
		return err
	}
	var loadErr error
	for _, summary := range summaries {
		if summary.State.IsTerminal() {
			continue
		}
		m, err := s.LoadMission(ctx, summary.ID)
		if err != nil {
			s.manager.notifyf("Mission %s was not compared with its refs, so run muster doctor: %v", summary.ID, err)
			loadErr = err
			continue
		}
		if err := s.reconcileRestoredMission(ctx, m); err != nil {
			return err
		}
	}
	return loadErr
}

func (s *Session) reconcileRestoredMission(ctx context.Context, m *mission.Mission) error {
	checkouts := s.FindCheckouts(ctx, m)
	if slices.Contains(checkouts, nil) {
		if err := maintenance.InterruptMission(ctx, s.bus, m); err != nil {
			return err
		}
		s.manager.notifyf("Mission %s was not compared with its repository, so it waits for muster resume there.", m.ID)
		return nil
	}
	// A fleet that was just restored may have no coordinator yet, so the session starts one in either mode.
	if err := s.startOwnCoordinator(ctx); err != nil {
		return err
	}
	_, err := s.reconcileRefs(ctx, m, checkouts)
	return err
}
