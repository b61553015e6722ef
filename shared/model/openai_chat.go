package model

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/muster/muster/shared/model/catalog"
)

// buildOpenAIOptions returns the options for a standalone service, because a full SDK client would read the
// environment.
func buildOpenAIOptions(client *sdkHTTPClient) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(placeholderBaseURL + "v1/"), option.WithHTTPClient(client), option.WithMaxRetries(0)}
}

// functionDefinition is a tool definition in both OpenAI formats.
type functionDefinition struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always false, because strict mode would make every optional field required.
	Strict bool `json:"strict"`
}

func callChatAPI(ctx context.Context, client *sdkHTTPClient, m Model, req Request) (Reply, error) {
	service := openai.NewChatCompletionService(buildOpenAIOptions(client)...)
	stream := service.NewStreaming(ctx, buildChatParams(m, req))
	defer stream.Close()
	parts := chatAccumulator{byIndex: map[int64]*toolCallAccumulator{}}
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			parts.addChunk(choice)
		}
	}
	return parts.buildReply(m), stream.Err()
}

// buildChatParams omits the output limit. The transport sets it in the field that the server supports.
func buildChatParams(m Model, req Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: m.ID}
	for _, tool := range req.Tools {
		definition := functionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(param.Override[openai.FunctionDefinitionParam](definition)))
	}
	req.Thinking.applyToChat(m, &params)
	if req.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(req.System))
		addChatBreakpoint(m, &params.Messages[0])
	}
	for i, message := range req.Messages {
		if message.Role == Assistant {
			params.Messages = append(params.Messages, buildChatAssistantMessage(m, message))
			continue
		}
		for _, result := range message.Results {
			params.Messages = append(params.Messages, openai.ToolMessage(result.formatText(), result.ID))
		}
		if text := message.formatText(); text != "" {
			params.Messages = append(params.Messages, openai.UserMessage(text))
		}
		if req.hasCacheBreakpoint(i) {
			addChatBreakpoint(m, &params.Messages[len(params.Messages)-1])
		}
	}
	return params
}

// addChatBreakpoint marks the end of message as a cache breakpoint, if m is Claude, which caches nothing without one.
func addChatBreakpoint(m Model, message *openai.ChatCompletionMessageParamUnion) {
	if m.vendor != catalog.Anthropic {
		return
	}
	buildContent := func(text param.Opt[string]) map[string]any {
		part := openai.ChatCompletionContentPartTextParam{Text: text.Value}
		part.SetExtraFields(map[string]any{"cache_control": json.RawMessage(`{"type":"ephemeral"}`)})
		return map[string]any{"content": []openai.ChatCompletionContentPartTextParam{part}}
	}
	switch {
	case message.OfSystem != nil:
		message.OfSystem.SetExtraFields(buildContent(message.OfSystem.Content.OfString))
	case message.OfUser != nil:
		message.OfUser.SetExtraFields(buildContent(message.OfUser.Content.OfString))
	case message.OfTool != nil:
		message.OfTool.SetExtraFields(buildContent(message.OfTool.Content.OfString))
	}
}

const (
	defaultReasoningField = "reasoning_content"
	// unsignedCallContent is Google's placeholder for a call that Gemini did not make, such as a fallback model's.
	unsignedCallContent = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

func buildChatAssistantMessage(m Model, message Message) openai.ChatCompletionMessageParamUnion {
	result := openai.AssistantMessage(message.formatText())
	for i, call := range message.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.getInputObject()},
		}
		if m.vendor == catalog.Google && !m.isRouted && i == 0 { // only a reply's first call is signed
			call.ExtraContent = cmp.Or(call.ExtraContent, unsignedCallContent)
		}
		if call.ExtraContent != "" && (m.vendor == catalog.Google || m.vendor == "") {
			function.SetExtraFields(map[string]any{"extra_content": json.RawMessage(call.ExtraContent)})
		}
		result.OfAssistant.ToolCalls = append(result.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	if details := message.getNativeParts(m, chatFormat); details != nil {
		result.OfAssistant.SetExtraFields(map[string]any{"reasoning_details": details})
	} else if message.Reasoning != "" {
		result.OfAssistant.SetExtraFields(map[string]any{cmp.Or(message.ReasoningField, defaultReasoningField): message.Reasoning})
	}
	return result
}
