package review

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/toolloop"
)

// A reviewer is asked for its verdict after reminderTurnCount model calls, and fails after maxTurnCount.
const (
	reminderTurnCount = 16
	maxTurnCount      = 20
)

// errVerdictRecorded ends a conversation without another model call.
var errVerdictRecorded = errors.New("the verdict is recorded")

// newBuiltinReviewer returns the reviewer that calls client itself, and writes its transcript to log.
func newBuiltinReviewer(client model.Client, log io.Writer, redact func(string) string) Reviewer {
	return func(ctx context.Context, conversation Conversation) error {
		loop := &toolloop.Loop{
			Conversation: toolloop.Conversation{System: conversation.Instructions},
			Client:       client, Log: log, Redact: redact, Thinking: model.ThinkingHigh,
			Tools:        append(slices.Clip(conversation.ReadTools), conversation.Verdict.NewTool()),
			PollMessages: newTurnCheck(conversation.Verdict),
		}
		err := loop.Send(ctx, conversation.Prompt)
		if err == nil {
			err = loop.Send(ctx, conversation.Verdict.FormatReminder())
		}
		if errors.Is(err, errVerdictRecorded) {
			return nil
		}
		return err
	}
}

// newTurnCheck returns the function that runs between two turns. It ends the loop once recorder has a verdict.
func newTurnCheck(recorder *VerdictRecorder) func(context.Context) (string, error) {
	turnCount := -1
	return func(context.Context) (string, error) {
		turnCount++
		switch {
		case recorder.Get() != nil:
			return "", errVerdictRecorded
		case turnCount == reminderTurnCount:
			return recorder.FormatReminder(), nil
		case turnCount >= maxTurnCount:
			return "", job.Failf(job.CauseTaskFailed, "the reviewer did not call %s within %d turns", recorder.Name, maxTurnCount)
		}
		return "", nil
	}
}
