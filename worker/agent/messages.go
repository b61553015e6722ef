package agent

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
)

// Messenger sends and receives an agent's messages, and records its lessons.
type Messenger interface {
	SendMessage(ctx context.Context, letter job.SendMessageRequest) (to []string, err error)
	ReadMessages(ctx context.Context, after job.InboxCursor) (job.InboxPage, error)
	RecordLesson(ctx context.Context, text string) error
}

// MessageState tracks which messages an agent has received, its pending question, its conclusion and its conflicts. It
// is saved as JSON with the conversation.
type MessageState struct {
	mu    sync.Mutex
	state savedMessageState
}

type savedMessageState struct {
	Cursor job.InboxCursor `json:"cursor"`
	// Question is pending if it is not empty. No turn runs until a user has answered it.
	Question   string           `json:"question,omitempty"`
	Injected   injectedMessages `json:"asides,omitempty"`
	Conclusion job.Conclusion   `json:"conclusion,omitzero"`
	// MarkerLikeLineCounts has the job.Conflict.MarkerLikeLineCount of each file whose conflicts may be unresolved.
	MarkerLikeLineCounts map[string]int `json:"conflicts,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t *MessageState) MarshalJSON() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return json.Marshal(t.state)
}

// UnmarshalJSON implements json.Unmarshaler. It does not lock, so it must be called before the attempt starts.
func (t *MessageState) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &t.state) }

// checkPendingQuestion returns the failure that makes the task wait for an answer, or nil if no question is pending.
func (s *savedMessageState) checkPendingQuestion() error {
	if s.Question == "" {
		return nil
	}
	return &job.Failure{Cause: job.CauseQuestion, Reason: "the agent has a question", Detail: s.Question}
}

func (attempt *AttemptInput) getInbox() toolloop.Inbox {
	if attempt.Messenger == nil {
		return nil
	}
	return attempt.Messenger.ReadMessages
}

// pollMessages is called before each turn. It returns the new messages, or an error that ends the attempt if a question
// is pending.
func (attempt *AttemptInput) pollMessages(ctx context.Context) (string, error) {
	attempt.MessageState.mu.Lock()
	defer attempt.MessageState.mu.Unlock()
	if err := attempt.MessageState.state.checkPendingQuestion(); err != nil {
		return "", err
	}
	return attempt.getInbox().Read(ctx, &attempt.MessageState.state.Cursor)
}

// renderInitialPrompt returns the task prompt for a new conversation. For a saved one it returns the answer to its
// question, the reason for its repair, or "".
func (attempt *AttemptInput) renderInitialPrompt() (string, error) {
	question := attempt.MessageState.state.Question
	if attempt.Answer != "" {
		attempt.MessageState.state.Question = ""
	}
	switch {
	case len(attempt.SavedConversation) == 0:
		return renderTaskPrompt(attempt)
	case attempt.Repair != nil:
		return attempt.startRepair()
	case attempt.Answer != "":
		attempt.MessageState.state.Conclusion.Status = ""
		return renderTemplate("answer.md", struct{ Question, Person, Answer string }{toolloop.QuoteLines(question), toolloop.UserMarker, toolloop.QuoteLines(attempt.redactText(attempt.Answer))})
	}
	return "", nil
}
