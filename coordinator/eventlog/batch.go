package eventlog

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// BatchLog is the part of *bus.Bus that ReplayAll uses.
type BatchLog interface {
	ReadLogs(ctx context.Context, missionIDs []string, visit func(missionID string, position bus.Position, record []byte, err error)) error
}

// Replayed is a fully replayed mission, with what the caller of ReplayAll has collected from its events.
type Replayed[T any] struct {
	Summary   mission.Summary
	Mission   mission.Mission
	Collected T
	// End is the position of the last record.
	End bus.Position
	// Err is the first error in reading or replaying the log.
	Err error
}

// These limits of one scan bound the memory of ReplayAll.
const (
	maxBatchMissions = 100
	maxBatchTasks    = 10_000
)

// ReplayAll replays many missions from their first events, in far fewer requests than one Reader for each. It calls
// collect for each record and finish for each mission. It skips a mission that has been deleted, and continues
// after a damaged log, so that one cannot hide the others.
func ReplayAll[T any](ctx context.Context, log BatchLog, summaries []mission.Summary,
	collect func(*Replayed[T], []mission.Event), finish func(*Replayed[T]) error,
) error {
	for len(summaries) > 0 {
		size := getBatchSize(summaries)
		if err := replayBatch(ctx, log, summaries[:size], collect, finish); err != nil {
			return err
		}
		summaries = summaries[size:]
	}
	return nil
}

func getBatchSize(summaries []mission.Summary) int {
	size := 0
	taskCount := 0
	for size < min(len(summaries), maxBatchMissions) && taskCount < maxBatchTasks {
		taskCount += summaries[size].Tasks
		size++
	}
	return size
}

func replayBatch[T any](ctx context.Context, log BatchLog, summaries []mission.Summary,
	collect func(*Replayed[T], []mission.Event), finish func(*Replayed[T]) error,
) error {
	var ids []string
	replayedByID := map[string]*Replayed[T]{}
	for _, summary := range summaries {
		ids = append(ids, summary.ID)
		replayedByID[summary.ID] = &Replayed[T]{Summary: summary}
	}
	err := log.ReadLogs(ctx, ids, func(id string, position bus.Position, record []byte, readErr error) {
		replayed := replayedByID[id]
		replayed.End = position
		replayed.Err = cmp.Or(replayed.Err, readErr)
		if replayed.Err != nil {
			return
		}
		events, err := replayed.Mission.Replay(record, nil)
		replayed.Err = err
		collect(replayed, events)
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		replayed := replayedByID[id]
		if errors.Is(replayed.Err, bus.ErrUnavailable) {
			return replayed.Err
		}
		if replayed.End == 0 {
			continue
		}
		if err := finish(replayed); err != nil {
			return err
		}
	}
	return nil
}
