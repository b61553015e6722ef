package planner

import (
	"context"
	"slices"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/shared/toolloop"
)

// runPlanningLoop lets the model read the repository and emit tasks, until it calls finish or replies without a tool
// call. If a task of its last batch was rejected, it gets one reminder.
func runPlanningLoop(ctx context.Context, client model.Client, input planning.Input) (job.Conclusion, error) {
	prompt, err := planning.RenderPrompt(ctx, input)
	if err != nil {
		return job.Conclusion{}, err
	}
	toolset := planning.NewToolset(input)
	inbox := toolloop.Inbox(input.Coordinator.ReadMessages)
	var cursor job.InboxCursor // planning progress is not saved, so a restarted planner reads every message
	loop := &toolloop.Loop{
		Conversation: toolloop.Conversation{System: prompt.System},
		Client:       client, Thinking: model.ThinkingHigh, Log: input.Log, Redact: input.Redact,
		Tools:        append(toolloop.Repository{Files: input.Files, Redact: input.Redact}.NewTools(), toolset.ListTools()...),
		PollMessages: func(ctx context.Context) (string, error) { return inbox.Read(ctx, &cursor) },
	}
	err = loop.Send(ctx, prompt.User)
	if err == nil && wasLastEmitRejected(loop.Messages) {
		err = loop.Send(ctx, planning.Reminder)
	}
	return toolset.GetConclusion(loop.GetFinalReply()), err
}

// wasLastEmitRejected reports whether any task was rejected in the last reply that emitted tasks.
func wasLastEmitRejected(messages []model.Message) bool {
	for messageIndex, m := range slices.Backward(messages) {
		emitted := false
		for i, call := range m.Calls {
			if call.Name != planning.EmitToolName {
				continue
			}
			emitted = true
			if messages[messageIndex+1].Results[i].IsError {
				return true
			}
		}
		if emitted {
			break
		}
	}
	return false
}
