package modelserver

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// chatCodec is the OpenAI Chat Completions format.
type chatCodec struct{}

func (chatCodec) parseRequest(body gjson.Result, c *conversation) error {
	maxTokens := body.Get("max_tokens").Int()
	maxCompletionTokens := body.Get("max_completion_tokens").Int()
	if maxTokens != 0 && maxCompletionTokens != 0 {
		return errors.New("max_tokens and max_completion_tokens cannot both be set")
	}
	if body.Get("stream_options").Exists() && !c.Stream {
		return errors.New("stream_options needs stream")
	}
	if body.Get("tools").Raw == "[]" {
		return errors.New("tools must not be empty")
	}
	c.MaxOutput = int(cmp.Or(maxTokens, maxCompletionTokens))
	for _, tool := range body.Get("tools").Array() {
		c.addTool(tool.Get("function.name").Str, tool)
	}
	for i, message := range body.Get("messages").Array() {
		role := message.Get("role").Str
		content := message.Get("content")
		calls := message.Get("tool_calls").Array()
		if content.Type == gjson.Null && len(calls) == 0 {
			return fmt.Errorf("messages[%d] has no content", i)
		}
		if role == "tool" {
			c.addResult(Result{ID: message.Get("tool_call_id").Str, Text: extractText(content)})
			c.markBreakpoints(content)
			continue
		}
		c.addText(role, extractText(content))
		c.markBreakpoints(content)
		if thinking := message.Get("reasoning_content").Str; thinking != "" {
			c.addThinking(role, thinking, "")
		}
		for _, call := range calls {
			arguments := call.Get("function.arguments").Str
			if !gjson.Valid(arguments) {
				return fmt.Errorf("messages[%d]: a call's arguments are not JSON", i)
			}
			c.addCall(call.Get("id").Str, call.Get("function.name").Str, arguments)
		}
	}
	return nil
}

func (chatCodec) newEnvelope(reply billedReply, kind string, choices ...jsonObject) jsonObject {
	return jsonObject{"id": reply.formatID("chatcmpl-"), "object": kind, "created": 1, "model": reply.request.Model, "choices": append([]jsonObject{}, choices...)}
}

func (chatCodec) encodeUsage(b Bill) jsonObject {
	return jsonObject{
		"prompt_tokens": b.getTotalInput(), "completion_tokens": b.Output, "total_tokens": b.Total(),
		"prompt_tokens_details": jsonObject{"cached_tokens": b.CacheRead, "cache_write_tokens": b.CacheWrite},
	}
}

func (chatCodec) encodeCall(call Call, arguments string) jsonObject {
	return jsonObject{"id": call.ID, "type": "function", "function": jsonObject{"name": call.Name, "arguments": arguments}}
}

func (c chatCodec) encodeResponse(reply billedReply) jsonObject {
	message := jsonObject{"role": "assistant", "content": reply.Text}
	var calls []jsonObject
	for _, call := range reply.Calls {
		calls = append(calls, c.encodeCall(call, call.Input))
		message["tool_calls"] = calls
	}
	if reply.Thinking != "" {
		message["reasoning_content"] = reply.Thinking
	}
	choice := jsonObject{"index": 0, "message": message, "finish_reason": reply.selectStopReason("stop", "tool_calls", "length")}
	return reply.withUsage(c.newEnvelope(reply, "chat.completion", choice), c.encodeUsage(reply.usage))
}

func (c chatCodec) encodeEvents(reply billedReply) (opening, content, closing []jsonObject) {
	const kind = "chat.completion.chunk"
	add := func(delta jsonObject) {
		content = append(content, c.newEnvelope(reply, kind, jsonObject{"index": 0, "delta": delta, "finish_reason": nil}))
	}
	add(jsonObject{"role": "assistant", "content": ""})
	opening = content
	content = nil
	if reply.Thinking != "" {
		add(jsonObject{"reasoning_content": reply.Thinking})
	}
	for _, half := range splitInHalf(reply.Text) {
		if half != "" {
			add(jsonObject{"content": half})
		}
	}
	for i, call := range reply.Calls {
		add(jsonObject{"tool_calls": []jsonObject{mergeFields(c.encodeCall(call, ""), jsonObject{"index": i})}})
		for _, half := range splitInHalf(call.Input) {
			add(jsonObject{"tool_calls": []jsonObject{{"index": i, "function": jsonObject{"arguments": half}}}})
		}
	}
	closing = []jsonObject{c.newEnvelope(reply, kind, jsonObject{"index": 0, "delta": jsonObject{}, "finish_reason": reply.selectStopReason("stop", "tool_calls", "length")})}
	if gjson.GetBytes(reply.request.Body, "stream_options.include_usage").Bool() {
		closing = append(closing, reply.withUsage(c.newEnvelope(reply, kind), c.encodeUsage(reply.usage)))
	}
	return opening, content, closing
}

func (chatCodec) encodeError(r Reply) jsonObject {
	kind := "invalid_request_error"
	code := "invalid_request"
	if r.Status == 429 {
		kind = "requests"
		code = "rate_limit_exceeded"
	} else if r.Status >= 500 {
		kind = "server_error"
		code = "server_error"
	}
	return jsonObject{"error": jsonObject{"type": kind, "code": cmp.Or(r.Code, code), "message": r.getErrorMessage(), "param": nil}}
}
