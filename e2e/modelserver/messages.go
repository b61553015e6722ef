package modelserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// messagesCodec is the Anthropic Messages format.
type messagesCodec struct{}

var toolUseIDPattern = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func (m messagesCodec) parseRequest(body gjson.Result, c *conversation) error {
	c.MaxOutput = int(body.Get("max_tokens").Int())
	if c.MaxOutput < 1 || c.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the anthropic-version header are required")
	}
	if budget := body.Get("thinking.budget_tokens"); budget.Exists() && (budget.Int() < 1024 || budget.Int() >= int64(c.MaxOutput)) {
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	}
	for _, tool := range body.Get("tools").Array() {
		if !tool.Get("type").Exists() && tool.Get("input_schema.type").Str != "object" {
			return fmt.Errorf("tool %s: input_schema must be of type object", tool.Get("name"))
		}
		c.addTool(tool.Get("name").Str, tool)
	}
	for _, block := range body.Get("system").Array() {
		c.addText("system", cmp.Or(block.Get("text").Str, block.Str))
		c.markBreakpoints(block)
	}
	for i, message := range body.Get("messages").Array() {
		if err := m.parseMessage(message, c); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	c.markBreakpoints(body) // a top-level cache_control marks the last block
	if c.breakpointCount > 4 {
		return fmt.Errorf("at most 4 blocks may have cache_control; found %d", c.breakpointCount)
	}
	return nil
}

func (messagesCodec) parseMessage(message gjson.Result, c *conversation) error {
	role := message.Get("role").Str
	blocks := message.Get("content").Array()
	if len(blocks) == 0 && role != "system" {
		return errors.New("the content is empty")
	}
	for _, block := range blocks {
		switch kind := block.Get("type").Str; {
		case kind == "text" || block.Type == gjson.String:
			text := cmp.Or(block.Get("text").Str, block.Str)
			if strings.TrimSpace(text) == "" {
				return errors.New("a text block is blank")
			}
			c.addText(role, text)
		case kind == "thinking":
			c.addThinking(role, block.Get("thinking").Str, cmp.Or(block.Get("signature").Str, "missing"))
		case kind == "tool_use":
			if !toolUseIDPattern.MatchString(block.Get("id").Str) || !block.Get("input").IsObject() {
				return errors.New("tool_use needs a plain id and an object as its input")
			}
			c.addCall(block.Get("id").Str, block.Get("name").Str, block.Get("input|@ugly").Raw)
		case kind == "tool_result":
			if c.getCurrentMessage("user").Text != "" {
				return errors.New("tool_result blocks must come before text")
			}
			c.addResult(Result{block.Get("tool_use_id").Str, extractText(block.Get("content")), block.Get("is_error").Bool()})
		default:
			c.getCurrentMessage(role)
		}
		c.markBreakpoints(block)
	}
	return nil
}

// block is a content block: its complete form, its initial form in a stream, and the deltas between the two.
type block struct {
	complete, start jsonObject
	deltas          []jsonObject
}

func buildDeltas(kind, field, text string) (result []jsonObject) {
	for _, half := range splitInHalf(text) {
		result = append(result, jsonObject{"type": kind, field: half})
	}
	return result
}

func (messagesCodec) buildBlocks(reply billedReply) (result []block) {
	if reply.Thinking != "" {
		signature := reply.request.getSignature()
		result = append(result, block{
			jsonObject{"type": "thinking", "thinking": reply.Thinking, "signature": signature},
			jsonObject{"type": "thinking", "thinking": "", "signature": ""},
			append(buildDeltas("thinking_delta", "thinking", reply.Thinking), jsonObject{"type": "signature_delta", "signature": signature}),
		})
	}
	if reply.Text != "" {
		result = append(result, block{jsonObject{"type": "text", "text": reply.Text}, jsonObject{"type": "text", "text": ""}, buildDeltas("text_delta", "text", reply.Text)})
	}
	for _, call := range reply.Calls {
		start := jsonObject{"type": "tool_use", "id": call.ID, "name": call.Name, "input": jsonObject{}}
		complete := start
		if json.Valid([]byte(call.Input)) {
			complete = mergeFields(start, jsonObject{"input": json.RawMessage(call.Input)})
		}
		result = append(result, block{complete, start, buildDeltas("input_json_delta", "partial_json", call.Input)})
	}
	return result
}

func (m messagesCodec) encodeResponse(reply billedReply) jsonObject {
	content := []jsonObject{}
	for _, b := range m.buildBlocks(reply) {
		content = append(content, b.complete)
	}
	return reply.withUsage(jsonObject{
		"id": reply.formatID("msg_"), "type": "message", "role": "assistant", "model": reply.request.Model, "content": content,
		"stop_reason": reply.selectStopReason("end_turn", "tool_use", "max_tokens"), "stop_sequence": nil,
	}, m.encodeUsage(reply.usage))
}

func (messagesCodec) encodeUsage(b Bill) jsonObject {
	return jsonObject{
		"input_tokens": b.Input, "cache_read_input_tokens": b.CacheRead,
		"cache_creation_input_tokens": b.CacheWrite, "output_tokens": b.Output,
	}
}

func (m messagesCodec) encodeEvents(reply billedReply) (opening, content, closing []jsonObject) {
	complete := m.encodeResponse(reply)
	start := reply.withUsage(mergeFields(complete, jsonObject{"content": []jsonObject{}, "stop_reason": nil}), mergeFields(m.encodeUsage(reply.usage), jsonObject{"output_tokens": 1}))
	opening = []jsonObject{{"type": "message_start", "message": start}, {"type": "ping"}}
	for i, b := range m.buildBlocks(reply) {
		content = append(content, jsonObject{"type": "content_block_start", "index": i, "content_block": b.start})
		for _, delta := range b.deltas {
			content = append(content, jsonObject{"type": "content_block_delta", "index": i, "delta": delta})
		}
		content = append(content, jsonObject{"type": "content_block_stop", "index": i})
	}
	end := jsonObject{"type": "message_delta", "delta": jsonObject{"stop_reason": complete["stop_reason"], "stop_sequence": nil}}
	return opening, content, []jsonObject{reply.withUsage(end, jsonObject{"output_tokens": reply.usage.Output}), {"type": "message_stop"}}
}

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func (messagesCodec) encodeError(r Reply) jsonObject {
	return jsonObject{"type": "error", "error": jsonObject{"type": cmp.Or(errorTypes[r.Status], "api_error"), "message": r.getErrorMessage()}}
}
