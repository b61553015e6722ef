package job

import (
	"time"

	"github.com/muster/muster/shared/spec"
)

// SendMessageRequest sends a message to a task's agent.
type SendMessageRequest struct {
	// JobID is the sender's job, or 0 if a user sends the message.
	JobID ID `json:"token,omitempty"`
	// ID is the idempotency key.
	ID string `json:"id"`
	// Recipient is a task id. If an agent leaves it empty, the message is sent to all other running agents.
	Recipient string        `json:"to,omitempty"`
	Text      string        `json:"text"`
	Priority  spec.Priority `json:"priority,omitempty"`
	// TTL is how long the message can be read. Zero means 24 hours.
	TTL time.Duration `json:"ttl,omitempty"`
}

// Message is an entry of a task's inbox.
type Message struct {
	// Number increases with each message of a mission.
	Number int64 `json:"number"`
	// From is a user if FromPerson is set. Otherwise it is a task id, and Text is untrusted.
	From       string        `json:"from"`
	FromPerson bool          `json:"from_person,omitempty"`
	Text       string        `json:"text"`
	Priority   spec.Priority `json:"priority,omitempty"`
	Expires    time.Time     `json:"expires"`
}

// InboxCursor holds the number of the last message read at each priority level, so that reading an urgent message
// first skips no other. It is saved with the conversation that contains those messages.
type InboxCursor [len(spec.Priorities)]int64

// InboxRequest requests the messages of a job's task that follow a cursor.
type InboxRequest struct {
	JobID ID          `json:"token"`
	After InboxCursor `json:"after"`
}

// InboxPage is a page of an inbox, ordered by priority and then by age.
type InboxPage struct {
	Messages []Message   `json:"messages,omitempty"`
	Next     InboxCursor `json:"next"`
	HasMore  bool        `json:"more,omitempty"`
}
