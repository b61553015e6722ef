package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is a conversation to which the model replies. Its messages alternate in role, and the first and last are the
// user's.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	Thinking Thinking
}

// hasCacheBreakpoint reports whether a breakpoint follows the user message at index. The last breakpoint writes the
// cache. The previous one finds the previous turn's entry, because Anthropic searches only 20 blocks back from each.
func (r Request) hasCacheBreakpoint(index int) bool { return index >= len(r.Messages)-3 }

// Tool describes a tool to the model.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the input, which is an object.
	Schema json.RawMessage
}

// Role identifies the author of a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn, in a provider-neutral form.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls are the assistant's tool calls. The next message has a result for each.
	Calls   []ToolCall   `json:"calls,omitempty"`
	Results []ToolResult `json:"results,omitempty"`
	// Reasoning is plain-text reasoning from a compatible server. Some servers require it in later requests.
	Reasoning string `json:"reasoning,omitempty"`
	// ReasoningField is the name under which the server sent Reasoning, unless that is reasoning_content.
	ReasoningField string `json:"reasoning_field,omitempty"`
	// Native is valid only while all earlier messages are unchanged, so code that edits a conversation must clear it in
	// every message. The only cost is that the model repeats its reasoning. Chat clears it if the provider rejects it.
	Native *NativeReply `json:"native,omitempty"`
}

// NativeReply is a reply in its provider's format, with signed or encrypted reasoning that only that model can read.
type NativeReply struct {
	Model  string `json:"model"`
	Format string `json:"format"`
	// Parts are the content blocks of Messages, the output items of Responses, or the reasoning_details of Chat.
	Parts []json.RawMessage `json:"parts"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is the model's raw input for the tool. It should be a JSON object, but is not validated.
	Input string `json:"input"`
	// ExtraContent is the JSON object with Gemini's thought signature, without which it rejects the next request.
	ExtraContent string `json:"extra_content,omitempty"`
}

// ToolResult is the result of a ToolCall.
type ToolResult struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Reply is the model's turn.
type Reply struct {
	Message
	// Truncated is true if the reply reached the output limit. Its last tool call may be incomplete, and is omitted.
	Truncated bool
}

// getNativeParts returns the parts of m.Native if model produced them in format, and otherwise nil.
func (m Message) getNativeParts(model Model, format apiFormat) []json.RawMessage {
	if m.Native == nil || m.Native.Model != model.Name() || m.Native.Format != string(format) {
		return nil
	}
	return m.Native.Parts
}

// formatText returns the text to send. Providers reject blank text and empty messages.
func (m Message) formatText() string {
	if strings.TrimSpace(m.Text) != "" {
		return m.Text
	}
	if len(m.Calls)+len(m.Results) == 0 {
		return "(empty)"
	}
	return ""
}

// getInputObject returns c.Input, or "{}" if that is not a JSON object. Providers reject a history with malformed
// input.
func (c ToolCall) getInputObject() string {
	if gjson.Valid(c.Input) && gjson.Parse(c.Input).IsObject() {
		return c.Input
	}
	return "{}"
}

// formatText prefixes an error result with "Error: ", because only one format has a field for it.
func (r ToolResult) formatText() string {
	text := r.Text
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	if r.IsError {
		return "Error: " + text
	}
	return text
}

var portableID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)

// normalizeForHistory makes the reply valid as a continuation of history at any provider. Local servers omit or repeat call ids.
func (r *Reply) normalizeForHistory(history []Message) {
	r.Role = Assistant
	if r.Truncated {
		r.Calls = r.Calls[:max(len(r.Calls)-1, 0)]
	}
	if r.Truncated || len(r.Calls) == 0 && strings.TrimSpace(r.Text) == "" {
		r.Native = nil
	}
	used := map[string]bool{}
	for _, m := range history {
		for _, call := range m.Calls {
			used[call.ID] = true
		}
	}
	for i := range r.Calls {
		call := &r.Calls[i]
		if used[call.ID] || !portableID.MatchString(call.ID) {
			call.ID = "call_" + rand.Text()
			r.Native = nil
		}
		used[call.ID] = true
		call.Name = cmp.Or(call.Name, "unnamed")
		call.Input = cmp.Or(strings.TrimSpace(call.Input), "{}")
	}
}
