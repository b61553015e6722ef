package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

// newSharedTools returns the tools that every kind of agent has, limited to finish and those that the task permits.
func (attempt *AttemptInput) newSharedTools(split func(context.Context, []json.RawMessage) error, onFinish func()) (tools []toolloop.Tool) {
	if attempt.Split != nil {
		tools = append(tools, newSplitTool(split))
	}
	if attempt.Messenger != nil {
		tools = append(tools, attempt.newSendTool(), attempt.newAskTool(), attempt.newLessonTool())
	}
	return append(attempt.filterPermittedTools(tools), attempt.newFinishTool(onFinish))
}

func (attempt *AttemptInput) filterPermittedTools(tools []toolloop.Tool) []toolloop.Tool {
	return slices.DeleteFunc(tools, func(tool toolloop.Tool) bool { return !attempt.Task.AllowsTool(tool.Name) })
}

const maxQuestionBytes = 8 << 10

type askInput struct {
	Question string `json:"question" jsonschema:"The question, with what you have found and the choices that you see. The reader has not seen your work"`
}

// newAskTool returns a tool that only records the question. The attempt ends before the next turn, when every tool call
// has its result and no model call is open, so resuming repeats nothing.
func (attempt *AttemptInput) newAskTool() toolloop.Tool {
	const description = "Ask the person who runs this mission, and wait for the answer, which can take hours. Your edits are kept. " +
		"Use it only when a wrong guess would be costly and the repository does not hold the answer."
	return toolloop.NewTool("ask_human", description, func(_ context.Context, in askInput) (string, error) {
		attempt.MessageState.mu.Lock()
		defer attempt.MessageState.mu.Unlock()
		combined := strings.TrimSpace(attempt.MessageState.state.Question + "\n\n" + in.Question)
		if strings.TrimSpace(in.Question) == "" || len(combined) > maxQuestionBytes {
			return "", fmt.Errorf("a question cannot be empty or over %d KiB", maxQuestionBytes>>10)
		}
		attempt.MessageState.state.Question = combined
		return "The question has been passed on. Do nothing more until the answer comes, as a message.", nil
	})
}

type sendInput struct {
	To       string `json:"to,omitempty" jsonschema:"The id of the task. By default, every other agent that is at work now"`
	Text     string `json:"text" jsonschema:"The message, which must make sense by itself"`
	Priority string `json:"priority,omitempty" jsonschema:"HIGH, NORMAL (the default), LOW or BACKGROUND: the order in which messages are read"`
	TTL      int32  `json:"ttl_seconds,omitempty" jsonschema:"How long the message is worth reading. By default, a day"`
}

func (attempt *AttemptInput) newSendTool() toolloop.Tool {
	const description = "Tell another task's agent something that it needs, such as a name that you had to change. " +
		"It reads the message at its next turn. Do not wait for a reply."
	return toolloop.NewTool("send_message", description, func(ctx context.Context, in sendInput) (string, error) {
		to, err := attempt.Messenger.SendMessage(ctx, job.SendMessageRequest{
			Recipient: in.To, Text: in.Text, Priority: spec.Priority(strings.ToUpper(in.Priority)), TTL: time.Duration(in.TTL) * time.Second,
		})
		return "Sent to " + job.SummarizeNames(to) + ".", abortIfJobEnded(err)
	})
}

type lessonInput struct {
	Text string `json:"text" jsonschema:"The lesson, in at most 600 characters, naming the files or commands concerned"`
}

func (attempt *AttemptInput) newLessonTool() toolloop.Tool {
	const description = "Keep a fact about this repository for agents on later tasks: something that cost you time and that they would " +
		"not find quickly, such as a step that the tests need. Do not record what you did in this task."
	return toolloop.NewTool("record_lesson", description, func(ctx context.Context, in lessonInput) (string, error) {
		return "Recorded.", abortIfJobEnded(attempt.Messenger.RecordLesson(ctx, in.Text))
	})
}

// abortIfJobEnded stops the loop if err says that the job has ended. Any other error is reported to the model.
func abortIfJobEnded(err error) error {
	if errors.Is(err, job.ErrJobEnded) {
		return toolloop.Abort(err)
	}
	return err
}
