package model

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

// callMessagesAPI constructs only the message service, because a full SDK client would read the environment and profile
// files.
func callMessagesAPI(ctx context.Context, client *sdkHTTPClient, m Model, req Request) (Reply, error) {
	service := anthropic.NewMessageService(option.WithBaseURL(placeholderBaseURL), option.WithHTTPClient(client), option.WithMaxRetries(0))
	stream := service.NewStreaming(ctx, buildMessagesParams(m, req))
	defer stream.Close()
	var message anthropic.Message
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return Reply{}, err
		}
	}
	return parseMessagesReply(m, message), stream.Err()
}

func buildMessagesParams(m Model, req Request) anthropic.MessageNewParams {
	breakpoint := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{Model: m.ID, MaxTokens: m.MaxOutput}
	req.Thinking.applyToMessages(m, &params)
	if req.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: req.System, CacheControl: breakpoint}}
	}
	for _, tool := range req.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	for i, message := range req.Messages {
		blocks := buildMessagesBlocks(m, message)
		if message.Role == Assistant {
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(blocks...))
			continue
		}
		if req.hasCacheBreakpoint(i) {
			*blocks[len(blocks)-1].GetCacheControl() = breakpoint
		}
		params.Messages = append(params.Messages, anthropic.NewUserMessage(blocks...))
	}
	return params
}

func buildMessagesBlocks(m Model, message Message) (blocks []anthropic.ContentBlockParamUnion) {
	for _, part := range message.getNativeParts(m, messagesFormat) {
		blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](part))
	}
	if blocks != nil {
		return blocks
	}
	for _, result := range message.Results {
		blocks = append(blocks, anthropic.NewToolResultBlock(result.ID, result.formatText(), result.IsError))
	}
	if text := message.formatText(); text != "" {
		blocks = append(blocks, anthropic.NewTextBlock(text))
	}
	for _, call := range message.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.getInputObject()), call.Name))
	}
	return blocks
}

func parseMessagesReply(m Model, message anthropic.Message) (reply Reply) {
	reply.Truncated = message.StopReason == anthropic.StopReasonMaxTokens || message.StopReason == anthropic.StopReasonModelContextWindowExceeded
	message.Content = slices.DeleteFunc(message.Content, func(b anthropic.ContentBlockUnion) bool {
		return b.Type == "text" && strings.TrimSpace(b.Text) == ""
	})
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			reply.Calls = append(reply.Calls, ToolCall{ID: block.ID, Name: block.Name, Input: string(block.Input)})
		case "thinking", "redacted_thinking":
			if reply.Native == nil {
				reply.Native = encodeNativeBlocks(m, message)
			}
		}
	}
	return reply
}

// encodeNativeBlocks returns nil if a block cannot be encoded, as a truncated tool call cannot.
func encodeNativeBlocks(m Model, message anthropic.Message) *NativeReply {
	native := &NativeReply{Model: m.Name(), Format: string(messagesFormat)}
	for _, block := range message.ToParam().OfAssistant.Content {
		part, err := json.Marshal(block)
		if err != nil {
			return nil
		}
		native.Parts = append(native.Parts, part)
	}
	return native
}
