package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// chatAccumulator joins a stream's deltas. The SDK's accumulator drops chunks whose id changes and merges
// calls that share an index, and compatible servers do both.
type chatAccumulator struct {
	text, reasoning strings.Builder
	// reasoningField is the name under which the server sends reasoning, unless that is defaultReasoningField.
	reasoningField string
	// reasoningDetails are OpenRouter's signed or encrypted reasoning blocks.
	reasoningDetails []json.RawMessage
	calls            []*toolCallAccumulator
	byIndex          map[int64]*toolCallAccumulator
	finishReason     string
}

type toolCallAccumulator struct {
	id, name, extraContent string
	input                  strings.Builder
}

func (p *chatAccumulator) addChunk(choice openai.ChatCompletionChunkChoice) {
	p.finishReason = cmp.Or(choice.FinishReason, p.finishReason)
	p.text.WriteString(choice.Delta.Content)
	p.addReasoning(gjson.Parse(choice.Delta.RawJSON()))
	for _, delta := range choice.Delta.ToolCalls {
		call := p.byIndex[delta.Index]
		if call == nil || call.isFollowedBy(delta) {
			call = &toolCallAccumulator{id: delta.ID}
			p.calls = append(p.calls, call)
			p.byIndex[delta.Index] = call
		}
		call.name = cmp.Or(call.name, delta.Function.Name)
		if extraContent := gjson.Get(delta.RawJSON(), "extra_content"); extraContent.IsObject() {
			call.extraContent = extraContent.Raw
		}
		call.input.WriteString(delta.Function.Arguments)
	}
}

// isFollowedBy reports whether delta starts another call, although it has the index of this one.
func (call *toolCallAccumulator) isFollowedBy(delta openai.ChatCompletionChunkChoiceDeltaToolCall) bool {
	if delta.ID != "" {
		return delta.Function.Name != "" && delta.ID != call.id
	}
	return delta.Function.Name != "" && delta.Function.Arguments != "" && gjson.Valid(call.input.String())
}

func (p *chatAccumulator) addReasoning(delta gjson.Result) {
	text := delta.Get(defaultReasoningField).Str
	if other := delta.Get("reasoning").Str; text == "" && other != "" {
		text = other
		p.reasoningField = "reasoning"
	}
	p.reasoning.WriteString(text)
	for _, detail := range delta.Get("reasoning_details").Array() {
		p.addReasoningDetail(detail)
	}
}

// addReasoningDetail joins the fragments of a text block, since its signature covers the whole text.
func (p *chatAccumulator) addReasoningDetail(detail gjson.Result) {
	lastIndex := len(p.reasoningDetails) - 1
	var last gjson.Result
	if lastIndex >= 0 {
		last = gjson.ParseBytes(p.reasoningDetails[lastIndex])
	}
	textKey := strings.TrimPrefix(detail.Get("type").Str, "reasoning.")
	isFragment := (textKey == "text" || textKey == "summary") && last.Get("type").Str == detail.Get("type").Str &&
		last.Get("index").Raw == detail.Get("index").Raw && last.Get("signature").Str == ""
	if !isFragment {
		p.reasoningDetails = append(p.reasoningDetails, json.RawMessage(detail.Raw))
		return
	}
	// Both paths are valid.
	joined, _ := sjson.Set(last.Raw, textKey, last.Get(textKey).Str+detail.Get(textKey).Str)
	if signature := detail.Get("signature").Str; signature != "" {
		joined, _ = sjson.Set(joined, "signature", signature)
	}
	p.reasoningDetails[lastIndex] = json.RawMessage(joined)
}

func (p *chatAccumulator) buildReply(m Model) Reply {
	reply := Reply{Truncated: p.finishReason == "length"}
	reply.Text = p.text.String()
	if len(p.reasoningDetails) > 0 {
		reply.Native = &NativeReply{Model: m.Name(), Format: string(chatFormat), Parts: p.reasoningDetails}
	} else {
		reply.Reasoning = p.reasoning.String()
		reply.ReasoningField = p.reasoningField
	}
	for _, call := range p.calls {
		reply.Calls = append(reply.Calls, ToolCall{ID: call.id, Name: call.name, Input: call.input.String(), ExtraContent: call.extraContent})
	}
	return reply
}
