package modelserver

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// conversation is a Request with the state that parsing and validation need.
type conversation struct {
	Request
	// blocks are the tool definitions and the content blocks, in the order in which a provider caches them.
	blocks          []promptBlock
	breakpointCount int
	// cacheScope holds the settings that two requests must share to share a cache entry.
	cacheScope string
	// cachedTokens is the length of the prefix that was in the cache when the request arrived.
	cachedTokens int64
	// signatures[i] is a hash of the tools, the system prompt and the first i messages.
	signatures []string
	// toolText is the concatenated tool definitions.
	toolText string
}

func (c *conversation) parseBody(codec wireCodec) error {
	if !json.Valid(c.Body) {
		return errors.New("the body is not JSON")
	}
	body := gjson.ParseBytes(c.Body)
	c.Model = body.Get("model").Str
	c.Stream = body.Get("stream").Bool()
	if err := codec.parseRequest(body, c); err != nil {
		return err
	}
	if c.Model == "" || len(c.Messages) == 0 {
		return errors.New("a model and at least one message are required")
	}
	last := c.Messages[len(c.Messages)-1]
	if c.Messages[0].Role != "user" || last.Role != "user" {
		return errors.New("the conversation must start and end with a user message")
	}
	c.Turn = len(c.Messages) / 2
	c.Results = last.Results
	c.cacheScope = body.Get("[model,prompt_cache_key,thinking,output_config.effort,reasoning.effort,reasoning_effort]").Raw
	c.computeSignatures()
	return errors.Join(c.checkCalls(), c.checkThinking())
}

// getCurrentMessage returns the last message if it has role, and otherwise appends a new one.
func (c *conversation) getCurrentMessage(role string) *Message {
	if n := len(c.Messages); n == 0 || c.Messages[n-1].Role != role {
		c.Messages = append(c.Messages, Message{Role: role})
	}
	return &c.Messages[len(c.Messages)-1]
}

// addText appends text for role. A system message after the first message counts as user text.
func (c *conversation) addText(role, text string) {
	target := &c.System
	if role == "assistant" {
		target = &c.getCurrentMessage(role).Text
	} else if role == "user" || len(c.Messages) > 0 {
		target = &c.getCurrentMessage("user").Text
	}
	if *target != "" && text != "" {
		*target += "\n"
	}
	*target += text
	c.addBlock(role, text)
}

func (c *conversation) addThinking(role, text, signature string) {
	m := c.getCurrentMessage(role)
	m.Thinking = text
	m.signature = signature
	c.addBlock("thinking", text)
}

func (c *conversation) addCall(id, name, input string) {
	m := c.getCurrentMessage("assistant")
	m.Calls = append(m.Calls, Call{ID: id, Name: name, Input: input})
	c.addBlock(callBlock, name+" "+input)
}

func (c *conversation) addResult(result Result) {
	m := c.getCurrentMessage("user")
	m.Results = append(m.Results, result)
	c.addBlock(resultBlock, result.Text)
}

func (c *conversation) addTool(name string, definition gjson.Result) {
	c.Tools = append(c.Tools, name)
	c.toolText += definition.Raw
	c.addBlock("tool", definition.Raw)
	c.markBreakpoints(definition)
}

// extractText returns the text of content, which is a string or a list of parts.
func extractText(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (c *conversation) computeSignatures() {
	c.signatures = []string{hashText(c.toolText + c.System)}
	for i, m := range c.Messages {
		c.signatures = append(c.signatures, hashText(c.signatures[i]+m.Thinking+m.joinContent()))
	}
}

func (c *conversation) getSignature() string { return c.signatures[len(c.Messages)] }

func (c *conversation) checkThinking() error {
	for i, m := range c.Messages {
		if m.signature != "" && m.signature != c.signatures[i] {
			return fmt.Errorf("message %d: the conversation before this thinking block has changed", i)
		}
	}
	return nil
}

func (c *conversation) checkCalls() error {
	var pendingCallIDs []string
	seen := map[string]bool{}
	for i, m := range c.Messages {
		for _, result := range m.Results {
			index := slices.Index(pendingCallIDs, result.ID)
			if index < 0 {
				return fmt.Errorf("message %d: the tool result %q matches no call", i, result.ID)
			}
			pendingCallIDs = slices.Delete(pendingCallIDs, index, index+1)
		}
		if len(pendingCallIDs) > 0 {
			return fmt.Errorf("message %d: the calls %q have no result", i, pendingCallIDs)
		}
		for _, call := range m.Calls {
			if call.ID == "" || seen[call.ID] {
				return fmt.Errorf("message %d: the call id %q is empty or repeated", i, call.ID)
			}
			pendingCallIDs = append(pendingCallIDs, call.ID)
			seen[call.ID] = true
		}
	}
	return nil
}
