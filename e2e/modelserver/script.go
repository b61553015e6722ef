package modelserver

import (
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

// Format is a wire format, named by the path that serves it.
type Format string

// The wire formats.
const (
	Messages  Format = "/v1/messages"
	Chat      Format = "/v1/chat/completions"
	Responses Format = "/v1/responses"
)

// responsesOnlyModel, like the real model, rejects Chat requests that have tools, and refers to Responses.
const responsesOnlyModel = "gpt-5.6-sol"

// Model returns a model, as provider/id, for which a client that sends tools uses the format f.
func (f Format) Model() string {
	return map[Format]string{Messages: "anthropic/claude-sonnet-4-6", Chat: "openai/gpt-4.1", Responses: "openai/" + responsesOnlyModel}[f]
}

// ForEachFormat runs a subtest for each wire format.
func ForEachFormat(t *testing.T, test func(*testing.T, Format)) {
	for _, format := range []Format{Messages, Chat, Responses} {
		t.Run(path.Base(string(format)), func(t *testing.T) { test(t, format) })
	}
}

// Request is a model call, independent of its wire format.
type Request struct {
	Format   Format
	Model    string
	System   string
	Messages []Message
	// Tools lists the names of the tools that the request defines.
	Tools []string
	// Turn counts the model's earlier replies in this conversation, so the first turn is 0.
	Turn int
	// Results are the results of the tool calls in the model's last reply.
	Results []Result
	// Number is the 1-based index of the request among all that the server has received.
	Number int
	// MaxOutput is the output limit, or 0 for none.
	MaxOutput int
	Stream    bool
	Header    http.Header
	Body      []byte
}

// Message is all consecutive content of one role.
type Message struct {
	// Role is "user" or "assistant".
	Role    string
	Text    string
	Calls   []Call
	Results []Result
	// Thinking is the reasoning that the client sent back.
	Thinking string

	signature string
}

// Call is a tool call. The server fills in an empty ID.
type Call struct {
	ID, Name string
	// Namespace is the namespace in which the tool was defined. Only Responses has namespaces.
	Namespace string
	// Input is JSON text. A script may make it invalid on purpose.
	Input string
	// Freeform means that Input is plain text, for a custom tool of Responses.
	Freeform bool
}

// Result is the result of a Call. Only the Messages format can set IsError.
type Result struct {
	ID, Text string
	IsError  bool
}

// Prompt is the text of the first user message.
func (r Request) Prompt() string { return r.Messages[0].Text }

// LastMessage returns the tool results and text of the last message.
func (r Request) LastMessage() string { return r.Messages[len(r.Messages)-1].joinContent() }

// HasTool reports whether the request defines the tool name.
func (r Request) HasTool(name string) bool { return slices.Contains(r.Tools, name) }

// Contains reports whether text is in the system prompt or in any message.
func (r Request) Contains(text string) bool {
	return strings.Contains(r.System, text) ||
		slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.joinContent(), text) })
}

func (m Message) joinContent() string {
	var parts []string
	for _, result := range m.Results {
		parts = append(parts, result.Text)
	}
	if m.Text != "" {
		parts = append(parts, m.Text)
	}
	for _, call := range m.Calls {
		parts = append(parts, call.Name+" "+call.Input)
	}
	return strings.Join(parts, "\n")
}

// Reply describes the server's response to a request.
type Reply struct {
	Text  string
	Calls []Call
	// Thinking is reasoning text. Its signature is valid only after the messages that preceded it.
	Thinking string
	// OutputTokens is the number of output tokens to bill; by default, one for each four bytes.
	// If it exceeds the request's limit, the reply is truncated in the middle of its last part.
	OutputTokens int

	// Status, if set, is the HTTP status of an error response with Code, Message and RetryAfter. Nothing is billed.
	Status        int
	Code, Message string
	RetryAfter    time.Duration
	// ErrorInStream sends that error as a stream event, after any content of the reply.
	ErrorInStream bool

	// DropConnection closes the connection before the end of the reply. The reply is still billed.
	DropConnection bool
	// NoUsage omits the usage fields, as some local servers do.
	NoUsage bool
	// EventInterval is the delay between two events of a stream.
	EventInterval time.Duration
	// BlockUntil delays the end of the reply until the channel is closed or the client disconnects.
	BlockUntil <-chan struct{}
}

// Args is a tool's input.
type Args map[string]any

// NewCall returns a call of the tool name, with input encoded as JSON.
func NewCall(name string, input any) Call {
	data, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	return Call{Name: name, Input: string(data)}
}

// CallTool returns a reply that calls one tool.
func CallTool(name string, input any) Reply { return Reply{Calls: []Call{NewCall(name, input)}} }

// ReplyText returns a reply with no tool call.
func ReplyText(text string) Reply { return Reply{Text: text} }

// ReplyInOrder returns a script that sends each conversation the replies in order, and then the text "Done.".
func ReplyInOrder(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply {
		if r.Turn < len(replies) {
			return replies[r.Turn]
		}
		return ReplyText("Done.")
	}
}
