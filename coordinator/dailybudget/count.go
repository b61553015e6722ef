package dailybudget

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// countSpending stores the count for the cap that was set at setTime, unless another process has.
func (s Store) countSpending(ctx context.Context, setTime time.Time) error {
	summaries, err := s.storage.ListSummaries(ctx)
	if err != nil {
		return err
	}
	byMission := map[string]*ledger{}
	for _, encoded := range summaries {
		var summary mission.Summary
		if err := json.Unmarshal(encoded, &summary); err != nil {
			return err
		}
		if summary.Used.Add(summary.Reserved) == (job.Cost{}) {
			continue
		}
		byMission[summary.ID], err = s.readMissionSpending(ctx, summary.ID)
		if err != nil {
			return err
		}
	}
	return s.updateLedger(ctx, func(l *ledger) {
		if !l.UncountedSince.Equal(setTime) {
			return
		}
		l.UncountedSince = time.Time{}
		for _, deleted := range l.DeletedMissions {
			l.Charges.addAll(deleted)
		}
		for id, spending := range byMission {
			if l.DeletedMissions[id] == nil {
				l.Charges.addAll(spending.Charges)
				maps.Copy(l.Holds, spending.Holds)
			}
		}
	})
}

// readMissionSpending returns the charges and holds of one mission. Of a damaged log, it counts the readable part.
func (s Store) readMissionSpending(ctx context.Context, missionID string) (*ledger, error) {
	spending := newLedger()
	_, err := eventlog.ScanEvents(ctx, s.storage, missionID, func(e *mission.Event) {
		if reserved, ok := e.Payload.(*mission.BudgetReserved); ok {
			spending.addHold(reserved.CallID, hold{StartTime: e.Time, MaxCost: reserved.MaxCost, MaxOutput: reserved.MaxOutputTokens})
		}
		spending.applyCharge(missionID, e)
	})
	if ctx.Err() != nil || errors.Is(err, bus.ErrUnavailable) {
		return nil, errors.Join(err, ctx.Err())
	}
	if err != nil && !errors.Is(err, bus.ErrNotFound) {
		slog.Warn("the daily budget counts only the readable part of a mission's log", "mission", missionID, "error", err)
	}
	spending.removeExpired(time.Now())
	return spending, nil
}

// RetainSpending keeps the charges of the last 24 hours of a mission whose log is about to be deleted, for a later count.
func (s Store) RetainSpending(ctx context.Context, m *mission.Mission) error {
	if m.Budget.Used == (job.Cost{}) || time.Since(m.UpdatedAt) > Window {
		return nil
	}
	spending, err := s.readMissionSpending(ctx, m.ID)
	if err != nil {
		return err
	}
	return s.updateLedger(ctx, func(l *ledger) { l.DeletedMissions[m.ID] = spending.getMaxCharges() })
}
