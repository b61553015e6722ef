package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// injectedMessages are the inbox messages that an external agent has received.
//
// An external agent reads no input while it runs, so the gateway inserts its messages into its model requests, as user
// text after a tool result. The program itself never sees them. They are therefore inserted into every later request
// too, at the same position, which keeps the provider's cache and signed reasoning valid. A conversation that lacks
// that position, such as a subagent's or a compacted one, gets them at its end.
type injectedMessages []injectedMessage

type injectedMessage struct {
	Text string `json:"text"`
	// After holds the ids of the tool calls whose results Text follows, one per conversation.
	After []string `json:"after"`
}

// insertionPoints are the positions at which text can be inserted into a request, in any provider's format.
type insertionPoints struct {
	// offsetByCallID maps a tool call's id to the byte offset just past the message that contains its result.
	offsetByCallID map[string]int
	// lastCallID is the id of the last call with a result, or "" if an assistant message follows it.
	lastCallID string
}

func findInsertionPoints(request []byte) insertionPoints {
	p := insertionPoints{offsetByCallID: map[string]int{}}
	forEachMessage(request, func(message gjson.Result) {
		if isModelMessage(message) {
			p.lastCallID = ""
			return
		}
		for _, id := range append(message.Get("content.#.tool_use_id").Array(), message.Get("tool_call_id"), message.Get("call_id")) {
			if id.Str != "" {
				p.offsetByCallID[id.Str] = message.Index + len(message.Raw)
				p.lastCallID = id.Str
			}
		}
	})
	return p
}

// forEachMessage calls visit for each message of request, in any provider's format.
func forEachMessage(request []byte, visit func(message gjson.Result)) {
	for _, key := range []string{"messages", "input"} {
		gjson.GetBytes(request, key).ForEach(func(_, message gjson.Result) bool {
			visit(message)
			return true
		})
	}
}

func isModelMessage(message gjson.Result) bool {
	return message.Get("role").Str == "assistant" || strings.HasSuffix(message.Get("type").Str, "_call")
}

// insertInto returns request with the messages inserted. It adds each newly used position to the message's After.
func (messages injectedMessages) insertInto(request []byte, p insertionPoints) []byte {
	texts := map[int][]string{}
	for i := range messages {
		a := &messages[i]
		callIndex := slices.IndexFunc(a.After, func(id string) bool { return p.offsetByCallID[id] > 0 })
		if callIndex < 0 && p.lastCallID != "" {
			callIndex = len(a.After)
			a.After = append(a.After, p.lastCallID)
		}
		if callIndex >= 0 {
			offset := p.offsetByCallID[a.After[callIndex]]
			texts[offset] = append(texts[offset], a.Text)
		}
	}
	for _, offset := range slices.Backward(slices.Sorted(maps.Keys(texts))) {
		text, _ := json.Marshal(strings.Join(texts[offset], "\n\n")) // strings always marshal
		request = slices.Concat(request[:offset], fmt.Appendf(nil, `,{"role":"user","content":%s}`, text), request[offset:])
	}
	return request
}

// injectMessages is the counterpart of pollMessages for an external agent. It returns request with the inbox messages
// inserted.
func (attempt *AttemptInput) injectMessages(ctx context.Context, request []byte) ([]byte, error) {
	attempt.MessageState.mu.Lock()
	defer attempt.MessageState.mu.Unlock()
	state := &attempt.MessageState.state
	p := findInsertionPoints(request)
	if err := state.checkPendingQuestion(); err != nil {
		return nil, err
	}
	if p.lastCallID != "" {
		newMessages, err := attempt.getInbox().Read(ctx, &state.Cursor)
		if err != nil {
			return nil, err
		}
		if newMessages != "" {
			attempt.logEntry("user", newMessages)
			state.Injected = append(state.Injected, injectedMessage{Text: newMessages})
		}
	}
	return state.Injected.insertInto(request, p), nil
}
