package modelserver

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// responsesCodec is the OpenAI Responses format.
type responsesCodec struct{}

func (responsesCodec) parseRequest(body gjson.Result, c *conversation) error {
	limit := body.Get("max_output_tokens")
	c.MaxOutput = int(limit.Int())
	if limit.Exists() && c.MaxOutput < 16 {
		return errors.New("max_output_tokens must be at least 16")
	}
	for _, tool := range body.Get("tools").Array() {
		c.addTool(cmp.Or(tool.Get("name").Str, tool.Get("type").Str), tool)
	}
	c.addText("system", body.Get("instructions").Str)
	for i, item := range body.Get("input").Array() {
		switch item.Get("type").Str {
		case "", "message":
			c.addText(cmp.Or(item.Get("role").Str, "user"), cmp.Or(item.Str, extractText(item.Get("content"))))
			c.markBreakpoints(item.Get("content"))
		case "reasoning":
			signature := item.Get("encrypted_content").Str
			c.addThinking("assistant", extractText(item.Get("summary")), signature)
			if signature == "" {
				return fmt.Errorf("input[%d]: reasoning is not stored, so it needs its encrypted_content", i)
			}
		case "function_call", "custom_tool_call":
			c.addCall(item.Get("call_id").Str, item.Get("name").Str, cmp.Or(item.Get("arguments").Str, item.Get("input").Str))
		case "function_call_output", "custom_tool_call_output":
			c.addResult(Result{ID: item.Get("call_id").Str, Text: extractText(item.Get("output"))})
		}
	}
	return nil
}

// buildBlocks returns the output items. Their deltas are complete events, except for the item's index and id.
func (responsesCodec) buildBlocks(reply billedReply) (result []block) {
	if reply.Thinking != "" {
		start := jsonObject{"type": "reasoning", "id": reply.formatID("rs_"), "summary": []jsonObject{}}
		complete := mergeFields(start, jsonObject{"summary": []jsonObject{{"type": "summary_text", "text": reply.Thinking}}, "encrypted_content": reply.request.getSignature()})
		result = append(result, block{complete, start, nil})
	}
	if reply.Text != "" {
		start := jsonObject{"type": "message", "id": reply.formatID("msg_"), "role": "assistant", "status": "in_progress", "content": []jsonObject{}}
		part := jsonObject{"type": "output_text", "text": reply.Text, "annotations": []jsonObject{}}
		events := []jsonObject{{"type": "response.content_part.added", "part": mergeFields(part, jsonObject{"text": ""})}}
		events = append(events, buildDeltas("response.output_text.delta", "delta", reply.Text)...)
		events = append(events, jsonObject{"type": "response.output_text.done", "text": reply.Text}, jsonObject{"type": "response.content_part.done", "part": part})
		for _, event := range events {
			event["content_index"] = 0
		}
		result = append(result, block{mergeFields(start, jsonObject{"status": "completed", "content": []jsonObject{part}}), start, events})
	}
	for _, call := range reply.Calls {
		if call.Freeform {
			start := jsonObject{"type": "custom_tool_call", "id": "ctc_" + call.ID, "call_id": call.ID, "name": call.Name, "input": ""}
			result = append(result, block{mergeFields(start, jsonObject{"input": call.Input, "status": "completed"}), start, nil})
			continue
		}
		start := jsonObject{"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name, "arguments": "", "status": "in_progress"}
		if call.Namespace != "" {
			start["namespace"] = call.Namespace
		}
		events := append(buildDeltas("response.function_call_arguments.delta", "delta", call.Input),
			jsonObject{"type": "response.function_call_arguments.done", "arguments": call.Input})
		result = append(result, block{mergeFields(start, jsonObject{"arguments": call.Input, "status": "completed"}), start, events})
	}
	if reply.truncated && len(result) > 0 {
		result[len(result)-1].complete["status"] = "incomplete"
	}
	return result
}

func (responsesCodec) newPendingResponse(reply billedReply) jsonObject {
	return jsonObject{"id": reply.formatID("resp_"), "object": "response", "created_at": 1, "model": reply.request.Model, "status": "in_progress", "output": []jsonObject{}}
}

func (r responsesCodec) encodeResponse(reply billedReply) jsonObject {
	output := []jsonObject{}
	for _, b := range r.buildBlocks(reply) {
		output = append(output, b.complete)
	}
	complete := mergeFields(r.newPendingResponse(reply), jsonObject{"output": output, "status": reply.selectStopReason("completed", "completed", "incomplete"), "error": nil})
	if reply.truncated {
		complete["incomplete_details"] = jsonObject{"reason": "max_output_tokens"}
	}
	return reply.withUsage(complete, jsonObject{
		"input_tokens": reply.usage.getTotalInput(), "output_tokens": reply.usage.Output, "total_tokens": reply.usage.Total(),
		"input_tokens_details":  jsonObject{"cached_tokens": reply.usage.CacheRead, "cache_write_tokens": reply.usage.CacheWrite},
		"output_tokens_details": jsonObject{"reasoning_tokens": 0},
	})
}

func (r responsesCodec) encodeEvents(reply billedReply) (opening, content, closing []jsonObject) {
	opening = []jsonObject{{"type": "response.created", "response": r.newPendingResponse(reply)}, {"type": "response.in_progress", "response": r.newPendingResponse(reply)}}
	for i, b := range r.buildBlocks(reply) {
		content = append(content, jsonObject{"type": "response.output_item.added", "output_index": i, "item": b.start})
		for _, delta := range b.deltas {
			content = append(content, mergeFields(delta, jsonObject{"output_index": i, "item_id": b.start["id"]}))
		}
		content = append(content, jsonObject{"type": "response.output_item.done", "output_index": i, "item": b.complete})
	}
	complete := r.encodeResponse(reply)
	return opening, content, []jsonObject{{"type": fmt.Sprint("response.", complete["status"]), "response": complete}}
}

func (responsesCodec) encodeError(r Reply) jsonObject { return chatCodec{}.encodeError(r) }
