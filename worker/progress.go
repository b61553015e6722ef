package worker

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/worker/agent"
)

func (env *jobEnvironment) saveProgress(ctx context.Context, conversation []byte, messageState *agent.MessageState) error {
	edits, err := env.packEditsForStorage(ctx)
	if err != nil {
		return err
	}
	encodedMessages, err := json.Marshal(messageState)
	if err != nil {
		return err
	}
	return env.coordinator.SaveProgress(ctx, jobrunner.Progress{Conversation: conversation, Edits: edits, MessageState: encodedMessages})
}

// restoreProgress restores the edits and the conversation of the attempt that this one continues.
func (env *jobEnvironment) restoreProgress(ctx context.Context, input *agent.AttemptInput) error {
	saved, err := env.coordinator.LoadProgress(ctx)
	input.SavedConversation = saved.Conversation
	if err == nil && saved.MessageState != nil {
		err = json.Unmarshal(saved.MessageState, &input.MessageState)
	}
	if err != nil {
		return err
	}
	edits, err := env.rebaseSavedEdits(ctx, input, saved.Edits)
	if err != nil {
		return err
	}
	return env.applyEdits(ctx, edits)
}
