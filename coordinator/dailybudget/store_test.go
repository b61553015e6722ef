package dailybudget

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// memoryStorage has one document and no missions.
type memoryStorage struct {
	Storage
	mu         sync.Mutex
	data       []byte
	writeCount int
}

func (*memoryStorage) ListSummaries(context.Context) ([][]byte, error) { return nil, nil }

func (s *memoryStorage) GetDocument(context.Context, string, uint64) (bus.Document, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return bus.Document{Data: s.data}, nil
}

func (s *memoryStorage) UpdateDocument(_ context.Context, _ string, change func([]byte) ([]byte, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := change(s.data)
	if err == nil {
		s.data = data
		s.writeCount++
	}
	return err
}

// newCall returns a call of 100 input and 100 output tokens, at 1 nanodollar each.
func newCall(id string) job.ModelCall {
	return job.ModelCall{ID: id, Input: job.Cost{Tokens: 100, Money: 100}, MinOutput: 100, MaxOutput: 100, OutputPrice: 1}
}

func settleCall(t *testing.T, store Store, callID string, tokens int64) error {
	settled := &mission.BudgetSettled{CallID: callID, Cost: job.Cost{Tokens: tokens, Money: job.Nanodollars(tokens)}}
	return store.ApplyEvents(t.Context(), "m", []mission.Event{{Time: time.Now(), Payload: settled}})
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectOutcome(t *testing.T, store Store, call job.ModelCall, expected budget.Outcome) Decision {
	t.Helper()
	decision, err := store.HoldCall(t.Context(), call)
	if err != nil || decision.Outcome != expected {
		t.Fatalf("call %s: got %+v, %v; expected the outcome %d", call.ID, decision, err, expected)
	}
	return decision
}

func TestNothingIsWrittenWithoutACap(t *testing.T) {
	storage := &memoryStorage{}
	store := NewStore(storage)
	expectOutcome(t, store, newCall("a"), budget.Granted)
	requireNoError(t, store.RecordCall(t.Context(), "a", budget.Reservation{}))
	requireNoError(t, settleCall(t, store, "a", 1))
	if storage.writeCount != 0 {
		t.Errorf("the ledger was written %d times", storage.writeCount)
	}
}

func TestCallWaitsUntilOldChargesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := NewStore(&memoryStorage{})
		startTime := time.Now()
		requireNoError(t, store.SetCap(t.Context(), job.Cost{Money: 300}))
		expectOutcome(t, store, newCall("a"), budget.Granted)
		expectOutcome(t, store, newCall("a"), budget.Granted) // a repeated request
		expectOutcome(t, store, newCall("b"), budget.Deferred)
		requireNoError(t, settleCall(t, store, "a", 150))
		requireNoError(t, settleCall(t, store, "a", 150))

		retryTime := expectOutcome(t, store, newCall("b"), budget.Exhausted).RetryTime
		if !retryTime.Equal(startTime.Add(Window + time.Minute)) {
			t.Errorf("the retry time is %v after the charge", retryTime.Sub(startTime))
		}
		unpriced := job.ModelCall{ID: "local", Input: job.Cost{Tokens: 100}, MaxOutput: 100}
		expectOutcome(t, store, unpriced, budget.Granted)
		time.Sleep(time.Until(retryTime) - time.Second)
		expectOutcome(t, store, newCall("b"), budget.Exhausted)
		time.Sleep(time.Second)
		expectOutcome(t, store, newCall("b"), budget.Granted)

		time.Sleep(activeHoldAge + time.Second) // the process that holds b has died
		expectOutcome(t, store, newCall("c"), budget.Exhausted)
		requireNoError(t, store.SetCap(t.Context(), job.Cost{Tokens: 199}))
		if decision := expectOutcome(t, store, newCall("c"), budget.Exhausted); !decision.RetryTime.IsZero() {
			t.Errorf("a call that exceeds the whole cap is retried at %v", decision.RetryTime)
		}
		requireNoError(t, store.SetCap(t.Context(), job.Cost{}))
		expectOutcome(t, store, newCall("c"), budget.Granted)
	})
}

func TestSpendingThatALogHasLostIsChargedOnce(t *testing.T) {
	store := NewStore(&memoryStorage{})
	requireNoError(t, store.SetCap(t.Context(), job.Cost{Tokens: 300}))
	event := mission.Event{Time: time.Now().Add(-time.Second), Seq: 9, Payload: &mission.LogTruncated{LostCost: job.Cost{Tokens: 120}}}
	requireNoError(t, store.ApplyEvents(t.Context(), "m", []mission.Event{event, event}))
	if account, err := store.GetAccount(t.Context()); err != nil || account.Used.Tokens != 120 {
		t.Errorf("got %+v, %v; expected 120 used tokens", account, err)
	}
}

// Each call is billed at a random time before its settlement, and some are never settled.
func TestNoWindowExceedsTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 3000
		store := NewStore(&memoryStorage{})
		requireNoError(t, store.SetCap(t.Context(), job.Cost{Tokens: limit}))
		bills := make([][]billEntry, 12)
		var missions sync.WaitGroup
		for index := range bills {
			missions.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(index)))
				sleep := func() { time.Sleep(time.Duration(random.Int64N(int64(maxCallDuration / 2)))) }
				for callIndex := range 200 {
					sleep()
					call := newCall(fmt.Sprint(index, "-", callIndex))
					if decision, err := store.HoldCall(t.Context(), call); err != nil || decision.Outcome != budget.Granted {
						continue
					}
					sleep()
					tokens := 150 + random.Int64N(51)
					bills[index] = append(bills[index], billEntry{time.Now(), tokens})
					sleep()
					if random.IntN(5) > 0 {
						_ = settleCall(t, store, call.ID, tokens)
					}
				}
			})
		}
		missions.Wait()
		expectWindowsWithinLimit(t, slices.Concat(bills...), limit)
	})
}

type billEntry struct {
	time   time.Time
	tokens int64
}

func expectWindowsWithinLimit(t *testing.T, entries []billEntry, limit int64) {
	var total int64
	for _, first := range entries {
		total += first.tokens
		var windowTotal int64
		for _, entry := range entries {
			if age := entry.time.Sub(first.time); age >= 0 && age <= Window {
				windowTotal += entry.tokens
			}
		}
		if windowTotal > limit {
			t.Fatalf("%d tokens were billed in the 24 hours from %v", windowTotal, first.time)
		}
	}
	if total < 2*limit {
		t.Errorf("only %d tokens were billed in over two days", total)
	}
}
