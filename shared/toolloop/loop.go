// Package toolloop implements the loop in which a model calls tools, and the tools that read a repository.
package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/truncate"
)

// maxTruncatedReplies limits the consecutive replies that reach the output limit without a complete tool call.
const maxTruncatedReplies = 5

const truncationNotice = "Your reply reached the output limit, so its end was lost. A tool call that has no result here did not run. " +
	"Go on in smaller steps; write a large file in several parts."

// Conversation is the state from which a Loop can resume, also in another process.
type Conversation struct {
	System   string          `json:"system"`
	Messages []model.Message `json:"messages"`
}

// Loop alternates between model calls and tool calls. Log, Redact, Save and PollMessages may be nil.
type Loop struct {
	Conversation
	Client model.Client
	Tools  []Tool
	// Thinking is the thinking level of every call.
	Thinking model.Thinking
	// Log receives a human-readable transcript.
	Log io.Writer
	// Redact is applied to the tools' output and to the transcript.
	Redact func(string) string
	// Save is called as soon as a reply has been billed, and again after its tool calls have run.
	Save func(ctx context.Context, c Conversation) error
	// PollMessages is called before each turn and after the last. Its result is appended as user text, and its error
	// stops the loop.
	PollMessages func(ctx context.Context) (string, error)

	repeatDetector      RepeatDetector
	truncatedReplyCount int
	// historyLimit is the maximum size in bytes of the messages after the first, or 0 until it is computed.
	historyLimit int
}

// Send appends text as a user message, and runs until the model replies without a tool call, or calls a tool with
// EndsLoop. With empty text it resumes the conversation, which may already be complete.
func (loop *Loop) Send(ctx context.Context, text string) error {
	if err := loop.runPendingCalls(ctx, false); err != nil {
		return err
	}
	loop.appendUserText(text)
	for {
		if err := loop.pollMessages(ctx); err != nil || loop.getLastMessage().Role != model.User || loop.WasEndedByTool() {
			return err
		}
		if err := loop.runTurn(ctx); err != nil {
			return err
		}
	}
}

func (loop *Loop) pollMessages(ctx context.Context) error {
	if loop.PollMessages == nil {
		return nil
	}
	messages, err := loop.PollMessages(ctx)
	loop.appendUserText(messages)
	return err
}

func (loop *Loop) getLastMessage() model.Message {
	if len(loop.Messages) == 0 {
		return model.Message{}
	}
	return loop.Messages[len(loop.Messages)-1]
}

// GetFinalReply returns the text of the reply without a tool call that ended the conversation, or "" if none did.
func (loop *Loop) GetFinalReply() string {
	if last := loop.getLastMessage(); last.Role == model.Assistant && len(last.Calls) == 0 {
		return last.Text
	}
	return ""
}

// WasEndedByTool reports whether the last reply called a tool with EndsLoop, all its calls succeeded, and no text has
// been appended since.
func (loop *Loop) WasEndedByTool() bool {
	last := loop.getLastMessage()
	if len(last.Results) == 0 || last.Text != "" || slices.ContainsFunc(last.Results, func(result model.ToolResult) bool { return result.IsError }) {
		return false
	}
	return slices.ContainsFunc(loop.Messages[len(loop.Messages)-2].Calls, func(call model.ToolCall) bool { return loop.findTool(call.Name).EndsLoop })
}

// appendUserText appends text to the pending user message, and creates that message if necessary.
func (loop *Loop) appendUserText(text string) {
	if text == "" {
		return
	}
	loop.logEntry("user", text)
	if loop.getLastMessage().Role != model.User {
		loop.Messages = append(loop.Messages, model.Message{Role: model.User})
	}
	last := &loop.Messages[len(loop.Messages)-1]
	last.Text = strings.TrimSpace(last.Text + "\n\n" + text)
}

