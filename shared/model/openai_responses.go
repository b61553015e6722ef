package model

import (
	"context"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

func callResponsesAPI(ctx context.Context, client *sdkHTTPClient, m Model, req Request) (Reply, error) {
	service := responses.NewResponseService(buildOpenAIOptions(client)...)
	stream := service.NewStreaming(ctx, buildResponsesParams(m, req))
	defer stream.Close()
	var response responses.Response
	for stream.Next() {
		if event := stream.Current(); event.Type == "response.completed" || event.Type == "response.incomplete" {
			response = event.Response
		}
	}
	return parseResponsesReply(m, response), stream.Err()
}

func buildResponsesParams(m Model, req Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model: m.ID, MaxOutputTokens: openai.Int(m.MaxOutput), Store: openai.Bool(false),
		PromptCacheKey: openai.String(req.getCacheKey()),
	}
	setResponsesSystem(&params, m, req.System)
	req.Thinking.applyToResponses(m, &params)
	for _, tool := range req.Tools {
		definition := param.Override[responses.FunctionToolParam](functionDefinition{Type: "function", Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &definition})
	}
	for _, message := range req.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, buildResponsesItems(m, message)...)
	}
	return params
}

func buildResponsesItems(m Model, message Message) (items []responses.ResponseInputItemUnionParam) {
	for _, part := range message.getNativeParts(m, responsesFormat) {
		items = append(items, param.Override[responses.ResponseInputItemUnionParam](part))
	}
	if items != nil {
		return items
	}
	for _, result := range message.Results {
		output := responses.ResponseInputItemParamOfFunctionCallOutput(result.formatText())
		output.OfFunctionCallOutput.CallID = openai.String(result.ID)
		items = append(items, output)
	}
	if text := message.formatText(); text != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRole(message.Role)))
	}
	for _, call := range message.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.getInputObject(), call.ID, call.Name))
	}
	return items
}

func parseResponsesReply(m Model, response responses.Response) Reply {
	reply := Reply{Message: Message{Text: response.OutputText()}, Truncated: response.Status == responses.ResponseStatusIncomplete}
	native := &NativeReply{Model: m.Name(), Format: string(responsesFormat)}
	for _, item := range response.Output {
		native.Parts = append(native.Parts, json.RawMessage(item.RawJSON()))
		switch {
		case item.Type == "function_call":
			call := item.AsFunctionCall()
			reply.Calls = append(reply.Calls, ToolCall{ID: call.CallID, Name: call.Name, Input: call.Arguments})
		case item.Type == "reasoning" && item.EncryptedContent != "":
			reply.Native = native
		}
	}
	return reply
}
