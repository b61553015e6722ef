package eventlog

import (
	"context"
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/bus"
)

// JobIndex is a Projection that locates the records in which the jobs of each task start and end. It holds positions
// and not the events, whose inline edits and output are most of a log. The zero value is an empty index.
type JobIndex struct {
	// positions is keyed by task id. Each list is ascending and has no duplicates.
	positions map[string][]bus.Position
}

// SectionName implements Projection.
func (*JobIndex) SectionName() string { return "jobs" }

// ApplyEvents implements Projection.
func (index *JobIndex) ApplyEvents(_ *mission.Mission, position bus.Position, events []mission.Event) {
	if index.positions == nil {
		index.positions = map[string][]bus.Position{}
	}
	for i := range events {
		e := &events[i]
		if !isJobStartOrEnd(e) {
			continue
		}
		positions := index.positions[e.TaskID]
		if len(positions) == 0 || positions[len(positions)-1] != position {
			index.positions[e.TaskID] = append(positions, position)
		}
	}
}

// MarshalSnapshot implements Projection.
func (index *JobIndex) MarshalSnapshot() ([]byte, error) { return binarycodec.Marshal(index) }

// UnmarshalSnapshot implements Projection.
func (index *JobIndex) UnmarshalSnapshot(data []byte) error {
	return binarycodec.Unmarshal(data, index)
}

// Reset implements Projection.
func (index *JobIndex) Reset() { index.positions = nil }

func isJobStartOrEnd(e *mission.Event) bool {
	switch e.Payload.(type) {
	case *mission.JobStarted, *mission.JobEnded:
		return true
	}
	return false
}

// ScanTaskJobs passes to visit the events that start and end the jobs of one task, in order. With a snapshot, it
// reads only the JobIndex, the tail and the records that have those events.
func ScanTaskJobs(ctx context.Context, store Store, missionID, taskID string, visit func(*mission.Event)) error {
	var index JobIndex
	if err := LoadProjection(ctx, store, missionID, &index); err != nil {
		return err
	}
	for _, position := range index.positions[taskID] {
		record, err := store.GetRecord(ctx, position)
		if err != nil {
			return fmt.Errorf("read the record of mission %s at position %d: %w", missionID, position, err)
		}
		events, err := mission.DecodeRecord(record)
		if err != nil {
			return fmt.Errorf("decode the record of mission %s at position %d: %w", missionID, position, err)
		}
		for i := range events {
			if events[i].TaskID == taskID && isJobStartOrEnd(&events[i]) {
				visit(&events[i])
			}
		}
	}
	return nil
}