func (loop *Loop) runTurn(ctx context.Context) error {
	reply, err := loop.requestReply(ctx)
	if err != nil {
		return err
	}
	loop.Messages = append(loop.Messages, reply.Message)
	loop.logEntry("model", reply.Text)
	if reply.Truncated && len(reply.Calls) == 0 {
		loop.truncatedReplyCount++
		if loop.truncatedReplyCount >= maxTruncatedReplies {
			return job.Failf(job.CauseTaskFailed, "the model's reply reached the output limit %d times in a row", loop.truncatedReplyCount)
		}
		loop.appendUserText(truncationNotice)
		return loop.saveConversation(ctx)
	}
	loop.truncatedReplyCount = 0
	if err := loop.saveConversation(ctx); err != nil {
		return err
	}
	return loop.runPendingCalls(ctx, reply.Truncated)
}

// requestReply calls the model. While the provider rejects the request as too long, it trims the history and retries.
func (loop *Loop) requestReply(ctx context.Context) (model.Reply, error) {
	req := model.Request{System: loop.System, Thinking: loop.Thinking}
	for _, tool := range loop.Tools {
		req.Tools = append(req.Tools, tool.Tool)
	}
	loop.enforceHistoryLimit()
	for {
		req.Messages = loop.Messages
		reply, err := loop.Client.Chat(ctx, req)
		if rejection, ok := errors.AsType[*model.RejectionError](err); !ok || !rejection.TooLong || !loop.reduceHistoryLimit() {
			return reply, err
		}
	}
}

// runPendingCalls runs the tool calls of the last message in order, and appends their results.
func (loop *Loop) runPendingCalls(ctx context.Context, isTruncated bool) error {
	calls := loop.getLastMessage().Calls
	if len(calls) == 0 {
		return nil
	}
	resultMessage := model.Message{Role: model.User}
	for _, call := range calls {
		result, err := loop.runToolCall(ctx, call)
		if err != nil {
			return err
		}
		resultMessage.Results = append(resultMessage.Results, result)
	}
	loop.Messages = append(loop.Messages, resultMessage)
	warning, err := loop.repeatDetector.checkTurn(calls, resultMessage.Results)
	if err != nil {
		return err
	}
	if !loop.WasEndedByTool() {
		loop.appendUserText(warning)
	}
	if isTruncated {
		loop.appendUserText(truncationNotice)
	}
	return loop.saveConversation(ctx)
}

func (loop *Loop) runToolCall(ctx context.Context, call model.ToolCall) (model.ToolResult, error) {
	loop.logEntry("call "+call.Name, call.Input)
	text, err := loop.findTool(call.Name).parseAndRun(ctx, call.Input)
	if ctx.Err() != nil {
		return model.ToolResult{}, context.Cause(ctx)
	}
	if cause := GetAbortCause(err); cause != nil {
		return model.ToolResult{}, cause
	}
	label := "result"
	if err != nil {
		label = "error"
		text = err.Error()
	}
	text = truncate.Middle(loop.redactText(text), MaxResultBytes)
	loop.logEntry(label, text)
	return model.ToolResult{ID: call.ID, Text: text, IsError: err != nil}, nil
}

// findTool returns the tool called name. For an unknown name it returns a tool that fails with the list of valid names.
func (loop *Loop) findTool(name string) Tool {
	var names []string
	for _, tool := range loop.Tools {
		if tool.Name == name {
			return tool
		}
		names = append(names, tool.Name)
	}
	return Tool{Run: func(context.Context, json.RawMessage) (string, error) {
		return "", fmt.Errorf("there is no tool %q; the tools are: %s", name, strings.Join(names, ", "))
	}}
}

func (loop *Loop) saveConversation(ctx context.Context) error {
	if loop.Save == nil {
		return nil
	}
	return loop.Save(ctx, loop.Conversation)
}

func (loop *Loop) redactText(text string) string {
	if loop.Redact == nil {
		return text
	}
	return loop.Redact(text)
}

func (loop *Loop) logEntry(label, text string) {
	if loop.Log != nil && text != "" {
		WriteTranscriptEntry(loop.Log, loop.redactText(label), loop.redactText(text))
	}
}
