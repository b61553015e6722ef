package worker

import (
	"bytes"
	"context"

	"github.com/muster/muster/worker/agent"
)

// rebaseSavedEdits returns archive as edits to the job's start commit, and records the conflicts in input.Rebase.
func (env *jobEnvironment) rebaseSavedEdits(ctx context.Context, input *agent.AttemptInput, archive []byte) (rebased []byte, err error) {
	if len(input.SavedConversation) == 0 || input.Repair == nil || input.Repair.PreviousStart == env.job.StartCommit {
		return archive, nil
	}
	rebased, input.Rebase, err = env.coordinator.RebaseEdits(ctx, archive)
	return rebased, err
}

// saveForRepair saves a conversation that has ended with the final edits, and marks the job's result as repairable. If
// that fails, the result stands, and a later attempt starts a new conversation.
func (env *jobEnvironment) saveForRepair(ctx context.Context, conversation []byte, input *agent.AttemptInput) {
	if len(conversation) == 0 {
		return
	}
	err := env.saveProgress(ctx, conversation, &input.MessageState)
	if err != nil {
		env.job.Logger().Debug("the conversation was not saved for a repair", "error", err)
	}
	env.job.Result.Change.IsRepairable = err == nil
}

// trackEdits sets input.HasEdits. Edits that the agent itself has called incomplete do not count.
func (env *jobEnvironment) trackEdits(ctx context.Context, input *agent.AttemptInput) (err error) {
	var incompleteEdits []byte
	if input.Repair.WasIncomplete() {
		incompleteEdits, err = env.packEdits(ctx)
	}
	input.HasEdits = func(ctx context.Context) (bool, error) {
		archive, err := env.packEdits(ctx)
		return !bytes.Equal(archive, incompleteEdits), err
	}
	return err
}
