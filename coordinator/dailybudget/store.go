package dailybudget

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

const documentName = "budget.daily"

// Storage is the part of *bus.Bus that a Store uses.
type Storage interface {
	eventlog.Log
	ListSummaries(ctx context.Context) ([][]byte, error)
	GetDocument(ctx context.Context, name string, newerThan uint64) (bus.Document, error)
	UpdateDocument(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error
}

// Store reads and changes the ledger. It holds no state, and repeating any of its operations has no further effect.
type Store struct{ storage Storage }

// NewStore returns the store of the ledger in storage.
func NewStore(storage Storage) Store { return Store{storage} }

func decodeLedger(data []byte) (*ledger, error) {
	l := newLedger()
	if len(data) > 0 {
		if err := json.Unmarshal(data, l); err != nil {
			return nil, fmt.Errorf("decode the daily budget: %w", err)
		}
	}
	l.removeExpired(time.Now())
	return l, nil
}

// readLedger returns the current ledger. It runs the count if that is due, so that a crash cannot leave it undone.
func (s Store) readLedger(ctx context.Context) (*ledger, error) {
	for {
		document, err := s.storage.GetDocument(ctx, documentName, 0)
		if err != nil {
			return nil, fmt.Errorf("read the daily budget: %w", err)
		}
		l, err := decodeLedger(document.Data)
		if err != nil || l.UncountedSince.IsZero() {
			return l, err
		}
		if err := s.countSpending(ctx, l.UncountedSince); err != nil {
			return nil, fmt.Errorf("count the spending of the last 24 hours: %w", err)
		}
	}
}

// updateLedger applies change, again after each conflict.
func (s Store) updateLedger(ctx context.Context, change func(*ledger)) error {
	return s.storage.UpdateDocument(ctx, documentName, func(old []byte) ([]byte, error) {
		l, err := decodeLedger(old)
		if err != nil {
			return nil, err
		}
		change(l)
		return json.Marshal(l)
	})
}

// updateIfCapped applies change to the counted ledger. Without a cap it only reads.
func (s Store) updateIfCapped(ctx context.Context, change func(*ledger)) error {
	for isDone := false; !isDone; {
		current, err := s.readLedger(ctx)
		if err != nil || !current.hasCap() {
			return err
		}
		err = s.updateLedger(ctx, func(l *ledger) {
			isDone = l.hasCap() && l.UncountedSince.IsZero()
			if isDone {
				change(l)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SetCap replaces the cap. A zero limit removes it.
func (s Store) SetCap(ctx context.Context, limit job.Cost) error {
	return s.updateLedger(ctx, func(l *ledger) {
		if limit == (job.Cost{}) {
			*l = ledger{DeletedMissions: l.DeletedMissions}
			return
		}
		if !l.hasCap() {
			l.UncountedSince = time.Now().UTC()
		}
		l.Cap = limit
	})
}

// GetAccount returns the cap and what counts toward it. It returns the zero value if there is no cap.
func (s Store) GetAccount(ctx context.Context) (budget.Account, error) {
	l, err := s.readLedger(ctx)
	if err != nil {
		return budget.Account{}, err
	}
	return l.getAccount(time.Now().Add(-maxCallDuration)), nil
}

// CheckCall returns what HoldCall would decide, and stores nothing.
func (s Store) CheckCall(ctx context.Context, call job.ModelCall) (Decision, error) {
	l, err := s.readLedger(ctx)
	if err != nil {
		return Decision{}, err
	}
	return l.checkCall(time.Now(), &call), nil
}

// HoldCall checks call against the cap, and stores its hold if it is granted.
func (s Store) HoldCall(ctx context.Context, call job.ModelCall) (Decision, error) {
	decision := Decision{Decision: budget.Decision{Outcome: budget.Granted, MaxOutputTokens: call.MaxOutput}}
	err := s.updateIfCapped(ctx, func(l *ledger) {
		now := time.Now().UTC()
		decision = l.checkCall(now, &call)
		if decision.Outcome == budget.Granted {
			l.addHold(call.ID, hold{StartTime: now, MaxCost: decision.MaxCost, MaxOutput: decision.MaxOutputTokens})
		}
	})
	return decision, err
}

// RecordCall stores the hold of a call that was granted without a cap, in case one has been set since.
func (s Store) RecordCall(ctx context.Context, callID string, reservation budget.Reservation) error {
	return s.updateIfCapped(ctx, func(l *ledger) {
		l.addHold(callID, hold{StartTime: time.Now().UTC(), MaxCost: reservation.MaxCost, MaxOutput: reservation.MaxOutputTokens})
	})
}

// ReleaseCall removes the hold of a call that will not be sent.
func (s Store) ReleaseCall(ctx context.Context, callID string) error {
	return s.updateIfCapped(ctx, func(l *ledger) { delete(l.Holds, callID) })
}

// ApplyEvents records the costs in events, which are stored in the log of missionID. It does no I/O if they have none.
func (s Store) ApplyEvents(ctx context.Context, missionID string, events []mission.Event) error {
	if !slices.ContainsFunc(events, isCharge) {
		return nil
	}
	return s.updateIfCapped(ctx, func(l *ledger) {
		for i := range events {
			l.applyCharge(missionID, &events[i])
		}
	})
}
