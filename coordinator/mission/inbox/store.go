package inbox

import (
	"strings"

	"github.com/muster/muster/shared/job"
)

// MaxTextBytes is the size limit of a message, an answer, a hint or a rejection's reason.
const MaxTextBytes = 8 << 10

// Store holds the inboxes of one mission. The zero value is empty. It is plain data, without shared pointers.
type Store struct {
	// inboxes omits the tasks that have sent and received nothing.
	inboxes map[string]*inbox
}

type inbox struct {
	deliveries []Delivery
	sentCount  int
	question   Question
	guidance   []Guidance
}

// getInbox returns a copy of a task's inbox.
func (s *Store) getInbox(taskID string) inbox {
	if box := s.inboxes[taskID]; box != nil {
		return *box
	}
	return inbox{}
}

// getMutableInbox returns the stored inbox, which it creates if it was omitted.
func (s *Store) getMutableInbox(taskID string) *inbox {
	if s.inboxes == nil {
		s.inboxes = map[string]*inbox{}
	}
	if s.inboxes[taskID] == nil {
		s.inboxes[taskID] = &inbox{}
	}
	return s.inboxes[taskID]
}

// ValidateLength refuses text that is longer than MaxTextBytes.
func ValidateLength(text string) error {
	if len(text) > MaxTextBytes {
		return job.Refusef("the text is over %d KiB: shorten it, or name a file in the repository", MaxTextBytes>>10)
	}
	return nil
}

// ValidateText refuses text that is blank or too long.
func ValidateText(text string) error {
	if strings.TrimSpace(text) == "" {
		return job.Refusef("the text is empty: write what the agent should know")
	}
	return ValidateLength(text)
}
