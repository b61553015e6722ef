package jobrunner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// A job's progress is stored as numbered parts. Part 0 is complete, and each later one holds what a save has changed.
// When the later parts outweigh a complete one, part 0 is replaced and the numbers are used again. Its generation then
// distinguishes the current parts from those that remain of earlier generations.

const (
	// maxProgressParts bounds the requests that loading takes.
	maxProgressParts = 200
	// minCompactionBytes is the total size of the later parts up to which they are never replaced by a complete one.
	minCompactionBytes = 1 << 20
)

// Progress is the state from which a later job can resume an attempt.
type Progress struct {
	Conversation []byte `json:"conversation"`
	Edits        []byte `json:"edits,omitempty"`
	// MessageState is the agent's inbox cursor and its pending question.
	MessageState json.RawMessage `json:"talk,omitempty"`
}

func (p *Progress) getSize() int { return len(p.Conversation) + len(p.Edits) }

// progressPart is the stored form of a part. Conversation and Edits hold the bytes between the ends that are retained
// from the previous part.
type progressPart struct {
	Progress
	Generation           int          `json:"generation,omitempty"`
	RetainedConversation retainedEnds `json:"retained_conversation,omitzero"`
	RetainedEdits        retainedEnds `json:"retained_edits,omitzero"`
}

// retainedEnds are the lengths of the prefix and the suffix that two versions of a value have in common.
type retainedEnds struct {
	Prefix int `json:"prefix"`
	Suffix int `json:"suffix"`
}

// diffBytes returns the ends that previous and next share, and the part of next between them.
func diffBytes(previous, next []byte) (ends retainedEnds, middle []byte) {
	limit := min(len(previous), len(next))
	for ends.Prefix < limit && previous[ends.Prefix] == next[ends.Prefix] {
		ends.Prefix++
	}
	for ends.Prefix+ends.Suffix < limit && previous[len(previous)-1-ends.Suffix] == next[len(next)-1-ends.Suffix] {
		ends.Suffix++
	}
	return ends, next[ends.Prefix : len(next)-ends.Suffix]
}

// patchBytes reverses diffBytes.
func patchBytes(previous []byte, ends retainedEnds, middle []byte) ([]byte, error) {
	if ends.Prefix < 0 || ends.Suffix < 0 || ends.Prefix > len(previous)-ends.Suffix {
		return nil, fmt.Errorf("it retains %d and %d bytes of %d", ends.Prefix, ends.Suffix, len(previous))
	}
	return slices.Concat(previous[:ends.Prefix], middle, previous[len(previous)-ends.Suffix:]), nil
}

// progressWriter divides one job's saves into parts. The zero value has saved nothing.
type progressWriter struct {
	mu    sync.Mutex
	saved Progress
	// nextIndex is 0 if the next part must be complete.
	generation, nextIndex int
	// deltaBytes is the total size of the parts after part 0.
	deltaBytes int
}

// writeProgress passes the next part to put. It retains the slices in progress.
func (w *progressWriter) writeProgress(progress Progress, put func(index int, data []byte) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	part := progressPart{Progress: progress, Generation: w.generation}
	part.RetainedConversation, part.Conversation = diffBytes(w.saved.Conversation, progress.Conversation)
	part.RetainedEdits, part.Edits = diffBytes(w.saved.Edits, progress.Edits)
	w.deltaBytes += part.getSize()
	if w.nextIndex == 0 || w.nextIndex == maxProgressParts || w.deltaBytes > max(2*progress.getSize(), minCompactionBytes) {
		w.generation++
		w.nextIndex = 0
		w.deltaBytes = 0
		part = progressPart{Progress: progress, Generation: w.generation}
	}
	data, err := json.Marshal(part)
	if err == nil {
		err = put(w.nextIndex, data)
	}
	if err == nil { // after an error, the next part replaces whatever was stored at this index
		w.saved = progress
		w.nextIndex++
	}
	return err
}

// ReadProgress returns the latest progress that the job jobID has saved. The error is bus.ErrNotFound if there is none.
func ReadProgress(ctx context.Context, b *bus.Bus, missionID string, jobID job.ID) (Progress, error) {
	return joinParts(func(index int) ([]byte, error) { return b.GetProgress(ctx, missionID, jobID, index) })
}

func joinParts(get func(index int) ([]byte, error)) (progress Progress, err error) {
	generation := 0
	for index := 0; ; index++ {
		data, err := get(index)
		if index > 0 && errors.Is(err, bus.ErrNotFound) {
			return progress, nil
		}
		var part progressPart
		if err == nil {
			err = json.Unmarshal(data, &part)
		}
		if err != nil || index > 0 && part.Generation != generation {
			return progress, err
		}
		generation = part.Generation
		conversation, conversationErr := patchBytes(progress.Conversation, part.RetainedConversation, part.Conversation)
		edits, editsErr := patchBytes(progress.Edits, part.RetainedEdits, part.Edits)
		if err := errors.Join(conversationErr, editsErr); err != nil {
			return Progress{}, fmt.Errorf("part %d of the saved conversation is damaged: %w", index, err)
		}
		progress = Progress{Conversation: conversation, Edits: edits, MessageState: part.MessageState}
	}
}
