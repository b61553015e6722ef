package inbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

const (
	// PageSize is the most messages in one page.
	PageSize = 10
	// maxReceived limits a task's messages from users, and separately those from agents.
	maxReceived = 100
	maxSent     = 20
	defaultTTL  = 24 * time.Hour
)

// Delivery is a message in an inbox.
type Delivery struct {
	job.Message
	// Read is true once any attempt has fetched the message.
	Read bool `json:"read"`
}

// Sender is a user, or the task whose agent sends a message.
type Sender struct {
	Name   string
	IsUser bool
}

// NewMessage validates request, and returns the message that it describes, sent at now.
func NewMessage(request job.SendMessageRequest, sender Sender, number int64, now time.Time) (*job.Message, error) {
	if err := ValidateText(request.Text); err != nil {
		return nil, err
	}
	if request.Priority.Level() < 0 || request.TTL < 0 {
		return nil, job.Refusef("the priority is one of %v, and the TTL cannot be negative", spec.Priorities)
	}
	// The highest priority is reserved for users.
	if !sender.IsUser && request.Priority == spec.Critical {
		request.Priority = spec.High
	}
	return &job.Message{
		Number: number, From: sender.Name, FromPerson: sender.IsUser, Text: request.Text, Priority: request.Priority,
		Expires: now.Add(cmp.Or(request.TTL, defaultTTL)).UTC(),
	}, nil
}

// CheckSendLimit refuses a message from a task that has reached its limit.
func (s *Store) CheckSendLimit(taskID string) error {
	if s.getInbox(taskID).sentCount >= maxSent {
		return job.Refusef("a task may send at most %d messages", maxSent)
	}
	return nil
}

// CheckCapacity refuses a message if the task has reached its limit for that kind of sender, so that agents
// cannot prevent a user's message.
func (s *Store) CheckCapacity(taskID string, sender Sender) error {
	receivedCount := 0
	for _, delivery := range s.getInbox(taskID).deliveries {
		if delivery.FromPerson == sender.IsUser {
			receivedCount++
		}
	}
	if receivedCount >= maxReceived {
		return job.Refusef("task %s has received the limit of %d messages: let it finish, and add a task for the rest", taskID, maxReceived)
	}
	return nil
}

// Deliver appends message to the inbox of each recipient.
func (s *Store) Deliver(message job.Message, recipientIDs []string) {
	if !message.FromPerson {
		s.getMutableInbox(message.From).sentCount++
	}
	for _, taskID := range recipientIDs {
		box := s.getMutableInbox(taskID)
		box.deliveries = append(box.deliveries, Delivery{Message: message})
	}
}

// ListMessages returns a copy of the messages that were sent to a task, the oldest first.
func (s *Store) ListMessages(taskID string) []Delivery {
	return slices.Clone(s.getInbox(taskID).deliveries)
}

// GetPage returns the page that follows cursor at the time now, and the numbers of its unread messages.
func (s *Store) GetPage(taskID string, cursor job.InboxCursor, now time.Time) (page job.InboxPage, unreadNumbers []int64) {
	remaining := slices.DeleteFunc(s.ListMessages(taskID), func(d Delivery) bool {
		return d.Number <= cursor[d.Priority.Level()] || !now.Before(d.Expires)
	})
	slices.SortStableFunc(remaining, func(a, b Delivery) int { return a.Priority.Level() - b.Priority.Level() })
	page = job.InboxPage{Next: cursor, HasMore: len(remaining) > PageSize}
	for _, delivery := range remaining[:min(len(remaining), PageSize)] {
		page.Messages = append(page.Messages, delivery.Message)
		page.Next[delivery.Priority.Level()] = delivery.Number
		if !delivery.Read {
			unreadNumbers = append(unreadNumbers, delivery.Number)
		}
	}
	return page, unreadNumbers
}

// MarkRead marks a task's messages with these numbers as read.
func (s *Store) MarkRead(taskID string, numbers []int64) {
	deliveries := s.getMutableInbox(taskID).deliveries
	for i := range deliveries {
		if slices.Contains(numbers, deliveries[i].Number) {
			deliveries[i].Read = true
		}
	}
}
